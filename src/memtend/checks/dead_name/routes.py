"""The routes that a text gives with an HTTP method which the code does not serve there."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memtend.checks.shared.code_claims.reporting import SETTLED, FalseClaim
from memtend.checks.shared.code_claims.texts import MemoryText
from memtend.repository.code import Needle
from memtend.repository.codebase import Codebase

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_ANY_METHOD = "|".join(_METHODS)
_STATED = re.compile(rf"(?<![\w/|])({_ANY_METHOD})[`* |]{{1,6}}(/[\w/{{}}:<>\[\]-]++)(?!\.\w)")
# `@router.get("/a")`, `app.post("/a", handler)` or `@app.route("/a", methods=["PUT"])`, but no client's call
_DECLARED = (
    r"""(?:@\w+|\b(?:app|\w*[rR]outer))\.(?P<verb>{})\(\s*["'](?P<path>/[^"'\s]*|)["']"""
    r"(?P<rest>[^\n]*(?:(?<=,)\s*methods[^\n]*)?)"
)
_NEEDLES = [
    Needle(verb, _DECLARED.format(verb), in_tests=False)
    for verb in (*map(str.lower, _METHODS), "route", "api_route", "all")
]


class _Route(NamedTuple):
    parts: tuple[str, ...]
    methods: tuple[str, ...]
    file: str

    def serves(self, parts: tuple[str, ...]) -> bool:
        """A router is mounted under a prefix, which is `api` or the name of its file."""
        cut = len(parts) - len(self.parts)
        if cut < 0 or any(own not in ("", part) for own, part in zip(self.parts, parts[cut:], strict=True)):
            return False
        prefix = [part for part in parts[:cut] if not re.fullmatch(r"api|v\d+", part)]
        stem = _letters(self.file.rpartition("/")[2].partition(".")[0])
        if not prefix:
            return any(self.parts)
        return bool(mount := _letters(prefix[-1]).removesuffix("s")) and mount in stem


def wrong_methods(texts: Sequence[MemoryText], codebase: Codebase) -> Iterator[FalseClaim]:
    stated = [(text, match) for text in texts for match in _STATED.finditer(text.text)]
    routes = {
        _Route(_parts(match["path"]), _methods(match), path)
        for needle, path, source in codebase.code.everywhere(_NEEDLES if stated else ())
        for match in re.finditer(needle.pattern, source)
    }
    for text, match in stated:
        method, parts = match[1], _parts(match[2])
        serving = sorted(route for route in routes if route.serves(parts))
        served = sorted({each for route in serving for each in route.methods})
        is_settled = serving and codebase.history.age_of(text.memory, text.line_at(match.start())) > SETTLED
        if is_settled and method not in served:
            reason = f"`{serving[0].file}` serves `{match[2]}` for {', '.join(served)}, but not {method}."
            yield FalseClaim(text, *match.span(), match[2], reason)


def _methods(declared: re.Match[str]) -> tuple[str, ...]:
    if (verb := declared["verb"].upper()) in _METHODS:
        return (verb,)
    if listed := re.findall(rf"""["']({_ANY_METHOD})["']""", declared["rest"]):
        return tuple(listed)
    is_default = declared[0].startswith("@") and declared["rest"].strip() == ")"
    return ("GET",) if is_default else _METHODS


def _parts(path: str) -> tuple[str, ...]:
    """A parameter is an empty part, whatever its name."""
    return tuple("" if part[0] in "{:<[" else part for part in path.split("/") if part)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
