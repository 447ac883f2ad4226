"""The texts that may make claims about today's code, and which of their mentions do."""

import re
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.repository.line_ages import DatedHistory
from memtend.text.word_lists import toml_beside

_WORDING = toml_beside(__file__, "wording.toml")


def any_of(name: str, form: str = r"(?<!\w)(?:{})\b") -> re.Pattern[str]:
    """A pattern for one of the lists in wording.toml."""
    return re.compile(form.format("|".join(_WORDING[name])), re.IGNORECASE | re.MULTILINE)


_ABSENT = any_of("absent", r"(?<![a-z0-9_])(?:{})(?![a-z0-9_])")
_BEFORE, _AFTER = any_of("before", r"\b(?:{})\W*\Z"), any_of("after", "{}")
_DEED = any_of("deed", r"[\W\d]*(?:{})")
_SUPPOSED, _PAST = any_of("supposed"), any_of("past")
_PAST_HEADING, _JOURNAL = any_of("past_heading"), any_of("journal_paths", "{}")
_LABEL = re.compile(r"^[^\w*]*\*\*[^*]+(?::\*\*|\*\*:)")
_HEADING = re.compile(r"(#{1,6}) (.*)")
_STRUCK = re.compile(r"~~(?:[^~]|~(?!~)){1,2000}+~~")
_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_SENTENCE_END = re.compile(r"(?<!\be\.g)[.!?]\**\s|\n\s*(?:\n|[-*|] |\d+\. )")
# "`mail.py` skips deleted users" and "Deleted users are skipped by `mail.py`" say that the file is there.
_AT_WORK = re.compile(
    r"[`*()]{0,4} (?!(?:was|is|has|does|exists|seems|appears|as|its|this|thus|plus)\b)[a-z]+s "
)
# "The legacy `send()` function still runs."
_STILL = re.compile(r"[`*()]{0,4}(?: [a-z]+)? still [a-z]+s\b")
_MAIN_VERB = re.compile(r"\b(?:is|are) \w+ed (?:by|in) [`*]{0,2}$")
# What is said of a list, as in "not `a`, `b` or `c`", is said of each item.
_LISTED_BEFORE = re.compile(r"(?:`[^`]+`(?:/|, | or | and ))+`$")
_LISTED_AFTER = re.compile(r"^`(?:(?:/|, | or | and )`[^`]+`)+")
_CONDITION = re.compile(r"\b(?:if|when|unless) [^,;]*", re.IGNORECASE)
_REACH = 160


class MemoryText(NamedTuple):
    """A memory's text, or its context."""

    snapshot: Snapshot
    memory: Memory
    text: str  # with blanks for what is struck out
    is_context: bool
    headings: tuple[str, ...]  # a code block has them too
    blocks: tuple[tuple[int, int], ...]  # where its code blocks are

    def in_block(self, position: int) -> bool:
        return any(start <= position < end for start, end in self.blocks)

    def in_code(self, position: int) -> bool:
        """In a code block or a code span."""
        return self.in_block(position) or self.text.count("`", self._line_start(position), position) % 2 == 1

    def line_at(self, position: int) -> str:
        """As it is written."""
        written = self.memory.context or "" if self.is_context else self.memory.text
        end = written.find("\n", position)
        return written[self._line_start(position) : end if end >= 0 else None]

    def oldest_age(self, position: int, history: DatedHistory) -> int:
        """How far back a change may have made this line false."""
        line = self.line_at(position)
        return history.earliest_age(self.memory, line) if history.is_dated(self.memory, line) else sys.maxsize

    def sentence_around(self, start: int, end: int) -> tuple[str, str]:
        """What stands before and after a mention, in its sentence or its line of code."""
        split = re.compile("\n").split if self.in_block(start) else _SENTENCE_END.split
        return split(self.text[max(start - _REACH, 0) : start])[-1], split(self.text[end : end + _REACH])[0]

    def is_claim(self, start: int, end: int) -> bool:
        """Whether a mention speaks of something as present, and not as gone, done or supposed."""
        before, after = self.sentence_around(start, end)
        verb = _MAIN_VERB.search(before)
        rest = "" if _AT_WORK.match(after) else _CONDITION.sub("", after)
        is_statement = self.in_block(start) and before.lstrip()[:1].islower()  # "sealed class" is no deed
        return not (
            _ABSENT.search(f"{verb[0] if verb else before} {rest}")
            or (_BEFORE.search(_LISTED_BEFORE.sub("", before)) and not _STILL.match(after))
            or _AFTER.match(_LISTED_AFTER.sub("", after))
            or _SUPPOSED.search(before)
            or (not verb and not is_statement and _DEED.match(_LABEL.sub("", before)))
        )

    def may_be_history(self, start: int, end: int) -> bool:
        """Whether a claim's sentence also speaks of the past, which a correction would falsify."""
        return bool(_PAST.search(" ".join(self.sentence_around(start, end))))

    def _line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1


def texts_in(snapshot: Snapshot, now: datetime) -> Iterator[MemoryText]:
    """Logs, journals, finished tasks and sections for the past or for ideas are left out."""
    for memory, headings in _with_headings(snapshot):
        # Of a lead-in with several labelled lines, only the last leads in.
        title = "\n".join(heading.rpartition("\n**")[2] for heading in headings)
        folder_and_file = "/".join(re.split(r"[/\\]", memory.file or "")[-2:])
        is_past = (
            memory.text[:3].lower() == "[x]"
            or _PAST_HEADING.search(title)
            or _JOURNAL.search(folder_and_file)
        )
        if memory.is_live(now) and not is_past and not _SUPPOSED.search(title):
            for is_context, written in ((True, memory.context), (False, memory.text)):
                if written:
                    text = _STRUCK.sub(lambda struck: " " * len(struck[0]), written.replace("\xa0", " "))
                    blocks = tuple(block.span() for block in _FENCED.finditer(text))
                    yield MemoryText(snapshot, memory, text, is_context, headings, blocks)


def _with_headings(snapshot: Snapshot) -> Iterator[tuple[Memory, tuple[str, ...]]]:
    """Markup has no headings or role of its own, so it takes them from what is above it in its file."""
    titles: dict[int, str] = {}
    file, above, in_log = None, "", False
    for memory in snapshot.memories:
        if memory.file != file:
            file, titles, above, in_log = memory.file, {}, "", False
        if memory.role in ("note", "instruction", "summary"):
            yield memory, memory.heading
        elif memory.role == "markup" and (file or "").endswith((".md", ".mdc")):
            if heading := _HEADING.match(memory.text):
                depth = len(heading[1])
                titles = {level: title for level, title in titles.items() if level < depth} | {
                    depth: heading[2]
                }
            is_hidden = memory.text.startswith(("---", "<!--")) or memory.text.endswith("\n---")
            if not in_log and not is_hidden:
                lead_in = [above[-_REACH:]] if above.rstrip("*").endswith(":") and not heading else []
                yield memory, (*titles.values(), *lead_in)
        if memory.role != "file":
            above, in_log = memory.text, memory.role == "log" or (in_log and memory.role == "markup")
