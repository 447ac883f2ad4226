"""The findings that a person has dismissed, and those whose fix was undone.

A dismissal is written where `check` reads it (the source's own journal, or else the local one) and in
the store, for its review queue and its tasks.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING

from memtend.history.journals import Journals, distinct
from memtend.model.access import OWNER, Actor
from memtend.model.errors import MemtendError
from memtend.model.finding import UNDONE, Finding, FindingKey
from memtend.model.source import Address
from memtend.text.log import log

if TYPE_CHECKING:
    from memtend.history.journal import Journal

_OwnJournals = Mapping[str, "Journal | None"]  # by source


def is_dismissed(finding: Finding, dismissed: Set[str]) -> bool:
    return finding.id in dismissed or finding.other_id in dismissed


def read(journals: Journals, source: str, own: "Journal | None", reason: str = "dismissed") -> set[str]:
    """The ids of a source's dismissed findings, or the ids and subjects of its "undone" ones.

    The configured store is not opened for this, so that `check` stays quick.
    """
    keys = {key for (key,) in journals.local_rows("quiet", "finding", source=source, reason=reason)}
    store = journals.store if journals.given_store else None
    if store and reason == "dismissed":  # it may have been taken back on another machine
        keys -= store.marked(source, "restored")
    keys = keys.union(*(journal.marked(source, reason) for journal in distinct([own, store])))
    # An undone one ends with its source, since two sources may hold the same text.
    return {key.removeprefix(UNDONE).partition(" ")[0] for key in keys}


def add(
    journals: Journals, findings: Sequence[Finding | FindingKey], own: _OwnJournals, actor: Actor = OWNER
) -> None:
    for source in {finding.source for finding in findings}:
        owners = {finding.id: finding.owner for finding in findings if finding.source == source}
        for journal in distinct([own.get(source) or journals.local, _reachable_store(journals)]):
            journal.mark(source, owners, "dismissed")
    _mark_memories(journals, findings, own, actor, dismissed=True)


def remove(
    journals: Journals, findings: Sequence[Finding | FindingKey], own: _OwnJournals, actor: Actor = OWNER
) -> None:
    ids = [id for finding in findings for id in (finding.id, finding.other_id) if id]
    for journal in distinct([*own.values(), *journals.existing(), _reachable_store(journals)]):
        journal.restore(ids)
    _mark_memories(journals, findings, own, actor, dismissed=False)


def _mark_memories(
    journals: Journals,
    findings: Sequence[Finding | FindingKey],
    own: _OwnJournals,
    actor: Actor,
    *,
    dismissed: bool,
) -> None:
    """In a memtend store, a dismissal releases what its finding quarantined."""
    for journal in distinct(own.values()):
        from memtend.history import marking, review_queue

        whole = {finding.id: finding for finding in findings if isinstance(finding, Finding)}
        for queue in distinct([journal, _reachable_store(journals)]):
            with queue.database.reading() as connection:
                keys = [finding.id for finding in findings if finding.id not in whole]
                queued = review_queue.get(connection, keys, review_queue.PRESENT)
            whole |= {id: finding for id, (finding, _) in queued.items()}
        marking.mark(journal.database, actor, whole.values(), dismissed=dismissed, again=not dismissed)


def copy_to_store(store: "Journal", source: str, findings: Iterable[Finding], dismissed: Set[str]) -> None:
    """Hide queued findings that were dismissed without this store, such as before it existed."""
    missing = dismissed - store.marked(source, "dismissed")
    owners = {id: f.owner for f in findings for id in (f.id, f.other_id) if id in missing}
    store.mark(source, owners, "dismissed")


def recorded(journals: Journals, prefix: str) -> Iterator[tuple[FindingKey, Address | None]]:
    """The queued or dismissed findings whose id starts so, with their source's address if it is queued."""
    from memtend.history import review_queue, scans

    store = _reachable_store(journals)
    for journal in distinct([*journals.existing(), store]):
        yield from ((key, None) for key in journal.dismissed(prefix))
    if store:
        with store.database.reading() as connection:
            for f in review_queue.starting_with(connection, prefix):
                yield FindingKey(f.id, f.source, f.owner, f.other_id), scans.address(connection, f.source)


def _reachable_store(journals: Journals) -> "Journal | None":
    try:
        return journals.store
    except MemtendError as error:
        log.warning("The review queue was not reached: %s", error)
        journals.store = None
        return None
