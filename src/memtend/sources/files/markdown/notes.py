"""A Markdown file as memories: each top-level bullet or paragraph, under its headings."""

import os
import re
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from memtend.model.digest import digest
from memtend.model.errors import ChangedError
from memtend.model.finding import Unchecked
from memtend.model.fix import Add
from memtend.model.limits import MEMORY_CHARACTERS, TOO_LONG
from memtend.model.memory import Memory
from memtend.sources.field_names import FIELD_NAMES, TIMES, name_key
from memtend.sources.files.disk import File
from memtend.sources.files.document import DEFAULT_PLACE, NOT_UTF8, Document, MemorySpan
from memtend.sources.files.instructions import condition_of
from memtend.sources.files.item_sequences import LINE_END, Splice, lines_of
from memtend.sources.files.markdown import note_context
from memtend.sources.files.markdown.blocks import Block, affects_next_block, blocks_of, cut_out, unfenced
from memtend.sources.files.markdown.file_kind import MarkdownFileKind
from memtend.sources.files.markdown.frontmatter import read_frontmatter, scalar
from memtend.sources.files.markdown.links import Link, bare_name_at, links_in
from memtend.sources.files.markdown.note_context import LEAD_IN, is_fragment, label_in
from memtend.sources.files.markdown.note_dates import annotated, file_times, leading_date, stamps_in
from memtend.text.dates import date_in, parse_time

_MARKER = re.compile(r" *(?:[-*+•]|\d{1,9}[.)])(?:[ \t]+|$)", re.MULTILINE)
# OpenClaw ends a promoted note in its scores and source: [score=0.81 recalls=7 source=memory/a.md:1-9]
_SCORES = r"\[score=[\d.]+ [^\[\]\n]*\]"
_COMMENTS_AT_END = re.compile(rf"(?:[ \t]*(?:<!--(?:(?!<!--|-->).)*+-->|{_SCORES}))++\Z")
_STRUCK = re.compile(r"~~(?:(?!~~).)+~~\.?", re.DOTALL)
# Frontmatter that is not kept as a file's metadata.
_KNOWN_KEYS = frozenset({"name", "description", "type", "tags", "nodetype", "originsessionid"}).union(
    *(FIELD_NAMES[meaning] for meaning in ("id", "session", *TIMES))
)


def _skeleton(markup: str) -> list[str]:
    """How each line starts. A code block, table or heading may be corrected while that stays the same."""
    return re.findall(r"^[\s`~#|]*", markup, re.MULTILINE)


