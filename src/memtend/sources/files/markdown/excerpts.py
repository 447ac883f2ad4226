"""Taking notes, sections and whole files out of Markdown for the archive, and putting them back."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from stat import S_IMODE

from memtend.model.archive import Excerpt
from memtend.model.errors import ChangedError
from memtend.sources.files.document import WHOLE_FILE, Entry
from memtend.sources.files.markdown.blocks import Block
from memtend.sources.files.markdown.cutting import cut_out
from memtend.sources.files.markdown.notes import Notes
from memtend.sources.files.runs import LINE_END, Splice, start_of

_LOOSE = (2, 2)  # a blank line on each side
_BELOW_HEADINGS = 7  # as a level
_BLANK_LINES = re.compile(r"(?:[ \t]*(?:\r\n|\n|\r))*")


class ArchivableNotes(Notes):
    """Headings, labels and code can be archived too, so that a whole section can."""

    def cuts(self, entries: Collection[Entry]) -> Iterable[Splice]:
        return cut_out(map(self._block_of, entries), self.lines, self._run)

    def excerpts(self, entries: Collection[Entry]) -> list[Excerpt]:
        if any(entry.memory.role == "file" for entry in entries):
            mode = f"{S_IMODE(self.file.path.stat().st_mode):o}"
            return [Excerpt.of(self.exact, file=self.file.name, format=WHOLE_FILE, mode=mode)]
        # A heading takes along what follows it without a break, as one section.
        groups: list[tuple[Entry, int]] = []
        for entry in sorted(entries, key=lambda entry: entry.start):
            if self._block_of(entry).first < self.frontmatter.end:
                raise ChangedError(f"{entry.memory.location} is frontmatter, which stays with its file")
            if groups and self._continues(*groups[-1], entry):
                groups[-1] = groups[-1][0], entry.end
            else:
                groups.append((entry, entry.end))
        return [self._excerpt(entry, end) for entry, end in groups]

    def _continues(self, first: Entry, end: int, entry: Entry) -> bool:
        top, block = self._block_of(first), self._block_of(entry)
        is_inside = top.kind == "heading" and _level_of(block) > top.level
        return is_inside and not self.text[end : entry.start].strip()

    def _block_of(self, entry: Entry) -> Block:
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

    def _above(self, entry: Entry) -> tuple[tuple[str, ...], int]:
        """The headings and labels that an entry stands under, and the blocks between them and it."""
        block = self._block_of(entry)
        index = bisect_left(self.blocks, block.first, key=lambda block: block.first)
        level, labels = _level_of(block), list(entry.memory.heading[self._depths[index] :])
        found = []
        for at in reversed(range(index)):
            above = self.blocks[at]
            if _level_of(above) < level:
                level = above.level
                found.append(at)
            elif level == _BELOW_HEADINGS and labels and labels[-1] in self._raw(above):
                labels.pop()
                found.append(at)
        return tuple(self._raw(self.blocks[at]) for at in reversed(found)), index - max(found, default=-1) - 1

    @cached_property
    def _depths(self) -> list[int]:
        """How many headings each block stands under."""
        depths, levels = [], list[int]()
        for block in self.blocks:
            depths.append(len(levels))
            if block.kind == "heading":
                levels = [*(level for level in levels if level < block.level), block.level]
        return [*depths, len(levels)]

    def _excerpt(self, entry: Entry, end: int) -> Excerpt:
        under, position = self._above(entry)
        line = self._block_of(entry).first
        before = line - next((at for at in reversed(range(line)) if self.lines[at].strip()), 0)
        after = len(LINE_END.findall(self.text, end, _past_blank_lines(self.text, end)))
        where = {"under": under, "line": line + 1, "position": position, "spacing": (before, after)}
        return Excerpt.of(self.exact[entry.start : end], file=self.file.name, format=self.kind, **where)

    def restored(self, excerpts: Sequence[Excerpt]) -> str:
        page = self
        for excerpt in excerpts:
            page = page._with(excerpt)
        return page.exact

    def _with(self, excerpt: Excerpt) -> "ArchivableNotes":
        """Of the places to try, the first where no note changes its text or its headings."""
        tried = []
        for index, text, spacing in self._places(excerpt):
            page, start = self._inserted(index, LINE_END.sub(self._run.separator, text), spacing)
            start += len(LINE_END.sub(self._run.separator, text.removesuffix(excerpt.text)))
            entry = next((e for e in page.entries if e.start == start and e.memory.role != "file"), None)
            if entry and page._above(entry)[0] == excerpt.under:
                if self._meanings() <= page._meanings():
                    return page
                tried.append(page)  # a label or a heading is meant to change what stands below it
        if not tried:
            raise ChangedError(f"{self.file.location} has no place where it would stand under its headings")
        return tried[0]

    def _meanings(self) -> Counter[object]:
        return Counter((e.memory.heading, e.memory.text) for e in self.entries if e.memory.ref in self.extent)

    def _places(self, excerpt: Excerpt) -> Iterator[tuple[int, str, tuple[int, ...]]]:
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
            yield min(start + excerpt.position, stop), text, excerpt.spacing or _LOOSE
            yield min(start + excerpt.position, stop), text, _LOOSE
        for index in dict.fromkeys(
            [stop, self._next_heading(start, stop, _BELOW_HEADINGS), start, len(self.blocks)]
        ):
            yield index, text, _LOOSE

    def _next_heading(self, start: int, stop: int, level: int) -> int:
        return next((at for at in range(start, stop) if _level_of(self.blocks[at]) <= min(level, 6)), stop)

    def _inserted(self, index: int, text: str, spacing: tuple[int, ...]) -> tuple["ArchivableNotes", int]:
        """The page with a text before one of its blocks, and where the text starts."""
        newline = self._run.separator
        top = self.blocks[0].first if self.blocks else len(self.lines)
        filled = (at for at in reversed(range(top)) if self.lines[at].strip())
        above = self.blocks[index - 1].last if index else next(filled, None)
        start = start_of(self.text) if above is None else self._run.items[above][1]
        rest = self.exact[_past_blank_lines(self.text, start) :]
        before, after = (min(count, 9) for count in (spacing[0], spacing[-1]))
        head = self.exact[:start] + newline * (before if above is None and spacing != _LOOSE else 0)
        head += "" if above is None else newline * max(before, 1)
        tail = newline * (max(after, 1) if rest else min(after, 1)) + rest
        return ArchivableNotes(self.file, head + text + tail, self.purpose), len(head)


def _level_of(block: Block) -> int:
    return block.level if block.kind == "heading" else _BELOW_HEADINGS


def _past_blank_lines(text: str, start: int) -> int:
    return _BLANK_LINES.match(text, start).end()  # type: ignore[union-attr]
