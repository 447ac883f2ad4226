"""Taking notes, sections and whole files out of Markdown for the archive, and putting them back."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from stat import S_IMODE

from memtend.model.archive import WHOLE_FILE, Excerpt
from memtend.model.errors import ChangedError
from memtend.sources.files.document import MemorySpan
from memtend.sources.files.item_sequences import LINE_END, Splice, start_of
from memtend.sources.files.markdown.blocks import Block, cut_out
from memtend.sources.files.markdown.notes import Notes

_PADDED = (2, 2)  # a blank line on each side
_BELOW_HEADINGS = 7  # as a level
_BLANK_LINES = re.compile(r"(?:[ \t]*(?:\r\n|\n|\r))*")


class ArchivableNotes(Notes):
    """Headings, labels and code can be archived too, so that a whole section can."""

    def cuts(self, entries: Collection[MemorySpan]) -> Iterable[Splice]:
        return cut_out(map(self._block_of, entries), self.lines, self._line_spans)

    def excerpts(self, entries: Collection[MemorySpan]) -> list[Excerpt]:
        if any(entry.memory.role == "file" for entry in entries):
            mode = f"{S_IMODE(self.file.path.stat().st_mode):o}"
            return [Excerpt.of(self.exact, file=self.file.name, format=WHOLE_FILE, mode=mode)]
        # A heading takes along what follows it without a break, as one section.
        groups: list[tuple[MemorySpan, int]] = []
        for entry in sorted(entries, key=lambda entry: entry.start):
            if self._block_of(entry).first < self.frontmatter.end:
                raise ChangedError(f"{entry.memory.location} is frontmatter, which stays with its file")
            if groups and self._continues(*groups[-1], entry):
                groups[-1] = groups[-1][0], entry.end
            else:
                groups.append((entry, entry.end))
        return [self._excerpt(entry, end) for entry, end in groups]

    def _continues(self, first: MemorySpan, end: int, entry: MemorySpan) -> bool:
        top, block = self._block_of(first), self._block_of(entry)
        is_inside = top.kind == "heading" and _level_of(block) > top.level
        return is_inside and not self.text[end : entry.start].strip()

    def _block_of(self, entry: MemorySpan) -> Block:
        if entry.memory.ref in self.extent:
            return self.extent[entry.memory.ref]
        first = (entry.memory.line or 1) - 1
        block = self._starting.get(first, Block("other", first, first))
        return block._replace(last=first + len(LINE_END.findall(self.text, entry.start, entry.end)))

    @cached_property
    def _starting(self) -> dict[int, Block]:
        return {block.first: block for block in self.blocks}

    def _raw(self, block: Block) -> str:
        return "\n".join(self.lines[block.first : block.last + 1])

    def _above(self, entry: MemorySpan) -> tuple[tuple[str, ...], int]:
        """The headings and labels that an entry stands under, and the blocks between them and it."""
        block = self._block_of(entry)
        index = bisect_left(self.blocks, block.first, key=lambda block: block.first)
        found = [at for at in self._headings[index] if self.blocks[at].level < _level_of(block)]
        top = max(found, default=-1)
        labels, labelled = list(entry.memory.heading[len(found) :]), list[int]()
        for at in range(index - 1, top, -1) if labels else ():
            if labels and self.blocks[at].kind == "paragraph" and labels[-1] in self._raw(self.blocks[at]):
                labels.pop()
                labelled.insert(0, at)
        return tuple(self._raw(self.blocks[at]) for at in found + labelled), index - max([top, *labelled]) - 1

    @cached_property
    def _headings(self) -> list[list[int]]:
        """For each block, the headings that are open above it."""
        stacks: list[list[int]] = [[]]
        for index, block in enumerate(self.blocks):
            outer = [at for at in stacks[-1] if self.blocks[at].level < _level_of(block)]
            stacks.append([*outer, index] if block.kind == "heading" else outer)
        return stacks

    @cached_property
    def _entry_at(self) -> dict[int, MemorySpan]:
        """By the index of their first line."""
        return {(e.memory.line or 1) - 1: e for e in self.entries if e.memory.role != "file"}

    def _excerpt(self, entry: MemorySpan, end: int) -> Excerpt:
        under, position = self._above(entry)
        line = self._block_of(entry).first
        before = line - next((at for at in reversed(range(line)) if self.lines[at].strip()), 0)
        after = len(LINE_END.findall(self.text, end, _past_blank_lines(self.text, end)))
        spacing = min(before, 99), min(after, 99)
        where = {"under": under, "line": line + 1, "position": position, "spacing": spacing}
        return Excerpt.of(self.exact[entry.start : end], file=self.file.name, format=self.kind, **where)

    def restored(self, excerpts: Sequence[Excerpt]) -> str:
        """Each placing costs a parse, so the excerpts that still fit at their old distance follow at once."""
        page = self
        while excerpts:
            page, line = page._with_excerpt(excerpts[0])
            count = len(excerpts)
            while count > 1:
                tried, fitting = page._with_following(line, excerpts[:count])
                if fitting == count:
                    page = tried
                    break
                count = fitting
            excerpts = excerpts[count:]
        return page.exact

    def _with_following(self, line: int, excerpts: Sequence[Excerpt]) -> tuple["ArchivableNotes", int]:
        """The first excerpt stands at this line. Add the rest, and count how many then stand as they did."""
        newline, spans, shift = self._line_spans.separator, self._line_spans.items, line - excerpts[0].line
        used = len(LINE_END.findall(excerpts[0].text)) + line  # the last of this page's lines that is copied
        pieces = [self.exact[: spans[used][1]]]
        for above, excerpt in pairwise(excerpts):
            end = above.line + len(LINE_END.findall(above.text))
            between = excerpt.line - excerpt.spacing[0] - end - above.spacing[1]
            rest = next((at for at in range(used + 1, len(spans)) if self.lines[at].strip()), len(spans))
            if 0 <= between < len(spans) - rest:
                used = rest + between
                pieces += newline * above.spacing[1], self.exact[spans[rest][0] : spans[used][1]]
            pieces += newline * excerpt.spacing[0], self._with_line_ends(excerpt.text)
        text = "".join(pieces) + self._tail(spans[used][1], excerpts[-1].spacing[1])
        page = ArchivableNotes(self.file, text, self.file_kind)
        if not self._texts() <= page._texts():
            return page, len(excerpts) // 2
        for count, excerpt in enumerate(excerpts[1:], 1):
            entry = page._entry_at.get(excerpt.line + shift)
            if not (entry and page._holds(entry, excerpt) and page._above(entry)[1] == excerpt.position):
                return page, count
        return page, len(excerpts)

    def _holds(self, entry: MemorySpan, excerpt: Excerpt) -> bool:
        """Whether the entry is the excerpt, or the heading that starts it, under its old headings."""
        raw = LINE_END.sub("\n", self.text[entry.start : entry.end])
        return LINE_END.sub("\n", excerpt.text).startswith(raw) and self._above(entry)[0] == excerpt.under

    def _with_excerpt(self, excerpt: Excerpt) -> tuple["ArchivableNotes", int]:
        """The first place to try where no other note changes its text or its headings, and the line there."""
        tried = []
        for index, text, spacing in self._places(excerpt):
            page, line = self._inserted(index, self._with_line_ends(text), spacing)
            line += text.removesuffix(excerpt.text).count("\n")
            if (entry := page._entry_at.get(line)) and page._holds(entry, excerpt):
                if self._texts_with_headings() <= page._texts_with_headings():
                    return page, line
                if self._texts() <= page._texts():  # a lead-in is meant to change the notes below it
                    tried.append((page, line))
        if not tried:
            raise ChangedError(f"{self.file.location} has no place where it would stand under its headings")
        return tried[0]

    def _texts(self) -> Counter[str]:
        return Counter(e.memory.text for e in self.entries if e.memory.ref in self.extent)

    def _texts_with_headings(self) -> Counter[object]:
        return Counter((e.memory.heading, e.memory.text) for e in self.entries if e.memory.ref in self.extent)

    def _places(self, excerpt: Excerpt) -> Iterator[tuple[int, str, tuple[int, int]]]:
        """The index of the block to go before, the text with any headings that are gone, and its spacing."""
        start, stop, missing = 0, len(self.blocks), list(excerpt.under)
        while missing:
            if not (alike := [at for at in range(start, stop) if self._raw(self.blocks[at]) == missing[0]]):
                break
            at = max((at for at in alike if self.blocks[at].first < excerpt.line - 1), default=alike[0])
            level = _level_of(self.blocks[at])
            start, stop, missing = at + 1, self._next_heading(at + 1, stop, level), missing[1:]
        text = "\n\n".join([*missing, excerpt.text])
        if not missing:
            yield min(start + excerpt.position, stop), text, excerpt.spacing
            yield min(start + excerpt.position, stop), text, _PADDED
        first_subheading = self._next_heading(start, stop, _BELOW_HEADINGS)
        for index in dict.fromkeys([stop, first_subheading, start, len(self.blocks)]):
            yield index, text, _PADDED

    def _next_heading(self, start: int, stop: int, level: int) -> int:
        return next((at for at in range(start, stop) if _level_of(self.blocks[at]) <= min(level, 6)), stop)

    def _inserted(self, index: int, text: str, spacing: tuple[int, int]) -> tuple["ArchivableNotes", int]:
        """The page with a text before one of its blocks, and the line where the text starts."""
        newline = self._line_spans.separator
        top = self.blocks[0].first if self.blocks else len(self.lines)
        filled = (at for at in reversed(range(top)) if self.lines[at].strip())
        above = self.blocks[index - 1].last if index else next(filled, None)
        start = start_of(self.text) if above is None else self._line_spans.items[above][1]
        before = max(spacing[0], 1) if above is not None else 0 if spacing == _PADDED else spacing[0]
        after = 1 if spacing == _PADDED and not self.text[start:].strip() else spacing[1]
        text = self.exact[:start] + newline * before + text + self._tail(start, after)
        return ArchivableNotes(self.file, text, self.file_kind), (above or 0) + before

    def _with_line_ends(self, text: str) -> str:
        """An excerpt holds a CR only if its line ends were mixed, and then they stay."""
        return text if "\r" in text else text.replace("\n", self._line_spans.separator)

    def _tail(self, start: int, line_ends: int) -> str:
        """What follows an offset, with this many line ends in place of its first blank lines."""
        rest = self.exact[_past_blank_lines(self.text, start) :]
        return self._line_spans.separator * max(line_ends, bool(rest)) + rest


def _level_of(block: Block) -> int:
    return block.level if block.kind == "heading" else _BELOW_HEADINGS


def _past_blank_lines(text: str, start: int) -> int:
    return _BLANK_LINES.match(text, start).end()  # type: ignore[union-attr]
