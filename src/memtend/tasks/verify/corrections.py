"""What a correction would lose of a note, beyond what the evidence refutes."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from memtend.text import anchors, sentences
from memtend.text.anchors import Anchor
from memtend.text.display import one_line
from memtend.text.normalise import plain
from memtend.text.words import content

_CLAUSE_END = re.compile(r";\s|,\s(?:and|but)\s|\s[—–]\s")
_COMMENT_OR_DECORATOR = re.compile(r"\s*(?:#|//|/?\*|@)")
# In a text whose names are blanked with NULs: names side by side, and others that only gloss them.
_ONE_NAME = re.compile(r"\0(?:[ `]*\0)*(?:[ `]*\((?:[^()\0]*,)?[\0 ]+\))?")
_NAME_WITH_ASIDE = re.compile(r"\0[ `]*\([^()]*\)|\0")
_ADVICE = "Keep what is still true. For what is not, add evidence, or cite the name that is gone as `absent`"


def correction_fault(old: str, new: str, evidence: Sequence[str], absent: Sequence[str]) -> str:
    """`evidence` has the words of each piece, and `absent` the names that are proved to be gone.

    A statement about an absent name may go. Any other that goes needs a piece of evidence of its own. A
    name or a number must stay, or be replaced by another.
    """
    if old.split() == new.split():
        return "the correction says the same as the memory"
    if old.count("```") != new.count("```"):
        return "the correction must keep the code block and its fences"
    gone = [name.casefold().strip("/") for name in absent]
    shown = content(re.sub(r"[\W_]+", " ", " ".join(evidence)))
    old_words, new_words = content(old), content(new)
    before = [
        each
        for each in _statements("\n".join(_without_dead_code(old, new, gone)))
        if _is_said(each, new_words) or not _mentions(each, gone)
    ]
    lost = [
        anchor
        for anchor in anchors.lost(new, "\n\n".join(before))
        if not _mentions(anchor.written, gone)
        and (anchor.kind != "subject" or not content(anchor.written) <= shown)
    ]
    dropped = [
        each for each in before if not (_is_said(each, new_words) or _is_renamed(each, lost, new_words))
    ]
    # Those that the evidence speaks of come first, as they are the ones that it can refute.
    dropped.sort(key=lambda each: -len(content(each) & shown))
    written = sum(not _is_said(each, old_words) for each in _statements(new))
    allowed = min(len(evidence), max(written, sum(bool(content(each) & shown) for each in dropped)))
    faults = []
    if dropped := dropped[allowed:]:
        faults.append("drops " + ", ".join(f'"{one_line(each, 80)}"' for each in dropped))
    if names := [n for n in _unreplaced(lost, old, new) if not any(n in plain(each) for each in dropped)]:
        faults.append(f"does not keep or replace each of: {', '.join(one_line(n, 60) for n in names)}")
    return f"the correction {', and '.join(faults)}. {_ADVICE}" if faults else ""


def _without_dead_code(old: str, new: str, gone: Sequence[str]) -> Iterator[str]:
    """A line of code that goes for its absent name takes its body along, and the comment above it."""
    lines, kept, dead = old.split("\n"), set(map(str.strip, new.splitlines())), set[int]()
    in_code = False
    for number, line in enumerate(lines):
        in_code ^= line.lstrip().startswith("```")
        if in_code and _mentions(line, gone) and not _is_said(line, content(new)):
            inside = re.compile(rf"\s*$|\s{{{len(line) - len(line.lstrip()) + 1}}}").match
            if "".join(body := list(takewhile(inside, lines[number + 1 :]))).strip():
                above = list(takewhile(_COMMENT_OR_DECORATOR.match, reversed(lines[:number])))
                dead.update(range(number - len(above), number + 1 + len(body)))
    return (line for number, line in enumerate(lines) if number not in dead or line.strip() in kept)


def _is_renamed(statement: str, lost: Sequence[Anchor], new_words: set[str]) -> bool:
    """Whether only its names change, each with the brackets after it: "Cache: Redis (free tier)"."""
    rest = content(_NAME_WITH_ASIDE.sub(" ", _blanked(statement, lost)))
    return bool(rest) and rest <= new_words


def _unreplaced(lost: Sequence[Anchor], old: str, new: str) -> Iterator[str]:
    """All the lost numbers if fewer take their place, and so too the names."""
    # One that the memory had already can take another's place, as when 410 becomes a second 400.
    added = {*anchors.lost(old, new)} | {
        each
        for each in anchors.anchors(new)
        if _blanked(new, [each]).count("\0") > _blanked(old, [each]).count("\0") > 0
    }
    # "Celery" may give way to "a queue", which is no name.
    in_words = content(_blanked(new, list(added)).replace("\0", " ")) - content(old)
    for is_quantity in (True, False):
        alike = [each for each in lost if (each.kind == "quantity") == is_quantity]
        spare = len(_distinct([each for each in added if (each.kind == "quantity") == is_quantity], new))
        spare += bool(in_words) and any(each.kind in ("name", "subject") for each in alike)
        if len(names := _distinct(alike, old)) > spare:
            yield from names


def _distinct(found: Sequence[Anchor], text: str) -> list[str]:
    """As the text writes them. "Upstash Redis" is one name, and so is `docker compose config`."""
    text = plain(text)
    names = [text[slice(*match.span())] for match in _ONE_NAME.finditer(_blanked(text, found))]
    names += [each.written for each in found if "\0" not in _blanked(text, [each])]
    return list(dict.fromkeys(name.replace("`", "") for name in names))


def _blanked(text: str, found: Sequence[Anchor]) -> str:
    written = sorted({each.written for each in found if "\n" not in each.written}, key=len, reverse=True)
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, written))})(?!\w)"
    return re.sub(pattern, lambda match: "\0" * len(match[0]), plain(text))


def _mentions(text: str, gone: Sequence[str]) -> bool:
    return any(name in text.casefold() for name in gone)


def _statements(text: str) -> list[str]:
    parts = text.splitlines() if "```" in text else sentences.split(text)
    return [clause for part in parts for clause in _CLAUSE_END.split(part) if content(clause)]


def _is_said(statement: str, words: set[str]) -> bool:
    own = content(statement)
    return 2 * len(own & words) > len(own)
