"""Keeping superseded memories from staying hidden behind a successor that is gone."""

from collections.abc import Collection, Mapping

from memtend.store.lifecycle import set_status, status_in_use
from memtend.store.rows import Row, duplicate_key, is_live, is_protected, read_by
from memtend.store.writer import Writer

_LINKS = ("successor", "former_successor")


def update_successors(writer: Writer, ids: Collection[str], purged: Collection[str] = ()) -> None:
    """Work out the successor anew for all that the forgotten or restored memories replaced.

    It is the first one down the chain that is not forgotten, or else a live duplicate of a forgotten one.
    With neither, the memory shows again. Those in `purged` are marked as deleted, and about to go.
    """
    affected = _predecessors(writer, ids)
    known = dict(affected)
    while missing := {link for row in known.values() if (link := _link(row))} - known.keys():
        found = writer.get(missing)
        known |= found
        if not any(row["deleted_at"] for row in found.values()):
            break
    duplicates = _live_duplicates(writer, [row for row in known.values() if row["deleted_at"]])
    for row in affected.values():
        if row["id"] in purged:
            continue
        chain = _chain(row, known)
        successor = chain[-1]["id"] if chain and not chain[-1]["deleted_at"] else None
        former = next((link["id"] for link in chain if link["id"] not in purged), None)
        if not successor and (
            duplicate := next(filter(None, (duplicates.get(duplicate_key(link)) for link in chain)), None)
        ):
            successor = former = duplicate
        _relink(writer, row, successor, None if former == successor else former)


def redirect(writer: Writer, survivors: Mapping[str, str]) -> None:
    """Point the links to some memories at their survivors."""
    for column in _LINKS:
        for row in read_by(writer.connection, column, survivors):
            if row["id"] in survivors:
                continue
            survivor = survivors[row[column]]
            if survivor == row["id"]:
                _relink(writer, row, None, None)
            else:
                writer.update(row, **{column: survivor})


def _relink(writer: Writer, row: Row, successor: str | None, former: str | None) -> None:
    if successor and is_protected(writer.actor, row):
        successor = former = None
    if successor != row["successor"]:
        action, status = ("supersede", "superseded") if successor else ("reopen", status_in_use(row))
        links = {"successor": successor, "former_successor": former}
        set_status(
            writer, row, action, status, **links, reason=row["reason"] if successor or former else None
        )
    elif former != row["former_successor"]:
        writer.update(row, former_successor=former)


def _link(row: Row) -> str | None:
    link: str | None = row["former_successor"] or row["successor"]
    return link


def _predecessors(writer: Writer, ids: Collection[str]) -> dict[str, Row]:
    """The memories that link to these, directly or through forgotten ones."""
    found: dict[str, Row] = {}
    while ids:
        rows = [row for column in _LINKS for row in read_by(writer.connection, column, ids)]
        ids = {row["id"] for row in rows if row["deleted_at"] and row["id"] not in found}
        found |= {row["id"]: row for row in rows}
    return found


def _chain(row: Row, known: Mapping[str, Row]) -> list[Row]:
    """A memory's successors, up to the first that is not forgotten."""
    chain: dict[str, Row] = {}
    link = _link(row)
    while link and link in known and link != row["id"] and link not in chain:
        chain[link] = known[link]
        link = _link(known[link]) if known[link]["deleted_at"] else None
    return list(chain.values())


def _live_duplicates(writer: Writer, rows: Collection[Row]) -> dict[tuple[str, str, str], str]:
    # One with a former successor could lead back to where the link starts.
    duplicates = read_by(writer.connection, "content", {row["content"] for row in rows})
    return {
        duplicate_key(row): row["id"]
        for row in duplicates
        if is_live(row, writer.now) and not (_link(row) or row["quarantined_at"])
    }