class Notes(Document):
    def __init__(self, file: File, exact: str, file_kind: MarkdownFileKind) -> None:
        super().__init__(file, exact)
        self.file_kind = file_kind
        self.sequences[()] = self._line_spans = lines_of(self.text)
        self.lines = [self.text[start:end] for start, end in self._line_spans.items]
        inner = unfenced(self.lines)
        first_filled = next((index for index, line in enumerate(inner) if line.strip()), 0)
        self.frontmatter = read_frontmatter(inner, first_filled)
        self.blocks = blocks_of(inner, self.frontmatter.end, file.location)
        self.extent: dict[str, Block] = {}  # by ref
        self._dates: dict[tuple[str, ...], datetime | None] = {}
        self._common = self._file_wide_fields()
        self._scope = condition_of(self.text) if file_kind.role == "instruction" else file_kind.scope
        dates = [self._common[name] for name in ("created_at", "updated_at", "expires_at")]
        self._file_version = digest(self.lines[: self.frontmatter.end], dates)
        self._read_description()
        self._read_blocks()
        self._add_remaining_markup()
        self._read_body()

    @cached_property
    def links(self) -> list[tuple[MemorySpan, Link]]:
        found = []
        for entry in self.entries:
            if entry.memory.ref in self.extent:
                found += [(entry, link) for link in self._links(self._text_span(entry.start, entry.end))]
        return found

    def _links(self, span: tuple[int, int]) -> list[Link]:
        bare = bare_name_at(self.text, *span) if self.file_kind.is_index else None
        return [*filter(None, [bare]), *links_in(self.text, *span)]

    def _file_wide_fields(self) -> dict[str, Any]:
        matter = self.frontmatter
        stamps = (stamps_in(block, self.lines) for block in self.blocks)
        tags = matter.fields.get("tags", [])
        tags = tags.split(",") if isinstance(tags, str) else tags
        return {
            **file_times(self.file.name, matter.fields, stamps),
            "used_at": self.file.last_written(),
            "type": matter.text("type") or None,
            "tags": tuple(tag.strip() for tag in tags if isinstance(tag, str) and tag.strip()),
            "session": matter.text("originSessionId") or None,
        }

    def _read_description(self) -> None:
        lines, end = self.lines, self.frontmatter.end
        first = next((index for index in range(end) if lines[index].startswith("description:")), None)
        if first is None or not (text := self.frontmatter.text("description").strip()):
            return
        last = first
        for index in range(first + 1, end):
            if lines[index][:1].strip():
                break
            last = index if lines[index].strip() else last
        block = Block("other", first, last)
        if not self._is_invalid_utf8(*self._span(block)):
            self._note(block, text, role="summary", about=self._path, section=f"{self.file.name}#frontmatter")

    def _read_blocks(self) -> None:
        headings: list[Block] = []
        section_label = lead_in = ""  # a label that acts as a heading, and one for the next block or list
        part = 0
        contexts = note_context.context_hashes(self.blocks, self.lines)
        groups = note_context.repeat_groups(self.blocks, self.lines)
        for index, block in enumerate(self.blocks):
            following = self.blocks[index + 1] if index + 1 < len(self.blocks) else None
            path = tuple(filter(None, (*(heading.title for heading in headings), section_label, lead_in)))
            section = f"{self.file.name}#{part}{contexts[index] and f'.{contexts[index]}'}"
            place: dict[str, Any] = {"heading": path, "section": section, "depends_on": groups[index]}
            if index and (above := self.blocks[index - 1]).kind == "other":
                place |= annotated("\n".join(self.lines[above.first : above.last + 1]))
            if lead_in and not (following and following.kind == block.kind == "item"):
                lead_in, part = "", part + 1
            if block.kind == "heading":
                headings = [*(heading for heading in headings if heading.level < block.level), block]
                section_label, lead_in, part = "", "", part + 1
            elif block.kind != "other":
                start, end = self._text_span(*self._span(block))
                text = LINE_END.sub("\n", self.text[start:end])
                if block.kind == "item":
                    self._statement(block, text, **place)
                elif stamps := stamps_in(block, self.lines):
                    if not stamps[0]["verb"]:
                        section_label, part = text, part + 1
                elif (label := label_in(text)) and not LEAD_IN.search(text):
                    section_label, part = label, part + 1
                elif LEAD_IN.search(text) and following and following.kind != "heading":
                    lead_in, part = label or text[-200:], part + 1
                    if not label:  # it is the same only as one that leads into the same
                        introduces = digest(self.lines[following.first : following.last + 1])
                        self._statement(block, text, scope=f"before {introduces}", **place)
                elif not label:
                    self._statement(block, text, **place)

    def _statement(
        self, block: Block, text: str, heading: tuple[str, ...], section: str, **known: Any
    ) -> None:
        start, end = self._span(block)
        if self._is_invalid_utf8(start, end) or len(text) > MEMORY_CHARACTERS:
            fault = TOO_LONG if len(text) > MEMORY_CHARACTERS else NOT_UTF8
            location = f"{self.file.location}:{block.first + 1}"
            self.unreadable.append((DEFAULT_PLACE, Unchecked(location, fault)))
            return
        is_label = block.kind == "item" and LEAD_IN.search(text) and label_in(text)
        if is_label or not any(map(str.isalnum, text)):
            return
        known["role"] = self.file_kind.role
        if date := parse_time(leading_date(text)) or self._date_of(heading):
            known |= {"created_at": date, "updated_at": None}
            if self.file_kind.is_journal or (self.file_kind.is_non_core and any(map(leading_date, heading))):
                known["role"] = "log"
        text_start, text_end = self._text_span(start, end)
        if numbered := block.kind == "item" and self.lines[block.first].lstrip()[0].isdigit():
            section = f"{section}.{block.first}"  # a step may be meant twice
        known["fragment"] = is_fragment(text, heading, numbered=numbered)
        if self.file_kind.role == "note" and (links := self._links((text_start, text_end))):
            starts_with_link = links[0].span[0] - text_start <= len("**") and not links[0].is_wiki
            if self.file_kind.is_index or (block.kind == "item" and starts_with_link):
                known["role"] = "summary"
                if len({link.target for link in links}) == 1 and not links[0].is_wiki:
                    known["about"] = os.path.normpath(self.file.path.parent / links[0].target)
        if comment := self.text[text_end:end].strip():
            known |= {"metadata": {"comment": comment}, **annotated(comment)}
        if text.startswith("~~") and _STRUCK.fullmatch(text):
            known["status"] = "resolved"
        self._note(block, text, heading=heading, section=section, **known)

    def _date_of(self, heading: tuple[str, ...]) -> datetime | None:
        if heading not in self._dates:
            self._dates[heading] = next(filter(None, map(date_in, reversed(heading))), None)
        return self._dates[heading]

    def _note(self, block: Block, text: str, **known: Any) -> None:
        start, end = self._span(block)
        line = block.first + 1
        address = self._address(
            line, known.get("heading"), known.get("scope"), self.lines[block.first : block.last + 1]
        )
        # The ref outlives a new date or description. The version, which a fix must still match, does not.
        attributes = [known.get(name) for name in ("created_at", "observed_at", "status")]
        address["version"] = digest(address["version"], self._file_version, attributes)
        known["scope"] = " ".join(filter(None, (self._scope, known.pop("project", ""), known.get("scope"))))
        memory = Memory(id=f"{self.file.name}:{line}", text=text, **address, **(self._common | known))
        self.entries.append(MemorySpan(memory, start, end))
        self.extent[memory.ref] = block

    def _add_remaining_markup(self) -> None:
        """Whatever no note covers becomes markup, block by block."""
        covered = sorted((block.first, block.last) for block in self.extent.values())
        breaks = sorted({self.frontmatter.end, *(block.first for block in self.blocks), len(self.lines)})
        ends = dict(covered)
        line = 0
        for stop in sorted({*breaks, *ends}):
            filled = [index for index in range(line, stop) if self.lines[index].strip()]
            if filled:
                self._markup(*self._span(Block("other", filled[0], filled[-1])), filled[0] + 1)
            line = max(line, ends.get(stop, stop - 1) + 1)
        self.entries.sort(key=lambda entry: entry.start)

    def _read_body(self) -> None:
        body = "\n".join(self.lines[self.frontmatter.end :]).strip("\n")
        if not self.extent and self.text.strip("\ufeff \t\r\n") and not self.unreadable:
            awaits_notes = self.file_kind.is_index or self.file_kind.role in ("log", "instruction")
            if not (awaits_notes and all(block.kind == "heading" for block in self.blocks)):
                reason = "it holds no bullet or paragraph, so only secrets and injections were looked for"
                self.unreadable.append((DEFAULT_PLACE, Unchecked(self.file.location, reason)))
        is_topic = self.file_kind.is_topic or (self.file_kind.is_non_core and self.frontmatter.text("name"))
        if is_topic and body.strip() and not self.unreadable and not self.frontmatter.fault:
            address: dict[str, Any] = self._address(1, "file", self.text) | {"location": self.file.location}
            memory = Memory(
                id=self.file.name,
                text=body.rstrip(),
                role="file",
                section=str(PurePosixPath(self.file.name).parent),
                depends_on=self.frontmatter.text("name"),
                metadata={k: v for k, v in self.frontmatter.fields.items() if name_key(k) not in _KNOWN_KEYS},
                **address,
                **self._common,
            )
            self.entries.append(MemorySpan(memory, 0, len(self.text)))

    def _span(self, block: Block) -> tuple[int, int]:
        return self._line_spans.items[block.first][0], self._line_spans.items[block.last][1]

    def _text_span(self, start: int, end: int) -> tuple[int, int]:
        """A note without its bullet, and without the comments in which agents keep their data."""
        raw = self.text[start:end].rstrip()
        if raw.endswith(("-->", "]")) and (comments := _COMMENTS_AT_END.search(raw, max(len(raw) - 1000, 0))):
            raw = raw[: comments.start()].rstrip()
        marker = _MARKER.match(raw)
        lead = len(raw) - len(raw[marker.end() if marker else 0 :].lstrip())
        return start + lead, start + len(raw)

    def require_removable(self, entry: MemorySpan) -> None:
        super().require_removable(entry)
        if entry.memory.role == "file" or self.extent[entry.memory.ref].kind == "other":
            raise ChangedError(f"{entry.memory.location} is not a note")

    def rewritten(self, entry: MemorySpan, text: str, context: str | None) -> str:
        raw = self.exact[entry.start : entry.end]
        if entry.memory.about == self._path and raw.startswith("description:"):
            return f"description: {scalar(text, raw.removeprefix('description:').strip())}"
        if entry.memory.role == "markup" and _skeleton(text) == _skeleton(raw):
            return text
        self.require_removable(entry)
        start, end = self._text_span(entry.start, entry.end)
        return self.exact[entry.start : start] + self._indented(entry, text) + self.exact[end : entry.end]

    def sibling(self, entry: MemorySpan, change: Add) -> str:
        start, _ = self._text_span(entry.start, entry.end)
        return self.exact[entry.start : start] + self._indented(entry, change.text)

    def separator_after(self, entry: MemorySpan) -> str:
        return self._line_spans.separator * (1 if self.extent[entry.memory.ref].kind == "item" else 2)

    def _indented(self, entry: MemorySpan, text: str) -> str:
        """Indent a bullet's new lines, so that they stay inside it, and keep its line ends."""
        start, end = self._text_span(entry.start, entry.end)
        indent = " " * (start - entry.start) if self.extent[entry.memory.ref].kind == "item" else ""
        if not indent and affects_next_block(LINE_END.split(text.strip()), entry.memory.location):
            raise ChangedError("the new text would turn into a heading or an open block over the notes below")
        had = set(entry.memory.text.split("\n")[1:])
        ends = LINE_END.findall(self.exact, start, end)
        first, *rest = LINE_END.split(text.strip())
        for index, line in enumerate(rest):
            inside = not line or line in had or line.startswith(indent)
            line_end = ends[index] if index < len(ends) else self._line_spans.separator
            first += line_end + (line if inside else indent + line)
        return first

    def cuts(self, entries: Collection[MemorySpan]) -> Iterable[Splice]:
        return cut_out((self.extent[entry.memory.ref] for entry in entries), self.lines, self._line_spans)
