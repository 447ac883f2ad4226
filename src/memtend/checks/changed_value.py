"""Finds memories that give a constant, a default or a version which the code now gives otherwise.

An agent that trusts such a memory reasons from a wrong limit, or writes for a version that is gone.

A value counts when the code gives that name one value, outside tests and examples, and git shows that
it once gave the memory's. A likely fix writes the new value. A number for a `CONSTANT_NAME` that git
never saw is reported without a fix, once the code has had some commits in which to catch up.

Versions are read from package.json, pyproject.toml, requirements.txt, Cargo.toml, go.mod, Gemfile
and composer.json, and compared to as many places as the memory gives.

Advice to set a value, a condition on one, and what is said of a version ("since React 18") are left
alone. So are history, proposals and examples, as for `dead-path`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from posixpath import basename

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.code_claims.reporting import FalseClaim, report
from memtend.checks.shared.code_claims.texts import MemoryText, any_of
from memtend.model.finding import Finding, Unchecked
from memtend.model.snapshot import Snapshot
from memtend.repository.code import Needle, is_test, whole
from memtend.repository.codebase import Codebase
from memtend.repository.manifests import dependency_key

_NUMBER = r"-?\d+(?:[_,]\d{3})*(?:\.\d+)?"
_WORD_VALUE = r"[\w./:@+-]{1,60}"
# `MAX_TRIES = 3`, "`max_tries` defaults to 3", "maxTries (3)", 'MODEL is "small"'
_STATED = re.compile(
    r"(?<![\w-])(?P<name>[A-Za-z_]\w{2,}+)(?=[`*\"']{0,3}(?:: ?[A-Za-z][\w\[\]]* (?==))?"
    r"(?:[ (:=`*|—–]|\b(?:is|are|of|at|to|set|currently|now|by|defaults?|constant|value)\b){1,14}?[\"'$]?"
    rf"(?P<value>{_NUMBER}(?![.,:/-]?\d)|(?i:true|false)\b|(?<=[\"']){_WORD_VALUE}(?=[\"'])"
    rf"|(?:(?<=is `)|(?<=to `)|(?<== `)){_WORD_VALUE}(?=`)))"
)
# "after 30 minutes (`SESSION_MINUTES`)"
_STATED_FIRST = re.compile(rf"(?<![\w.,-])(?P<value>{_NUMBER})(?: [a-z]+){{0,2}} \(`?(?P<name>\w+_\w+)`?\)")
# What follows a name where the code gives it a value, perhaps as the fallback of a setting.
_ASSIGNED = (
    r"""["']?(?:[ \t]*:[ \t]*[\w\[\]<>&.| ]+?(?=[ \t]*=))?[ \t]*(?::=|=(?!=)|:)\s*"""
    r"""(?:(?:\w+\()?[\w.]+\((?:["']\w+["'], *|default=)|[\w.]+ (?:\?\?|\|\|) )?["']?"""
    r"""(?P<value>{})(?:_?[fiu]\d*)?["']?(?=[ \t\r]*(?:[,;)}}]|as const|#|//|$))"""
)
_ANY_VALUE = rf"""-?\d[\d_]*(?:\.\d+)?|(?i:true|false)|(?<=["']){_WORD_VALUE}(?=["'])"""
_VERSION = re.compile(
    r"(?<![\w/.-])(?P<name>@?[A-Za-z][\w./-]*(?<!\.))(?: CSS)?"
    r"[`*\"]{0,2}(?::\**)?[ @(\"]{1,2}(?:version |[v^~]|[>=]= ?)?"
    r"(?P<value>\d+(?:\.\d+){0,2})(?:\.x)?"
    r"(?=\+?(?:[`*\")]|[.,;:](?!\d)|$| *[(|/+—–-] | \(| (?:with|and|for|as|on|in)\b))",
    re.MULTILINE,
)
_CODE_SHAPE = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]|^[A-Z]{4,}$")
_CONSTANT = re.compile(r"[A-Z\d]+(?:_[A-Z\d]+)+")
_WORDS_BEFORE = re.compile(r"(?:[A-Za-z]+ ){0,3}$")
_ADVICE, _ABOUT_A_VERSION = any_of("advice"), any_of("about_a_version", r"\b(?:{}) \W*\Z")
_LANGUAGES = ("python", "node", "go", "php")
_CATCHING_UP = 3  # commits


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding | Unchecked]:
    return report("changed-value", _false_claims, "Write the new value", snapshots, context)


def _false_claims(texts: Sequence[MemoryText], codebase: Codebase) -> Iterator[FalseClaim]:
    if codebase.git.head:
        yield from _constants(texts, codebase)
        yield from _versions(texts, codebase)


