"""One file, parsed: its memories, and the span of text that holds each."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memtend.model.archive import Excerpt
from memtend.model.digest import digest
from memtend.model.errors import ChangedError
from memtend.model.finding import Unchecked
from memtend.model.fix import Add
from memtend.model.memory import Memory
from memtend.model.source import DEFAULT_NAMESPACE
from memtend.sources.fields import Place
from memtend.sources.files.disk import STRAY_BYTE, File, printable
from memtend.sources.files.item_sequences import ItemSequence, Splice, newline_of, spliced
from memtend.text.secrets import Redactor

DEFAULT_PLACE: Place = (DEFAULT_NAMESPACE, "")
NOT_UTF8 = "it is not valid UTF-8; save the file as UTF-8"


class MemorySpan(Struct, gc=False):
    """A memory and the span of text that holds it."""

    memory: Memory
    start: int
    end: int
    place: Place = DEFAULT_PLACE
    vector: Any = None


class Item(Struct, frozen=True, gc=False):
    """One item of a sequence, as undo compares it."""

    text: str
    gap: str
    key: Hashable  # equal for the same item however it is spelled; empty for a blank line
    place: Place | None = None
    under: Hashable = None  # its heading
    continues: bool = False  # it belongs to the item before it


def file_of(ref: str) -> str:
    """The name of the file that a memory's ref points into."""
    return ref.split(":", 2)[-1]


class Outline:
    """A file as sequences of items, which is all that undo needs to know of it."""

    def __init__(self, file: File, exact: str) -> None:
        self.file = file
        self.exact = exact
        self.sequences: dict[Hashable, ItemSequence] = {}
        self.place_at: dict[int, Place] = {}  # whose the record is that starts at an offset

    @property
    def places(self) -> set[Place]:
        """The users who have anything in the file."""
        return set(self.place_at.values()) - {DEFAULT_PLACE}

    def items(self, key: Hashable) -> list[Item]:
        sequence = self.sequences[key]
        return [
            Item(text, gap, self._key(text), self.place_at.get(start))
            for (start, _), (text, gap) in zip(sequence.items, sequence.pieces(self.exact), strict=True)
        ]

    def _key(self, item: str) -> Hashable:
        return item.strip()


class Document(Outline, ABC):
    """A subclass fills in `entries` and `sequences` as it is made."""

    kind = "markdown"
    _map: Mapping[str, str] = {}

    def __init__(self, file: File, exact: str) -> None:
        super().__init__(file, exact)
        self.text = printable(exact)
        self.entries: list[MemorySpan] = []
        self.unreadable: list[tuple[Place, Unchecked]] = []
        self._copies: dict[str, int] = {}
        self._path = str(file.path)
        self._has_stray_bytes = self.text != exact

    @cached_property
    def by_ref(self) -> dict[str, MemorySpan]:
        return {entry.memory.ref: entry for entry in self.entries}

    @abstractmethod
    def rewritten(self, entry: MemorySpan, text: str, context: str | None) -> str:
        """What the entry's span becomes to hold this text."""

    @abstractmethod
    def sibling(self, entry: MemorySpan, change: Add) -> str:
        """A new memory in this entry's style and namespace."""

    def excerpts(self, entries: Collection[MemorySpan]) -> list[Excerpt]:
        """These entries as their archive keeps them. Raises ChangedError if one cannot be archived."""
        known = {"file": self.file.name, "format": self.kind, "map": dict(self._map)}
        excerpts, is_crlf = [], newline_of(self.exact) == "\r\n"
        for entry in entries:
            self.require_removable(entry)
            key, at = self._positions[entry.start]
            where = {"under": self._under(key), "line": entry.memory.line, "position": at}
            excerpt = Excerpt.of(self.exact[entry.start : entry.end], **where, **known)
            excerpts.append(excerpt if "\n" in excerpt.text else replace(excerpt, crlf=is_crlf))
        return excerpts

    @cached_property
    def _positions(self) -> dict[int, tuple[Hashable, int]]:
        """By an item's offset, its sequence and its position there."""
        sequences = self.sequences.items()
        return {start: (key, at) for key, each in sequences for at, (start, _) in enumerate(each.items)}

    def _under(self, key: Any) -> tuple[str, ...]:
        """How an excerpt names the sequence that it came from."""
        return tuple(map(str, key))

    def restored(self, excerpts: Sequence[Excerpt]) -> str:
        """The text with the excerpts of one batch put back, in the order in which they stood."""
        sequences = {self._under(key): sequence for key, sequence in self.sequences.items()}
        if excerpts[0].crlf and "\n" not in self.exact:  # no line was left to show how lines end
            sequences = {
                k: ItemSequence(r.items, r.empty_at, r.separator.replace("\n", "\r\n"))
                for k, r in sequences.items()
            }
        by_sequence: dict[tuple[str, ...], list[tuple[int, str]]] = {}
        for excerpt in excerpts:
            if excerpt.under not in sequences:
                raise ChangedError(f"{self.file.location} no longer has '{'/'.join(excerpt.under)}'")
            by_sequence.setdefault(excerpt.under, []).append((excerpt.position, excerpt.exact))
        splices = [self._filled(sequences[under], items) for under, items in by_sequence.items()]
        return spliced(self.exact, splices)

    def _filled(self, sequence: ItemSequence, items: list[tuple[int, str]]) -> Splice:
        """Put texts in at their positions, but before the empty item that a final line end leaves."""
        pieces = sequence.pieces(self.exact)
        ending = bool(pieces and not pieces[-1][0])
        for position, text in sorted(items):
            pieces.insert(min(position, len(pieces) - ending), (text, ""))
        joined = "".join(text + (gap or sequence.separator) for text, gap in pieces[:-1]) + pieces[-1][0]
        return *sequence.span, joined

    def separator_after(self, entry: MemorySpan) -> str:
        return next(s.separator for s in self.sequences.values() if s.span[0] <= entry.start <= s.span[1])

    def require_removable(self, entry: MemorySpan) -> None:
        if entry.memory.role == "markup":
            raise ChangedError(f"{entry.memory.location} is not a memory that can be removed")

    def cuts(self, entries: Collection[MemorySpan]) -> Iterable[Splice]:
        """Take these entries out."""
        starts = {entry.start for entry in entries}
        return [cut for sequence in self.sequences.values() for cut in sequence.cuts(starts)]

    def redacted(self, raw: str, redactor: Redactor) -> str:
        return redactor.text(raw)

    def _address(self, line: int, *content: object) -> dict[str, Any]:
        """Name a memory by its content and which copy of it this is, so that it may move."""
        version = digest(*content)
        self._copies[version] = copy = self._copies.get(version, 0) + 1
        return {
            "ref": f"{version}:{copy}:{self.file.name}",
            "version": version,
            "location": f"{self.file.location}:{line}",
            "file": self._path,
            "line": line,
        }

    def _is_invalid_utf8(self, start: int, end: int) -> bool:
        return self._has_stray_bytes and STRAY_BYTE.search(self.exact, start, end) is not None

    def _markup(
        self, start: int, end: int, line: int, *, fault: str = "", place: Place = DEFAULT_PLACE, **known: Any
    ) -> None:
        """Add a span that is not a note, so that the `secret` and `injection` checks still read it."""
        raw = self.text[start:end]
        known = {"id": f"{self.file.name}:{line}", "text": raw, **known, **self._address(line, "markup", raw)}
        memory = Memory(role="markup", **known)
        self.entries.append(MemorySpan(memory, start, end, place))
        if fault:
            self.unreadable.append((place, Unchecked(memory.location, fault)))
