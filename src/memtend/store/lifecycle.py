"""How a memory's status and wording change. Lock the owner before reading the rows that go in."""

from collections.abc import Sequence
from typing import Any

from memtend.model.errors import ChangedError, UsageError
from memtend.store.rows import Row, content_of
from memtend.store.writer import Writer

RETIRED = ("superseded", "resolved")


def status_in_use(row: Row) -> str:
    return "confirmed" if row["confirmed_at"] else "unconfirmed"


def set_status(writer: Writer, row: Row, action: str, status: str, **changes: Any) -> Row:
    """It moves `status_changed_at`, never `updated_at`."""
    links = {"successor": None, "former_successor": None, "reason": None}
    changed = writer.update(row, **(links | changes), status=status, status_changed_at=writer.now)
    successor = {"successor": changed["successor"]} if changed["successor"] else {}
    writer.log(action, [row], **{"from": row["status"], "to": status}, **successor)
    return changed


def require_wording(row: Row, content: str | None) -> None:
    """`content` is that of the wording which the person saw."""
    if content is not None and content != row["content"]:
        raise ChangedError(f"Memory {row['id']} has been reworded since you read it. Read it again.")


def confirm(writer: Writer, row: Row, confirmed: bool, content: str | None = None) -> Row:
    require_wording(row, content)
    _require_current(row)
    if confirmed and row["quarantined_at"]:
        raise ChangedError(f"Memory {row['id']} is in quarantine. Release it first.")
    status = "confirmed" if confirmed else "unconfirmed"
    if status == row["status"]:
        return row
    return set_status(writer, row, "confirm", status, confirmed_at=writer.now if confirmed else None)


def require_same_namespace(row: Row, successor: Row) -> None:
    if (row["owner"], row["namespace"]) != (successor["owner"], successor["namespace"]):
        raise UsageError(
            f"Memory {row['id']} is in {row['namespace']}, and only a memory there can supersede it."
        )


def supersede(writer: Writer, row: Row, successor: Row, reason: str | None = None) -> Row:
    require_same_namespace(row, successor)
    if successor["id"] in (row["id"], row["successor"]):
        return row
    if successor["former_successor"]:
        # It has been chosen anew, and an old link could close a cycle.
        successor.update(writer.update(successor, former_successor=None))
    return set_status(writer, row, "supersede", "superseded", successor=successor["id"], reason=reason)


def resolve(writer: Writer, row: Row, reason: str) -> Row:
    if row["status"] != "resolved":
        _require_current(row)
    return set_status(writer, row, "resolve", "resolved", reason=reason)


def reopen(writer: Writer, row: Row) -> Row:
    return set_status(writer, row, "reopen", status_in_use(row)) if row["status"] in RETIRED else row


def archive(writer: Writer, rows: Sequence[Row], archived: bool = True) -> list[Row]:
    changing = [row for row in rows if bool(row["archived_at"]) != archived]
    writer.log("archive" if archived else "unarchive", changing)
    changed = {
        row["id"]: writer.update(row, archived_at=writer.now if archived else None) for row in changing
    }
    return [changed.get(row["id"], row) for row in rows]


def quarantine(writer: Writer, row: Row) -> Row:
    """Keep a memory from recall, unless a person has confirmed it. Like `release`, it changes `row` too."""
    if not row["quarantined_at"] and row["status"] != "confirmed":
        row.update(writer.update(row, quarantined_at=writer.now, released_at=None))
        writer.log("quarantine", [row])
    return row


def release(writer: Writer, row: Row) -> Row:
    if row["quarantined_at"]:
        row.update(writer.update(row, quarantined_at=None, released_at=writer.now))
        writer.log("release", [row])
    return row


def edit(writer: Writer, row: Row, **fields: Any) -> Row:
    """A new text is a new statement: it is unconfirmed, and holds as of now."""
    if row["deleted_at"]:
        raise ChangedError(f"Memory {row['id']} is forgotten. Restore it first.")
    changes = {name: value for name, value in fields.items() if value != row[name]}
    if not changes:
        return row
    writer.log("edit", [row], fields=sorted(changes))
    if (content := content_of((row | changes)["text"])) != row["content"]:
        if row["status"] == "confirmed":
            row = set_status(writer, row, "confirm", "unconfirmed")
        changes |= {"content": content, "confirmed_at": None, "updated_at": writer.now}
        if row["observed_at"] and "observed_at" not in fields:
            changes["observed_at"] = writer.now
        if not row["successor"]:
            changes["former_successor"] = None
    return writer.update(row, **changes)


def _require_current(row: Row) -> None:
    if row["deleted_at"] or row["status"] in RETIRED:
        state = "forgotten" if row["deleted_at"] else row["status"]
        raise ChangedError(f"Memory {row['id']} is {state}. Restore it first.")
