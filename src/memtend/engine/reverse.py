"""Computing the edits that reverse journalled ones. Undo and recovery share it."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from memtend.history.journal import JournalEntry
from memtend.model.source import Image
from memtend.sources.protocol import Source


def groups(entries: Sequence[JournalEntry]) -> list[list[JournalEntry]]:
    """Split a batch into groups that share no fix, so that each can be kept or reversed as a whole."""
    parent: dict[str, str] = {}

    def root(fix: str) -> str:
        while parent.setdefault(fix, fix) != fix:
            parent[fix] = parent[parent[fix]]
            fix = parent[fix]
        return fix

    for entry in entries:
        for fix in entry.edit.fixes:
            parent[root(fix)] = root(entry.edit.fixes[0])
    by_root: dict[str, list[JournalEntry]] = {}
    for entry in entries:
        by_root.setdefault(root(entry.edit.fixes[0]), []).append(entry)
    return list(by_root.values())


def reversal(
    source: Source, group: Sequence[JournalEntry], current: Mapping[str, Image]
) -> list[JournalEntry]:
    """Entries that reverse a group, last first. Raises ChangedError if a later edit clashes."""
    reversing = []
    for entry in reversed(group):
        edit, now = entry.edit, current.get(entry.edit.unit)
        if not entry.changes:
            restored = now
        else:
            restored = edit.before if now in (edit.after, edit.before) else source.revert(edit, now)
        reversing.append(JournalEntry(replace(edit, before=now, after=restored), entry.run, undoes=entry.id))
    return reversing


def write(source: Source, entries: Sequence[JournalEntry]) -> None:
    """Apply the entries that change anything."""
    if edits := [entry.edit for entry in entries if entry.changes]:
        source.apply(edits)
