"""The stored findings: what the last scans found, and what agents proposed."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, case, delete, exists, func, or_, select

from memtend.model.chunking import chunks
from memtend.model.finding import SEVERITIES, Finding
from memtend.model.records import Page
from memtend.model.tasks import FindingCount
from memtend.store.database import Database
from memtend.store.paging import page_of
from memtend.store.schema.journal import findings, quiet

Condition = ColumnElement[bool]

_decode = msgspec.json.Decoder(Finding).decode
_SHOWN = ~exists().where(quiet.c.finding == findings.c.id, quiet.c.reason == "dismissed")
_WORST_FIRST = case({severity: rank for rank, severity in enumerate(SEVERITIES)}, value=findings.c.severity)


class _Ref(msgspec.Struct):
    ref: str


class _Subjects(msgspec.Struct):
    memories: list[_Ref]


def put(database: Database, found: Iterable[Finding], *, run: str | None = None, owned: bool = True) -> None:
    """Store masked findings. With `run` they are proposals, which no later scan sweeps away.

    `owned` says that their owners are memtend's users, as they are in a memtend store.
    """
    now = datetime.now(UTC)
    rows = {
        finding.id: {
            "id": finding.id,
            "source": finding.source,
            "owner": finding.owner if owned else "",
            "namespace": finding.namespace,
            "check_name": finding.check,
            "severity": finding.severity,
            "safety": finding.fix and finding.fix.safety,
            "body": msgspec.json.encode(finding).decode(),
            "run": run,
            "found_at": now,
        }
        for finding in found
    }
    if rows:
        insert = database.insert(findings)
        upsert = insert.on_conflict_do_update(index_elements=["id"], set_=dict(insert.excluded.items()))
        with database.transaction() as connection:
            connection.execute(upsert, [rows[id] for id in sorted(rows)])


def sweep(connection: Connection, *conditions: Condition, before: datetime) -> None:
    """Remove the findings that a scan begun at `before` did not find again."""
    connection.execute(
        delete(findings).where(*conditions, findings.c.run.is_(None), findings.c.found_at < before)
    )


def matching(
    *,
    check: Sequence[str] = (),
    namespace: str | None = None,
    **equal: str | None,
) -> list[Condition]:
    """`equal` may name a source, owner, severity, safety or run."""
    conditions = [findings.c[name] == value for name, value in equal.items() if value is not None]
    if check:
        conditions.append(findings.c.check_name.in_(check))
    if namespace is not None:
        head = func.substr(findings.c.namespace, 1, len(namespace) + 1)
        conditions.append(
            or_(findings.c.namespace == namespace, head.in_((f"{namespace}.", f"{namespace}/")))
        )
    return conditions


def at(source: str, owner: str, namespace: str) -> list[Condition]:
    """The index needs an owner. That of a source without users is stored as none."""
    return [findings.c.source == source, findings.c.owner.in_((owner, "")), findings.c.namespace == namespace]


def page(
    connection: Connection, *conditions: Condition, limit: int, offset: int
) -> Page[tuple[Finding, str]]:
    """The worst first, each with the user who owns it."""
    query = select(findings.c.id).where(_SHOWN, *conditions)
    query = query.order_by(_WORST_FIRST, findings.c.check_name, findings.c.id)
    ids = page_of(connection, query, limit, offset, lambda row: str(row["id"]))
    found = get(connection, ids.items)
    return Page([found[id] for id in ids.items], ids.total, offset, limit)


def ids(connection: Connection, *conditions: Condition) -> list[str]:
    query = select(findings.c.id).where(_SHOWN, *conditions)
    return list(connection.scalars(query.order_by(_WORST_FIRST, findings.c.id)))


def get(
    connection: Connection, wanted: Sequence[str], *conditions: Condition, dismissed: bool = False
) -> dict[str, tuple[Finding, str]]:
    query = select(findings.c.id, findings.c.body, findings.c.owner).where(
        ~_SHOWN if dismissed else _SHOWN, *conditions
    )
    parts = (connection.execute(query.where(findings.c.id.in_(part))) for part in chunks(wanted))
    return {id: (_decode(body), owner) for part in parts for id, body, owner in part}


def counts(connection: Connection, *conditions: Condition) -> list[FindingCount]:
    groups = (findings.c.check_name, findings.c.severity)
    safe = func.count(case((findings.c.safety == "safe", 1)))
    query = select(*groups, func.count(), safe).where(_SHOWN, *conditions).group_by(*groups)
    found = [FindingCount(*row) for row in connection.execute(query)]
    ranks: Sequence[Any] = SEVERITIES
    return sorted(found, key=lambda count: (ranks.index(count.severity), count.check))


def remove(connection: Connection, unwanted: Sequence[str]) -> None:
    for part in chunks(unwanted):
        connection.execute(delete(findings).where(findings.c.id.in_(part)))


def about(connection: Connection, refs: Collection[str], *conditions: Condition) -> list[str]:
    """The ids of the findings that quote any of these memories."""
    decode, wanted = msgspec.json.Decoder(_Subjects).decode, set(refs)
    rows = connection.execute(select(findings.c.id, findings.c.body).where(*conditions)) if wanted else ()
    return [id for id, body in rows if any(memory.ref in wanted for memory in decode(body).memories)]
