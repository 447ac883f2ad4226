"""Telling the place that a source has moved to from another source, which never had the run's fixes."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memtend.engine.credentials import parsed_image
from memtend.history.journal import JournalEntry
from memtend.model.errors import MemtendError
from memtend.model.memory import Memory, strings_in
from memtend.model.source import Address, Image
from memtend.sources.files import disk
from memtend.sources.files.source import FileSource
from memtend.sources.protocol import Source
from memtend.text.secrets import MARK

_TRIED = 20  # of a run's removed records


def holds_run(source: Source, address: Address, entries: Sequence[JournalEntry]) -> bool:
    """Whether the source has what a run left. The `entries` name their units at the new place."""
    entries = [entry for entry in entries if entry.changes]
    if isinstance(source, FileSource):
        return _holds_files(source, address, entries)
    return _holds_survivors(source, entries)


def _holds_files(source: FileSource, address: Address, entries: Sequence[JournalEntry]) -> bool:
    """Files may have been edited since, so half of the texts are enough, and half of the survivors."""

    def texts(unit: object, image: Image) -> Iterator[str]:
        for part in parsed_image(address, str(unit), image) if image else ():
            if isinstance(part, str):
                yield from filter(str.strip, part.splitlines())
            elif isinstance(part, Memory) and part.role not in ("markup", "file"):
                yield part.text

    last = {entry.edit.unit: entry.edit.after for entry in entries}
    left = {text for unit, image in last.items() for text in texts(unit, image)}
    survivors, paths = set[str](), set(map(Path, last))
    for entry in filter(_removes_copies, entries):
        unit, before = entry.edit.unit, list(texts(entry.edit.unit, entry.edit.before))
        if entry.edit.after is None:
            survivors.update(before)
            paths.update(Path(unit).parent.glob(f"*{Path(unit).suffix}"))
            paths.update(source.file(name).path for name in source.names())
        else:
            removed = Counter(before) - Counter(texts(unit, entry.edit.after))
            survivors.update(left.intersection(removed))
    present = set[str]()
    for path in paths:
        with suppress(MemtendError):
            present.update(texts(path, disk.read_image(path, source.byte_limit)))
    return _has_half(present, left) and _has_half(present, survivors)


def _has_half(present: Collection[str], wanted: Collection[str]) -> bool:
    """A journalled text is known only up to its first credential."""
    starts = [text.partition(MARK)[0] for text in wanted if MARK in text]
    found = sum(text in present for text in wanted if MARK not in text)
    found += sum(any(text.startswith(start) for text in present) for start in starts)
    return 2 * found >= len(wanted)


def _holds_survivors(source: Source, entries: Sequence[JournalEntry]) -> bool:
    """A record that was changed shows the fix itself. A deleted copy has only its survivor's like words."""
    removed = [entry.edit for entry in entries if entry.edit.after is None and _removes_copies(entry)][
        :_TRIED
    ]
    places = {(edit.namespace, edit.owner) for edit in removed}
    copies = [
        words
        for edit in removed
        for text in strings_in(list(parsed_image(source.address, edit.unit, edit.before)))
        if (words := _words(text))
    ]
    snapshots = source.read([each for each in source.namespaces() if (each.name, each.owner) in places])
    kept = (_words(memory.text) for snapshot in snapshots for memory in snapshot.memories)
    return not copies or any(2 * len(words & copy) > len(copy) for words in kept for copy in copies)


def _words(text: str) -> set[str]:
    return set(text.lower().rstrip(".").split())


def _removes_copies(entry: JournalEntry) -> bool:
    return any(made.check == "duplicate" for made in entry.detail.made)
