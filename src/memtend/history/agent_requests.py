"""What an agent would do to a confirmed memory waits, as a finding, for a person."""

import msgspec

from memtend.history import review_queue
from memtend.history.journal import Journal
from memtend.model.finding import Finding
from memtend.model.fix import Change, Fix, Retire, Rewrite, Target
from memtend.model.snapshot import Snapshot
from memtend.model.source import Capabilities
from memtend.store import auditing
from memtend.store.rows import Row, record_of
from memtend.store.writer import Writer

CHECK = "agent-request"


def target_of(row: Row) -> Target:
    return Target.of(record_of(row))


def ask_to_supersede(writer: Writer, row: Row, successor: Row) -> str:
    change = Retire(target_of(row), "superseded", target_of(successor))
    return ask(writer, "supersede", [row, successor], change)


def ask(writer: Writer, action: str, rows: list[Row], *changes: Change) -> str:
    """Leave a finding about the first of `rows`, unless a person has dismissed it. Give its id."""
    from memtend.text.secrets import mask, redact, secrets_in

    place = {"source": writer.database.location, "owner": rows[0]["owner"], "namespace": rows[0]["namespace"]}
    snapshot = Snapshot(**place, capabilities=Capabilities(), memories=())
    finding = snapshot.finding(
        CHECK,
        "warning",
        f"The agent {mask(writer.actor.name)} asks to {action} a confirmed memory.",
        [record_of(row) for row in rows],
        Fix("review", f"{action.capitalize()} the confirmed memory", changes),
        key=" ".join([action, *(change.text for change in changes if isinstance(change, Rewrite))]),
    )
    body = msgspec.to_builtins(finding)
    if not Journal(writer.database).dismissed(finding.id):
        review_queue.put(
            writer.database, [msgspec.convert(redact(body, secrets_in([body])), Finding)], run=CHECK
        )
    where = {"namespace": place["namespace"], "memory": rows[0]["id"]}
    auditing.log(writer.connection, writer.actor, action, **where, refused=True, finding=finding.id)
    return finding.id
