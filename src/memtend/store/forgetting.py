"""Forgetting, restoring and purging, with all that was derived from a memory.

Rows may belong to several owners, as may what was derived from a shared memory: use maintenance rights then.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import Connection, select

from memtend.model.chunking import chunks
from memtend.store import succession
from memtend.store.rows import Row, among
from memtend.store.schema.memories import derivations, tombstones
from memtend.store.writer import Writer


def derive(writer: Writer, memory: str, owner: str, origins: Iterable[str]) -> None:
    links = [{"memory": memory, "origin": origin, "owner": owner} for origin in origins if origin != memory]
    if links:
        writer.connection.execute(writer.database.insert(derivations).on_conflict_do_nothing(), links)


def links(connection: Connection, end: str, ids: Collection[str]) -> list[tuple[str, str, str]]:
    """Give (memory, origin, owner) of the derivations whose `end`, "memory" or "origin", is among `ids`."""
    query = select(derivations).where(among(derivations.c[end]))
    parts = (connection.execute(query, {"values": part}) for part in chunks(list(ids)))
    return [(memory, origin, owner) for part in parts for memory, origin, owner in part]


def descendants(writer: Writer, ids: Collection[str]) -> list[tuple[Row, str]]:
    """All that was derived from some memories, to any depth, each with the one that it stems from."""
    roots = {id: id for id in ids}
    level = list(ids)
    while level:
        found, level = links(writer.connection, "origin", level), []
        for memory, origin, owner in found:
            if memory not in roots:
                writer.lock_owner(owner)
                roots[memory] = roots[origin]
                level.append(memory)
    return [(row, roots[id]) for id, row in writer.get(roots.keys() - set(ids)).items()]


def forget(writer: Writer, rows: Sequence[Row]) -> list[Row]:
    """Hide memories and all derived from them. Give those that were not hidden before."""
    hidden = [writer.update(row, deleted_at=writer.now) for row in rows if not row["deleted_at"]]
    for row in rows:
        if row["deleted_with"]:  # from now on it is forgotten in its own right
            writer.update(row, deleted_with=None)
    writer.log("forget", hidden)
    hidden += _hide_derived(writer, [row["id"] for row in rows])
    succession.update_successors(writer, [row["id"] for row in hidden])
    return hidden


def restore(writer: Writer, row: Row) -> list[Row]:
    """Bring back a forgotten memory, and what was hidden only because of it."""
    origins = [origin for _, origin, _ in links(writer.connection, "memory", [row["id"]])]
    for purged in set(origins) - writer.get(origins).keys():
        writer.connection.execute(derivations.delete().filter_by(memory=row["id"], origin=purged))
    restored: list[Row] = []
    level = [row]
    while level:
        restored += [writer.update(row, deleted_at=None, deleted_with=None) for row in level]
        level = _restorable_after(writer, [row["id"] for row in level])
    writer.log("restore", restored)
    succession.update_successors(writer, [row["id"] for row in restored])
    return restored


def purge(writer: Writer, rows: Sequence[Row]) -> list[Row]:
    """Destroy memories. What was derived from them is only hidden, and is given back."""
    ids = [row["id"] for row in rows]
    hidden = _hide_derived(writer, ids)
    for row in rows:
        if not row["deleted_at"]:
            writer.update(row, deleted_at=writer.now)
    succession.update_successors(writer, [*ids, *(row["id"] for row in hidden)], purged=set(ids))
    key = ("owner", "namespace", "content")
    if entries := [{name: row[name] for name in key} | {"deleted_at": writer.now} for row in rows]:
        writer.connection.execute(writer.database.insert(tombstones).on_conflict_do_nothing(), entries)
    writer.erase(rows)
    writer.log("purge", rows)
    return hidden


def purge_copies(writer: Writer, copies: Sequence[Row], survivors: Mapping[str, str]) -> None:
    """Destroy exact duplicates. Links and derivations move to each one's survivor, given by id."""
    for end in ("memory", "origin"):
        for memory, origin, owner in links(writer.connection, end, survivors):
            derive(writer, survivors.get(memory, memory), owner, [survivors.get(origin, origin)])
    for part in chunks(list(survivors)):
        writer.connection.execute(derivations.delete().where(among(derivations.c.origin)), {"values": part})
    succession.redirect(writer, survivors)
    writer.erase(copies)
    writer.log("purge", copies, duplicate=True)
    succession.update_successors(writer, set(survivors.values()))


def _hide_derived(writer: Writer, ids: Collection[str]) -> list[Row]:
    hidden = [
        writer.update(row, deleted_at=writer.now, deleted_with=root)
        for row, root in descendants(writer, ids)
        if not row["deleted_at"]
    ]
    writer.log("forget", hidden, derived=True)
    return hidden


def _restorable_after(writer: Writer, ids: Collection[str]) -> list[Row]:
    """The memories hidden along with others, none of whose origins is forgotten or purged any more."""
    children = {memory for memory, _, _ in links(writer.connection, "origin", ids)}
    pairs = links(writer.connection, "memory", children)
    rows = writer.get(children | {origin for _, origin, _ in pairs})
    held = {memory for memory, origin, _ in pairs if origin not in rows or rows[origin]["deleted_at"]}
    return [rows[id] for id in sorted(children - held) if id in rows and rows[id]["deleted_with"]]
