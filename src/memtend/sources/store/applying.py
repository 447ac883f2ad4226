"""Writing images to the store. An undo may come long after its fix, so links are updated afterwards."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select

from memtend.model.chunking import chunks
from memtend.model.source import Edit
from memtend.sources.store import sessions
from memtend.sources.store.images import TABLES, entries_of, row_of
from memtend.store import forgetting, lifecycle, succession
from memtend.store.embedding import open_namespaces
from memtend.store.rows import UNVERSIONED, VERSIONED, Row, among, content_of, is_live, read, repeat_key
from memtend.store.schema.memories import derivations, memories
from memtend.store.upkeep.jobs import queue_lacking
from memtend.store.upkeep.journal_units import split
from memtend.store.writer import Writer


def apply(writer: Writer, edits: Sequence[Edit], model: str) -> None:
    """`model` is for a namespace that has none yet."""
    for edit in edits:
        if sessions.is_session(edit.unit):
            sessions.write(writer.connection, edit)
    edits = [edit for edit in edits if not sessions.is_session(edit.unit)]
    whole = {edit.unit: edit.after for edit in edits if not split(edit.unit)[0]}
    current = writer.get(whole)
    places = {(edit.owner, edit.namespace) for edit in edits if edit.namespace is not None and edit.after}
    open_namespaces(writer, places, model)
    added = {id: row_of(image) for id, image in whole.items() if image and id not in current}
    _add(writer, list(added.values()))
    revived = _change(writer, [(row, row_of(whole[id])) for id, row in current.items() if whole[id]])
    _remove(writer, [row for id, row in current.items() if not whole[id]])
    forgotten_or_restored = [
        id
        for id, row in current.items()
        if whole[id] and bool(row["deleted_at"]) != bool(whole[id]["deleted_at"])
    ]
    succession.update_successors(writer, forgotten_or_restored)
    _supersede_by_newer_duplicates(writer, revived)
    entries = [edit for edit in edits if edit.unit not in whole]
    _set_entries(writer, entries)
    queue_lacking(writer, {*added, *(split(edit.unit)[1] for edit in entries)})


def _add(writer: Writer, rows: Sequence[Row]) -> None:
    writer.insert([row | UNVERSIONED for row in rows])
    for row in rows:
        forgetting.derive(writer, row["id"], row["owner"], row["derived_from"])
    writer.log("remember", rows, by="fix")


def _change(writer: Writer, pairs: Sequence[tuple[Row, Row]]) -> list[Row]:
    """Give, as they were, the memories whose text was not in use and now is."""
    logged: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    revived = []
    for row, wanted in pairs:
        if changes := {name: wanted[name] for name in VERSIONED if wanted[name] != row[name]}:
            writer.update(row, **changes)
            logged[_action(changes), row["status"], wanted["status"]].append(row)
            if is_live(wanted, writer.now) and ("text" in changes or not is_live(row, writer.now)):
                revived.append(row)
    for (action, was, status), rows in logged.items():
        writer.log(action, rows, by="fix", **({} if was == status else {"from": was, "to": status}))
    return revived


def _action(changes: Row) -> str:
    if "deleted_at" in changes:
        return "forget" if changes["deleted_at"] else "restore"
    if "archived_at" in changes:
        return "archive" if changes["archived_at"] else "unarchive"
    if "status" in changes and "text" not in changes:
        return {"superseded": "supersede", "resolved": "resolve"}.get(changes["status"], "reopen")
    return "edit"


def _remove(writer: Writer, rows: Sequence[Row]) -> None:
    """Remove added memories. What was derived from one now stems from what it was made of."""
    ids = {row["id"] for row in rows}
    origins = defaultdict(list)
    for memory, origin, _ in forgetting.links(writer.connection, "memory", ids):
        origins[memory].append(origin)
    for memory, origin, owner in forgetting.links(writer.connection, "origin", ids):
        forgetting.derive(writer, memory, owner, origins[origin])
        writer.connection.execute(derivations.delete().filter_by(memory=memory, origin=origin))
    for row in rows:
        writer.update(row, deleted_at=writer.now)
    succession.update_successors(writer, ids, purged=ids)
    writer.erase(rows)
    writer.log("remove", rows, by="fix")


def _supersede_by_newer_duplicates(writer: Writer, revived: Sequence[Row]) -> None:
    """If a text was written anew while its memory was out of use, the newer row stays the live one."""
    rows = writer.get([row["id"] for row in revived])
    newest: dict[object, Row] = {}
    # Thousands of other users may have written the same words.
    near = select(memories).where(
        among(memories.c.content, "content"), among(memories.c.namespace, "namespace")
    )
    wanted = {name: sorted({row[name] for row in rows.values()}) for name in ("content", "namespace")}
    duplicates = read(writer.connection, near, wanted)
    for duplicate in sorted(duplicates, key=lambda duplicate: duplicate["updated_at"]):
        if duplicate["id"] not in rows and is_live(duplicate, writer.now):
            newest[repeat_key(duplicate)] = duplicate
    for was in revived:
        row = rows[was["id"]]
        fixed_at = max(filter(None, (was["updated_at"], was["status_changed_at"], was["archived_at"])))
        if (existing := newest.get(repeat_key(row))) and existing["updated_at"] > fixed_at:
            lifecycle.supersede(writer, row, existing, "written again")


def _set_entries(writer: Writer, edits: Sequence[Edit]) -> None:
    for index, table in TABLES.items():
        images = {split(edit.unit)[1]: edit.after for edit in edits if split(edit.unit)[0] == index}
        for part in chunks(list(images)):
            writer.connection.execute(table.delete().where(among(table.c.memory)), {"values": part})
        writer.database.load(writer.connection, table, [e for i in images.values() for e in entries_of(i)])
    rows = writer.get({split(edit.unit)[1] for edit in edits})
    touched = defaultdict(list)
    for row in rows.values():
        touched[row["owner"]].append(row["id"])
        if row["content"] != (content := content_of(row["text"])):
            writer.update(row, content=content)
    for owner, ids in touched.items():
        writer.touch(owner, ids)
    writer.invalidate_caches({edit.owner for edit in edits if split(edit.unit)[1] not in rows})
    writer.log("index", list(rows.values()), by="fix")
