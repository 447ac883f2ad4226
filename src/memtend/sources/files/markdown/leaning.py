"""What a note leans on, below its headings. Equal words that lean on different things are two facts."""

import re
from collections.abc import Sequence

from memtend.model.digest import digest
from memtend.sources.files.markdown.blocks import Block

_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+")
_DIVIDER = re.compile(r"(?i)\s*(?:[-*_][-*_ ]{2,}$|<(?:details|summary|h\d|section|div|hr)\b)")
_FENCE = re.compile(r" {0,3}(?:```|~~~)| {4}")
_FIELD = re.compile(r"\W{0,4}([^:：\n]{1,30})[:：][*_ ]*\S+(?: \S+){0,5}")
_REFERS_BACK = re.compile(
    r"(?i)\W{0,4}(?:(?:it|its|he|his|she|her|they|their|then|ditto)\b(?!-)"
    r"|(?:this|that|these|those|both) (?:is|are|was|were|one|has|have)\b|same (?:as|here|for)\b)"
)
_PROCEDURE = re.compile(r"(?i)(?<!next )\b(?:steps|procedure|runbook|checklist|recipe)\b")


def supports(blocks: Sequence[Block], lines: Sequence[str]) -> list[str]:
    """For each block, a mark of what it leans on, or nothing if it stands by itself."""
    marks: list[str] = []
    passage = _Passage("")
    texts = ["\n".join(lines[block.first : block.last + 1]) for block in blocks]
    for index, (block, text) in enumerate(zip(blocks, texts, strict=True)):
        if block.kind == "heading":
            passage = _Passage(block.title)
        after = texts[index + 1] if index + 1 < len(blocks) and blocks[index + 1].kind == "other" else ""
        leaned_on = passage.read(block, text, after) if block.kind != "heading" else ()
        marks.append(digest(leaned_on) if any(leaned_on) else "")
    return marks


class _Passage:
    """The blocks under one heading, read in order."""

    def __init__(self, title: str) -> None:
        self._is_procedure = bool(_PROCEDURE.search(title))
        self._entry = ""  # the words that open the entry after a rule
        self._divided = False
        self._introduction = ""  # the paragraph before any list but the first
        self._paragraph = ""
        self._has_list = False
        self._record = ("", "")  # the label and text of the field that began a record
        self._fields: dict[str, str] = {}
        self._before = self._last = ""

    def read(self, block: Block, text: str, after: str) -> tuple[str, ...]:
        if block.kind == "other":
            if _DIVIDER.match(text):
                self._divided = not text.lstrip().startswith("<")
                self._entry, self._introduction = "" if self._divided else text, ""
            return ()
        if block.kind == "item":
            text = _BULLET.sub("", text, count=1)
            if self._paragraph and self._has_list:
                self._introduction = self._paragraph
            self._paragraph, self._has_list = "", True
        else:
            self._paragraph, self._introduction = text, ""
        if text != self._last:
            self._before, self._last = self._last, text
        follows = self._is_procedure or self._before.endswith(("?", "？")) or _REFERS_BACK.match(text)
        leaned_on = (
            self._entry,
            self._introduction,
            self._record_of(text),
            self._before if follows else "",
            after if block.kind == "paragraph" and _FENCE.match(after) else "",
        )
        if self._divided:
            self._entry, self._divided = text, False
        return leaned_on

    def _record_of(self, text: str) -> str:
        """A label that comes again with another value, as "Task: …" does, begins a new record."""
        if not (field := _FIELD.fullmatch(text)):
            return ""
        label = field[1].lower()
        if self._fields.setdefault(label, text) != text and self._record[0] in ("", label):
            self._record = (label, text)
        return "" if label == self._record[0] else self._record[1]
