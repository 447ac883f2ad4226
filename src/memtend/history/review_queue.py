"""The stored findings: what the last scans found, and what agents proposed.

A body begins with a head that holds the finding's version, and is read without the rest. The head is kept
for a while after the finding is removed, so that one which comes back changed is known to have changed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from msgspec.structs import asdict, replace
from sqlalchemy import (
    ColumnElement,
    Connection,
    Text,
    bindparam,
    case,
    delete,
    false,
    func,
    or_,
    select,
    update,
)

from memtend.model.chunking import chunks
from memtend.model.finding import SEVERITIES, VERSION_LENGTH, Finding, QueuedFinding
from memtend.model.records import Page
from memtend.model.snapshot import FINDING_ID_LENGTH
from memtend.model.tasks import FindingCount
from memtend.store.database import Database
from memtend.store.paging import page_of
from memtend.store.schema.journal import findings, quiet

Condition = ColumnElement[bool]

AGENT_REQUEST = "agent-request"

_IS_REQUEST = findings.c.check_name == AGENT_REQUEST
_REMOVED = findings.c.severity == ""
PRESENT = ~_REMOVED
_REMOVED_KEPT = timedelta(days=30)
_WORST_FIRST = case({severity: rank for rank, severity in enumerate(SEVERITIES)}, value=findings.c.severity)
# The column `safety` says "safe" only in rows from before findings had versions. A model may have
# judged those, so they count as likely.
_SAFE, _LIKELY = findings.c.safety == "proved", findings.c.safety.in_(("likely", "safe"))

_START = '{"version":"'
_VERSIONED = findings.c.body.startswith(_START)
_HEAD_LENGTH = len(f'{_START}{"0" * VERSION_LENGTH}","revised":false')
_HEAD = func.substr(findings.c.body, 1, _HEAD_LENGTH, type_=Text) + "}"
_HAS_BODY = func.length(findings.c.body) > _HEAD_LENGTH + 1
_HEAD_OR_BODY = case((_VERSIONED, _HEAD), else_=findings.c.body)
# It has no column, and follows the head. In a body that lacks it, this cuts out something that is no id.
_OTHER_ID = func.substr(findings.c.body, _HEAD_LENGTH + len(',"other_id":"') + 1, FINDING_ID_LENGTH)
_DISMISSED_IDS = select(quiet.c.finding).filter_by(reason="dismissed")
_DISMISSED = findings.c.id.in_(_DISMISSED_IDS) | _OTHER_ID.in_(_DISMISSED_IDS)


class _Head(msgspec.Struct):
    version: str
    revised: bool


class _Ref(msgspec.Struct):
    ref: str


class _Subjects(msgspec.Struct):
    memories: list[_Ref] = []


def put(
    database: Database,
    found: Iterable[Finding],
    *,
    run: str | None = None,
    owned: bool = True,
    can_archive: bool = True,
) -> None:
    """Store masked findings. With `run` they are proposals, which no later scan removes.

    `owned` says that their owners are memtend's users. Both defaults are those of a memtend store.
    """
    now, insert = datetime.now(UTC), database.insert(findings)
    upsert = insert.on_conflict_do_update(index_elements=["id"], set_=dict(insert.excluded.items()))
    by_id = {finding.id: finding for finding in found}
    with database.transaction() as connection:
        for part in chunks(sorted(by_id)):
            earlier = _heads(connection, findings.c.id.in_(part))
            rows = [
                {
                    "id": finding.id,
                    "source": finding.source,
                    "owner": finding.owner if owned else "",
                    "namespace": finding.namespace,
                    "check_name": finding.check,
                    "severity": finding.severity,
                    "safety": _safety(finding),
                    "body": _body(finding, earlier.get(finding.id), can_archive),
                    "run": run,
                    "found_at": now,
                }
                for finding in (by_id[id] for id in part)
            ]
            connection.execute(upsert, rows)


def put_back(database: Database, rows: Iterable[dict[str, Any]]) -> None:
    """Queue again the findings that a backup holds about the store itself."""
    by_run: dict[str | None, list[Finding]] = {}
    for row in rows:
        if row["source"] == database.location and row["severity"]:
            by_run.setdefault(row["run"], []).append(_decode(row["body"]))
    for run, found in by_run.items():
        put(database, found, run=run)


def _safety(finding: Finding) -> str | None:
    if fix := finding.fix:
        return "review" if fix.one_by_one else "proved" if fix.tier == "safe" else fix.tier
    return None


def _body(finding: Finding, earlier: _Head | None, can_archive: bool) -> str:
    version = finding.version
    revised = earlier is not None and (earlier.revised or earlier.version != version)
    rest = {name: getattr(finding, name) for name in ("other_id", *Finding.__struct_fields__)}
    # "true" is padded, so that every head has one length.
    head = f'{_START}{version}","revised":{str(revised).lower():5}'
    return f"{head},{msgspec.json.encode(rest | {'can_archive': can_archive}).decode()[1:]}"


def _decode(body: str) -> QueuedFinding:
    if body.startswith(_START):
        return msgspec.json.decode(body, type=QueuedFinding)
    old = msgspec.json.decode(body, type=Finding)
    if fix := old.fix:  # nor does it say whether a credential is only a guess
        fix = replace(fix, safety="review", likely=fix.safety == "safe", one_by_one=fix.destroys)
        old = replace(old, fix=fix)
    return QueuedFinding(**asdict(old), version=old.version)


def _heads(connection: Connection, *conditions: Condition) -> dict[str, _Head]:
    decode = msgspec.json.Decoder(_Head).decode
    query = select(findings.c.id, _HEAD_OR_BODY).where(*conditions).order_by(_WORST_FIRST, findings.c.id)
    return {
        id: decode(text) if text.startswith(_START) else _Head(_decode(text).version, False)
        for id, text in connection.execute(query)
    }


def remove_stale(connection: Connection, *conditions: Condition, before: datetime) -> None:
    """Remove the findings that a scan begun at `before` did not find again."""
    _remove(connection, *conditions, findings.c.run.is_(None), findings.c.found_at < before)
    connection.execute(delete(findings).where(_REMOVED, findings.c.found_at < before - _REMOVED_KEPT))


def matching(
    *,
    check: Sequence[str] = (),
    namespace: str | None = None,
    safety: str | None = None,
    likely: bool = False,
    tier: str | None = None,
    among: Sequence[str] | None = None,
    dismissed: bool | None = None,
    **equal: str | None,
) -> list[Condition]:
    """`equal` may name a source, owner, severity or run. As a `safety`, "review" takes in the likely fixes.

    Readers give `dismissed`. Without it, dismissed and removed findings match too, as erasing needs.
    """
    conditions = [findings.c[name] == value for name, value in equal.items() if value is not None]
    if safety is not None:
        conditions.append({"safe": _SAFE, "review": ~_SAFE}.get(safety, false()))
    if tier is not None:
        rest = findings.c.safety.is_(None) | ~(_SAFE | _LIKELY)
        conditions.append({"safe": _SAFE, "likely": _LIKELY, "review": rest}.get(tier, false()))
    if among is not None:  # written out, as there may be more than a statement has room for parameters
        conditions.append(findings.c.id.in_(bindparam(None, list(among), literal_execute=True)))
    if dismissed is not None:
        conditions += [~_REMOVED, _DISMISSED if dismissed else ~_DISMISSED]
    if likely:
        conditions.append(_LIKELY)
    if check:
        conditions.append(findings.c.check_name.in_(check))
    if namespace is not None:
        head = func.substr(findings.c.namespace, 1, len(namespace) + 1)
        conditions.append(
            or_(findings.c.namespace == namespace, head.in_((f"{namespace}.", f"{namespace}/")))
        )
    return conditions


def page(
    connection: Connection, *conditions: Condition, limit: int, offset: int
) -> Page[tuple[QueuedFinding, str]]:
    """The worst first, each with the user who owns it."""
    query = select(findings.c.id).where(*conditions)
    query = query.order_by(_WORST_FIRST, findings.c.check_name, findings.c.source, findings.c.id)
    ids = page_of(connection, query, limit, offset, lambda row: str(row["id"]))
    found = get(connection, ids.items)
    return Page([found[id] for id in ids.items], ids.total, offset, limit)


def versions(connection: Connection, *conditions: Condition) -> dict[str, str]:
    """By id, the worst first."""
    return {id: head.version for id, head in _heads(connection, *conditions).items()}


def get(
    connection: Connection, wanted: Sequence[str], *conditions: Condition
) -> dict[str, tuple[QueuedFinding, str]]:
    query = select(findings.c.id, findings.c.body, findings.c.owner).where(*conditions)
    parts = (connection.execute(query.where(findings.c.id.in_(part))) for part in chunks(wanted))
    return {id: (_decode(body), owner) for part in parts for id, body, owner in part}


def each(connection: Connection, *conditions: Condition) -> Iterator[tuple[QueuedFinding, str]]:
    rows = connection.execute(select(findings.c.body, findings.c.owner).where(*conditions))
    return ((_decode(body), owner) for body, owner in rows)


def starting_with(connection: Connection, prefix: str) -> list[QueuedFinding]:
    query = select(findings.c.body).where(~_REMOVED, findings.c.id.startswith(prefix, autoescape=True))
    return list(map(_decode, connection.scalars(query)))


def counts(connection: Connection, *conditions: Condition) -> list[FindingCount]:
    groups = (findings.c.check_name, findings.c.severity)
    tiers = (func.count(case((tier, 1))) for tier in (_SAFE, _LIKELY))
    query = select(*groups, func.count(), *tiers).where(*conditions).group_by(*groups)
    found = [FindingCount(*row) for row in connection.execute(query)]
    ranks: Sequence[Any] = SEVERITIES
    return sorted(found, key=lambda count: (ranks.index(count.severity), count.check))


def remove_fixed(database: Database, fixed: Sequence[Finding]) -> None:
    """Other findings on the changed memories go too. The next scan finds those that still hold."""
    changed: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
    for finding in fixed:
        changed[finding.source, finding.owner, finding.namespace].update(m.ref for m in finding.altered)
    with database.transaction() as connection:
        remove(connection, [finding.id for finding in fixed if finding.check != AGENT_REQUEST])
        # No scan would find a request again, so it is kept, hidden, for an undo to bring back.
        requests = [finding.id for finding in fixed if finding.check == AGENT_REQUEST]
        connection.execute(
            update(findings)
            .where(findings.c.id.in_(requests))
            .values(severity="", found_at=datetime.now(UTC))
        )
        for (source, owner, namespace), refs in changed.items():
            # The index needs an owner. That of a source without users is stored as none.
            here = (findings.c.owner.in_((owner, "")), findings.c.namespace == namespace)
            remove_about(connection, refs, findings.c.source == source, *here, PRESENT, ~_IS_REQUEST)


def reopen_requests(database: Database, undone: Sequence[str]) -> None:
    with database.transaction() as connection:
        for part in chunks(undone):
            kept = update(findings).where(_IS_REQUEST, _HAS_BODY, findings.c.id.in_(part))
            connection.execute(kept.values(severity="warning"))


def remove(connection: Connection, unwanted: Sequence[str]) -> None:
    for part in chunks(unwanted):
        _remove(connection, findings.c.id.in_(part))


def _remove(connection: Connection, *conditions: Condition) -> None:
    connection.execute(delete(findings).where(*conditions, ~_VERSIONED))
    removal = update(findings).values(body=_HEAD, severity="", found_at=datetime.now(UTC))
    connection.execute(removal.where(*conditions, _HAS_BODY))


def remove_about(connection: Connection, refs: Collection[str], *conditions: Condition) -> int:
    """Remove the findings that quote any of these memories, and give their number."""
    decode, wanted = msgspec.json.Decoder(_Subjects).decode, set(refs)
    rows = connection.execute(select(findings.c.id, findings.c.body).where(*conditions)) if wanted else ()
    found = [id for id, body in rows if any(memory.ref in wanted for memory in decode(body).memories)]
    remove(connection, found)
    return len(found)
