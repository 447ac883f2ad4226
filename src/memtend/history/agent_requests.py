"""What an agent would do to a confirmed memory waits, as a finding, for a person."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from memtend.history import review_queue
from memtend.history.journal import Journal
from memtend.model import limits
from memtend.model.access import Actor
from memtend.model.finding import Finding
from memtend.model.fix import Change, Fix, Retire, Rewrite, Target
from memtend.model.snapshot import Snapshot
from memtend.model.source import Capabilities
from memtend.store import auditing
from memtend.store.database import Database
from memtend.store.rows import Row, read_by, record_of
from memtend.store.writer import Writer

CHECK = review_queue.AGENT_REQUEST


def target_of(row: Row) -> Target:
    return Target.of(record_of(row))


def ask_to_supersede(writer: Writer, row: Row, successor: Row) -> str | None:
    change = Retire(target_of(row), "superseded", target_of(successor))
    return ask(writer, "supersede", [row, successor], change)


def ask_to_edit(writer: Writer, row: Row, changes: Mapping[str, Any]) -> str | None:
    fields = msgspec.to_builtins({k: v for k, v in changes.items() if k != "text" and v != row[k]})
    listed = "; ".join(f"{name} to {msgspec.json.encode(value).decode()}" for name, value in fields.items())
    change = Rewrite(target_of(row), changes["text"], fields.get("context"), fields)
    return ask(
        writer, "edit", [row], change, what=f"a confirmed memory{listed and ', and to set its '}{listed}"
    )


def ask(
    writer: Writer, action: str, rows: list[Row], *changes: Change, what: str = "a confirmed memory"
) -> str | None:
    """Leave a finding about the first of `rows`, and give its id; or None if a person has dismissed it."""
    from memtend.text.secrets import mask

    place = {"source": writer.database.location, "owner": rows[0]["owner"], "namespace": rows[0]["namespace"]}
    snapshot = Snapshot(**place, capabilities=Capabilities(), memories=())
    finding = snapshot.finding(
        CHECK,
        "warning",
        f"The agent {mask(writer.actor.name)} asks to {action} {what}.",
        [record_of(row) for row in rows],
        Fix(
            "review",
            f"{action.capitalize()} the {'confirmed ' * (rows[0]['status'] == 'confirmed')}memory",
            changes,
        ),
        key=" ".join([action, *(change.text for change in changes if isinstance(change, Rewrite))]),
    )
    where = {"namespace": place["namespace"], "memory": rows[0]["id"]}
    auditing.log(writer.connection, writer.actor, action, **where, refused=True, finding=finding.id)
    if Journal(writer.database).dismissed(finding.id):
        return None
    _queue(writer.database, finding)
    return finding.id


def refresh(database: Database, reader: Actor | None) -> None:
    """Show each request with its memories as they are now, since no scan would.

    A request is dropped once one of them is reworded, gone or newly out of use.
    """
    waiting = review_queue.matching(source=database.location, check=[CHECK], dismissed=False)
    with database.reading(reader) as connection:
        queued = review_queue.page(connection, *waiting, limit=limits.PAGE_ITEMS, offset=0).items
        ids = {memory.id for finding, _ in queued for memory in finding.memories}
        rows = {row["id"]: row for row in read_by(connection, "id", ids)}
    for finding, _ in queued:
        now = [record_of(rows[memory.id]) for memory in finding.memories if memory.id in rows]
        if not finding.fix or [m.version for m in now] == [m.version for m in finding.memories]:
            continue
        shown = [(m.text, m.retired) for m in _masked(replace(finding, memories=tuple(now))).memories]
        if shown != [(memory.text, memory.retired) for memory in finding.memories]:
            with database.transaction() as connection:
                review_queue.remove(connection, [finding.id])
            continue
        changes = tuple(_retargeted(change, rows) for change in finding.fix.changes)
        _queue(database, replace(finding, memories=tuple(now), fix=replace(finding.fix, changes=changes)))


def _retargeted(change: Change, rows: Mapping[str, Row]) -> Change:
    targets = {name: target for name in ("target", "successor") if (target := getattr(change, name, None))}
    return replace(change, **{name: target_of(rows[target.id]) for name, target in targets.items()})


def _masked(finding: Finding) -> Finding:
    from memtend.text.secrets import redact, secrets_in

    body = msgspec.to_builtins(finding)
    return msgspec.convert(redact(body, secrets_in([body])), Finding)


def _queue(database: Database, finding: Finding) -> None:
    review_queue.put(database, [_masked(finding)], run=CHECK)
