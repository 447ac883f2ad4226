"""Keeping readers' verdicts. A memtend store keeps its own, and other sources' are in the local journal.

A row holds no text of its memory, only the correction and the evidence.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from memtend.history.journals import Journals, distinct
from memtend.model.snapshot import Snapshot
from memtend.model.verification import Verification

if TYPE_CHECKING:
    from memtend.history.journal import Journal
    from memtend.store.database import Database

ByPlace = dict[tuple[str, str], dict[str, Verification]]  # by owner and namespace, then by id

_OWN = ""  # in place of a store's own location, which changes when it is moved or restored
_decode = msgspec.json.Decoder(Verification).decode


def read(journals: Journals, source: str, own: "Journal | None") -> ByPlace:
    rows = [] if own else journals.local_rows("verifications", "owner, namespace, body", source=source)
    if journal := own or journals.shared:
        rows += journal.verifications(_OWN if own else source)
    found = defaultdict[tuple[str, str], dict[str, Verification]](dict)
    for owner, namespace, kept in sorted(
        ((row[0], row[1], _decode(row[2])) for row in rows), key=lambda r: r[2].at
    ):
        found[owner, namespace][kept.id] = kept
    return dict(found)


def save(journals: Journals, snapshot: Snapshot, own: "Journal | None", new: Sequence[Verification]) -> None:
    from memtend.store.schema.journal import verifications

    place = {"source": _OWN if own else snapshot.source, "owner": snapshot.owner}
    bodies = {kept.id: msgspec.json.encode(kept).decode() for kept in new}
    rows = [place | {"id": id, "namespace": snapshot.namespace, "body": body} for id, body in bodies.items()]
    for journal in distinct([own] if own else [journals.local, journals.shared]) if rows else ():
        with journal.database.transaction() as connection:
            insert = journal.database.insert(verifications)
            replacing = insert.on_conflict_do_update(
                index_elements=list(verifications.primary_key), set_={"body": insert.excluded.body}
            )
            connection.execute(replacing, rows)


def erase(
    database: "Database", source: str | None, is_unwanted: Callable[[str, dict[str, Any]], bool]
) -> int:
    """Delete the verdicts, of one source or of all, whose namespace and JSON value pass a test."""
    from memtend.store.schema.journal import verifications

    query = verifications.select()
    if source is not None:
        query = query.filter_by(source=_OWN if source == database.location else source)
    with database.transaction() as connection:
        rows = [r for r in connection.execute(query) if is_unwanted(r.namespace, msgspec.json.decode(r.body))]
        for row in rows:
            connection.execute(
                verifications.delete().filter_by(source=row.source, owner=row.owner, id=row.id)
            )
    return len(rows)


def erase_about(database: "Database", source: str | None, refs: set[str]) -> int:
    return erase(database, source, lambda _, kept: not refs.isdisjoint(kept.get("refs", ())))