def _constants(texts: Sequence[MemoryText], codebase: Codebase) -> Iterator[FalseClaim]:
    stated = [
        (text, match, Needle(name, whole(name) + _ASSIGNED.format(_ANY_VALUE)))
        for text in texts
        for match in (*_STATED.finditer(text.text), *_STATED_FIRST.finditer(text.text))
        if not _ADVICE.search(text.sentence_around(*match.span())[0])
        for name in _spellings(match)
    ]
    given: defaultdict[Needle, dict[object, tuple[str, str]]] = defaultdict(dict)
    for needle, path, source in codebase.code.everywhere(needle for *_, needle in stated):
        if not is_test(path):
            given[needle] |= {_meaning(m["value"]): (m["value"], path) for m in needle.matches(source)}
    differing = [
        (text, match, _as_it_was(needle.text, match["value"]), next(iter(given[needle].values())))
        for text, match, needle in stated
        if len(given[needle]) == 1 and _meaning(match["value"]) not in given[needle]
    ]
    removals = codebase.code.removals(old for _, _, old, _ in differing)
    for text, match, old, (value, path) in differing:
        name, span, change = old.text, match.span("value"), removals.get(old)
        reason = f"`{name}` is {value} in `{path}`, not {match['value']}"
        # A field of one name in another file is another thing.
        if (
            change
            and not is_test(change.path)
            and (name.isupper() or basename(change.path) == basename(path))
        ):
            claim = FalseClaim(text, *span, name, f"{reason}: it changed in {change.commit}.", value)
            yield from claim.if_older_than(change.commit, codebase)
        elif (
            _CONSTANT.fullmatch(match["name"])
            and all(isinstance(_meaning(v), float) for v in (value, match["value"]))
            and not text.text[match.end("value") :].lstrip(" `")[:1].isalpha()  # a unit, which may differ
            and codebase.history.age_of(text.memory, text.line_at(match.start())) > _CATCHING_UP
        ):
            yield FalseClaim(text, *span, name, f"{reason}.")


def _spellings(match: re.Match[str]) -> Iterator[str]:
    """A plain word, such as "timeout", is a name only in backticks."""
    if _CODE_SHAPE.search(match["name"]) or match.string.endswith("`", 0, match.start()):
        yield match["name"]
    elif match["value"][-1].isdigit():  # "the weekend rate (0.9)" may be WEEKEND_RATE
        before = _WORDS_BEFORE.search(match.string[max(match.start() - 60, 0) : match.start()])
        words = [*(before[0].split() if before else ()), match["name"]]
        yield from ("_".join(words[first:]).upper() for first in range(len(words) - 1))


def _meaning(value: str) -> object:
    return float(re.sub("[_,]", "", value)) if re.fullmatch(_NUMBER, value) else value.lower()


def _as_it_was(name: str, value: str) -> Needle:
    spelt = f"(?i:{re.escape(value)})"
    if isinstance(_meaning(value), float):
        digits, _, decimals = re.sub("[_,]", "", value).partition(".")
        spelt = "_?".join(digits) + (rf"\.{decimals.rstrip('0')}0*" if decimals.strip("0") else r"(?:\.0+)?")
    return Needle(name, whole(name) + _ASSIGNED.format(spelt))


def _versions(texts: Sequence[MemoryText], codebase: Codebase) -> Iterator[FalseClaim]:
    manifests = codebase.manifests
    for text in texts:
        for match in _VERSION.finditer(text.text):
            key, stated = dependency_key(match["name"]), match["value"]
            now = [dependency for dependency in manifests.now.get(key, ()) if dependency.version]
            versions = {_cut(dependency.version, stated) for dependency in now}
            # "React 18+" stays true of React 19, but a language's lowest version is a requirement.
            is_open = text.text.startswith("+", match.end()) and key not in _LANGUAGES
            before, _ = text.sentence_around(*match.span())
            if len(versions) != 1 or stated in versions or is_open or _ABOUT_A_VERSION.search(before):
                continue
            changes = (c for old, c in manifests.past.get(key, ()) if _cut(old.version, stated) == stated)
            if change := next(changes, None):
                name, version, manifest = now[0]
                reason = (
                    f"`{manifest}` asks for {name} {version}, not {stated}: it changed in {change.commit}."
                )
                claim = FalseClaim(text, *match.span("value"), key, reason, versions.pop())
                yield from claim.if_older_than(change.commit, codebase)


def _cut(version: str, like: str) -> str:
    """To as many places as the other has."""
    return ".".join([*version.split("."), "0", "0"][: like.count(".") + 1])


CHECK = Check(find=find, group="stale", severity="warning", order=64)
