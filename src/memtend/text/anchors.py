"""Anchors: the details of a text that no rewording may lose.

They are its numbers with their units, dates, names, identifiers, paths and signs.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from memtend.text import sentences
from memtend.text.normalise import plain
from memtend.text.quantities import is_calendar_word, quantities
from memtend.text.word_lists import word_lists
from memtend.text.words import EMOJI, FUNCTION_WORDS, stem, words


class Anchor(NamedTuple):
    kind: Literal["quantity", "identifier", "code", "name", "subject"]
    key: str
    written: str


_WORDS = word_lists(__file__)
_CODE = re.compile(r"```.*?```|(?<!`)`[^`\n]{1,500}`(?!`)", re.DOTALL)
_IDENTIFIER = re.compile(
    r"""^--?[A-Za-z] | ^[.~@$]?[A-Za-z]*[_\\=@] | \w[_\\=@] | ^[.~$/][A-Za-z./]
    | [A-Za-z]{2}\.[A-Za-z] | \w\.[a-z]{2} | ::\w | [A-Za-z]/$ | /[A-Za-z][^/]*/
    | ^[a-z]{2,}[A-Z] | ^(?!v\d)[A-Za-z]+\d | \d[a-f]+\d | [A-Za-z][+\#]+$
    | ^(?:[<>!=]=|[<>≤≥≠]|&&|\|\||\[[x\ ]\])$
    | ^[<>≤≥]=?\d | \*\.""",
    re.VERBOSE,
)
_PARTS = re.compile(r"[^\W\d_]+")
_NO_NAMES = FUNCTION_WORDS | _WORDS["no_names"]
_VERBS = _WORDS["auxiliaries"]
_NO_SUBJECTS = _WORDS["no_subjects"]
_ALIASES = dict(alias.split("=") for alias in _WORDS["aliases"])


def _name_key(word: str) -> str:
    word = word.casefold()
    word = _ALIASES.get(word) or _ALIASES.get(word.removesuffix("s"), word)
    return word.removesuffix("s") if len(word) > 2 else word


@lru_cache(maxsize=1 << 10)
def anchors(text: str) -> tuple[Anchor, ...]:
    text = plain(text)
    found = [Anchor("quantity", q.value, q.written) for q in quantities(text) if q.firm]
    spans = [span.strip("`") for span in _CODE.findall(text)]
    found += [Anchor("code", span, span) for span in spans if len(words(span)) != 1 or " " in span]
    found += [Anchor("code", sign[0], sign[0]) for sign in EMOJI.findall(text)]
    code = {word for span in spans for word in words(span)}
    for sentence in sentences.split(text):
        found += _named(words(sentence), code)
    return tuple(dict.fromkeys(found))


def _named(sentence: tuple[str, ...], code: set[str]) -> Iterator[Anchor]:
    opening = True
    for word, following in pairwise((*sentence, "")):
        bare = word.removesuffix("'s")
        if bare.lower() in _ALIASES and word not in code and not bare.isalpha():
            yield Anchor("name", _name_key(bare), bare)
        elif word in code or _IDENTIFIER.search(bare[:200]):
            yield Anchor("identifier", bare, bare)
        elif not bare.islower():
            for part in _PARTS.findall(bare):
                if part.islower() or part.lower() == part or is_calendar_word(part):
                    continue
                if part.lower() in _NO_NAMES and (part not in ("A", "US", "IT") or opening):
                    continue
                if not opening or not part.istitle():
                    yield Anchor("name", _name_key(part), part)
                # A first word has its capital anyway, so it counts only where it is the subject.
                elif bare != word or following in _VERBS or _is_verb_of(part, following):
                    yield Anchor("subject", stem(_name_key(part)), part)
        opening = opening and not any(map(str.isalnum, word))


def _is_verb_of(subject: str, word: str) -> bool:
    if subject.lower() in _NO_SUBJECTS or subject.endswith(("s", "ed")):
        return False
    return word.endswith(("s", "ed")) and word not in _NO_NAMES


@lru_cache(maxsize=1 << 10)
def _offered(text: str) -> frozenset[tuple[str, str]]:
    """The kind and key of every anchor that a text would satisfy."""
    text = plain(text)
    written = [word.removesuffix("'s") for word in words(text)]
    parts = _PARTS.findall(text)
    names = {_name_key(word) for word in (*parts, *written, *map("".join, pairwise(parts)))}
    initials = "".join(part[0].casefold() for part in parts if part.lower() not in FUNCTION_WORDS)
    acronyms = {initials[i : i + size] for size in (2, 3, 4) for i in range(len(initials) - size + 1)}
    measured = [
        q for q in quantities(text) if q.firm or q.written.lower() not in ("a", "an") or " " in q.value
    ]
    return frozenset(
        [
            *(("quantity", key) for q in measured for key in (q.value, q.figure)),
            *(("identifier", part) for word in written for part in (word, *re.split("[=:/]", word))),
            *(("name", name) for name in names),
            *(("acronym", _name_key(acronym)) for acronym in acronyms),
            *(("subject", stem(name)) for name in names),
        ]
    )


def lost(kept: str, dropped: str) -> list[Anchor]:
    """The anchors of `dropped` that `kept` lacks."""
    offered = _offered(kept)
    written = plain(kept)
    missing = [
        anchor
        for anchor in anchors(dropped)
        if (anchor.key not in written if anchor.kind == "code" else anchor[:2] not in offered)
    ]
    measures = " ".join(anchor.written for anchor in anchors(dropped) if anchor.kind == "quantity")
    return [
        anchor
        for anchor in missing
        if anchor.kind != "name"
        or not (
            (anchor.written.removesuffix("s").isupper() and ("acronym", anchor.key) in offered)
            or anchor.written in _PARTS.findall(measures)
        )
    ]


def listed(found: list[Anchor]) -> str:
    """The first few anchors, for a message."""
    return ", ".join(list(dict.fromkeys(anchor.written[:60] for anchor in found))[:4])
