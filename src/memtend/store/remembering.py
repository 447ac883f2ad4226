"""Writing new memories: no second row for a repetition, and their links."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memtend.model.errors import NotFoundError
from memtend.store import forgetting, lifecycle
from memtend.store.rows import Row, is_live, is_protected, is_repeat, read_by, record_of, repeat_key
from memtend.store.writer import Writer
from memtend.text.copies import rank

_FILLED_IN = ("type", "memory_class", "session")
_Ask = Callable[[Writer, Row, Row], str]  # queues the superseding of a confirmed memory for review


@dataclass(slots=True)
class NewMemory:
    """A memory to write and, once that is done, the row that holds it."""

    row: Row
    supersedes: Sequence[str] = ()
    derived_from: Sequence[str] = ()
    repeated: bool = False
    review: tuple[str, ...] = ()


def remember(
    writer: Writer, statements: Sequence[NewMemory], add_vectors: Callable[[list[Row]], object], ask: _Ask
) -> None:
    """Write in order. The owners must be claimed and the namespaces open."""
    stored = read_by(writer.connection, "content", {statement.row["content"] for statement in statements})
    stored.sort(key=lambda row: rank(record_of(row)))
    live = {repeat_key(row): row for row in stored if is_live(row, writer.now)}
    unwritten: dict[str, Row] = {}

    def flush() -> None:
        rows = list(unwritten.values())
        writer.insert(rows)
        writer.log("remember", rows)
        add_vectors(rows)
        unwritten.clear()

    for statement in statements:
        row = statement.row
        if (twin := live.get(repeat_key(row))) and is_repeat(row, twin):
            changes = _repeated(writer, twin, row)
            if twin["id"] in unwritten:
                twin.update(changes)
            elif changes:
                twin.update(writer.update(twin, **changes))
            statement.row, statement.repeated = twin, True
        else:
            if statement.derived_from:
                _derive(writer, row, statement.derived_from)
            unwritten[row["id"]] = row
            if is_live(row, writer.now):
                live[repeat_key(row)] = row
        if statement.supersedes and not statement.row["deleted_at"]:
            flush()
            for old in _supersede(writer, statement, ask):
                if live.get(repeat_key(old), {}).get("id") == old["id"]:
                    live.pop(repeat_key(old)).update(old)
    flush()


def _repeated(writer: Writer, twin: Row, row: Row) -> Row:
    """What saying a text again changes: when it last held, how long it lasts, and any new detail."""
    if is_protected(writer.actor, twin):
        return {}
    changes = {name: twin[name] or row[name] for name in _FILLED_IN}
    changes["tags"] = list(dict.fromkeys([*twin["tags"], *row["tags"]]))
    changes["expires_at"] = (
        twin["expires_at"] and row["expires_at"] and max(twin["expires_at"], row["expires_at"])
    )
    changes["updated_at"] = max(twin["updated_at"], row["updated_at"])
    return {name: value for name, value in changes.items() if value != twin[name]}


def _visible(writer: Writer, ids: Sequence[str]) -> list[Row]:
    rows = writer.get(ids)
    for id in ids:
        if id not in rows or rows[id]["owner"] not in writer.actor.reads:
            raise NotFoundError(f"There is no memory {id}.")
    return list(rows.values())


def _derive(writer: Writer, row: Row, origins: Sequence[str]) -> None:
    for origin in _visible(writer, origins):
        if origin["deleted_at"]:  # forgotten while this one was being worded
            row.update(deleted_at=writer.now, deleted_with=origin["id"])
    forgetting.derive(writer, row["id"], row["owner"], origins)


def _supersede(writer: Writer, statement: NewMemory, ask: _Ask) -> list[Row]:
    superseded = []
    for old in _visible(writer, statement.supersedes):
        if old["id"] == statement.row["id"]:
            continue
        lifecycle.require_same_namespace(old, statement.row)
        if is_protected(writer.actor, old):
            statement.review += (ask(writer, old, statement.row),)
        else:
            superseded.append(lifecycle.supersede(writer, old, statement.row))
    return superseded
