"""After a kill or a failure, making each fix of the interrupted batch whole or absent."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace as replace_entry

from msgspec.structs import replace

from memtend.engine.reverse import groups, reversal, write
from memtend.engine.workspace import Workspace
from memtend.history import erasure
from memtend.history.journal import Journal, JournalEntry, fixes_of, image_hash
from memtend.history.placeholders import PlaceholderReader
from memtend.model.errors import ChangedError, MemtendError
from memtend.model.source import Image
from memtend.sources.protocol import Source
from memtend.sources.registry import reopen
from memtend.text.display import visible
from memtend.text.log import log


def recover_all(workspace: Workspace, sources: Sequence[Source]) -> None:
    """Finish what a killed run left, before anything is planned from a half-written source."""
    named = {source.address.key for source in sources}
    for source in sources:
        for journal in workspace.journals.existing(source.journal()):
            with journal.lock(source.address.key):
                _recover(workspace, source, journal)
    # The same files may have been reached by another path. Servers are contacted only when named.
    for journal in workspace.journals.existing():
        for address in journal.pending_sources():
            if address.key not in named and "://" not in address.location:
                with (
                    suppress(MemtendError, OSError),
                    closing(reopen(address)) as other,
                    journal.lock(address.key),
                ):
                    _recover(workspace, other, journal)


@contextmanager
def writing(workspace: Workspace, source: Source, done: list[str]) -> Iterator[Journal]:
    """Hold a source's journal for one batch. If the batch fails, its whole fixes are added to `done`."""
    journal = workspace.journals.of(source.journal())
    with journal.lock(source.address.key):
        _recover(workspace, source, journal)
        try:
            yield journal
        except BaseException as error:
            # What cannot be repaired now stays pending, for the next run.
            with suppress(MemtendError, OSError):
                done += _recover(workspace, source, journal, refused=isinstance(error, ChangedError))
            raise


def scrub(workspace: Workspace, source: Source, secrets: Collection[str]) -> Sequence[str]:
    """Clear what a redaction leaves in free pages and caches, and name what is out of reach."""
    erasure.after_redaction(workspace.journals, source.journal(), secrets)
    return source.scrub(secrets)


def _recover(workspace: Workspace, source: Source, journal: Journal, *, refused: bool = False) -> list[str]:
    """`refused` says that the source has just rejected the batch, because another writer came first."""
    pending = journal.pending(source.address.key)
    if not pending:
        return []
    whole: list[JournalEntry] = []
    absent: list[JournalEntry] = []
    with source.lock():
        current = source.images([entry.edit.unit for entry in pending])
        for group in groups(pending):
            (whole if _finish(source, group, current, refused) else absent).extend(group)
    if any(entry.before_hash for entry in pending):
        for copy in scrub(workspace, source, ()):
            log.warning("An interrupted redaction did not reach %s.", visible(copy))
    journal.finish(source.address.key, whole, absent)
    return fixes_of(whole)


def _finish(
    source: Source, group: Sequence[JournalEntry], current: Mapping[str, Image], refused: bool
) -> bool:
    """Say whether the fixes stay made. Half-written ones are rolled back: a survivor may have changed."""
    reader = PlaceholderReader(group, current)
    group = [entry for entry in reader.entries if entry.changes]
    unwritten = [entry for entry in group if current.get(entry.edit.unit) != entry.edit.after]
    if not unwritten:
        return True
    if group[0].before_hash:
        # A redaction has no before-image. Where the unit has changed since, `check` finds the secret again.
        ready = [e for e in unwritten if image_hash(current.get(e.edit.unit)) == e.before_hash]
        ready = ready if reader.is_whole else []  # or it would mask credentials that nobody chose
        write(
            source, [replace_entry(e, edit=replace(e.edit, before=current.get(e.edit.unit))) for e in ready]
        )
        return len(ready) == len(unwritten)
    try:
        reversing = reversal(source, group, current)
    except ChangedError:
        if not refused:
            # Someone has built on it. A fix keeps its before-images; an undo stays to be tried again.
            return group[0].undoes is None
        written = [entry for entry in group if current.get(entry.edit.unit) == entry.edit.after]
        reversing = reversal(source, written, current)
    write(source, reversing)
    return False
