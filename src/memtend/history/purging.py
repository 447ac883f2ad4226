"""Destroying memories: choosing them, and deleting them with every copy in the database."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import Connection, Table, func, select

from memtend.history import erasure, review_queue
from memtend.history.journals import Journals
from memtend.model.access import SHARED, Actor
from memtend.model.chunking import chunks
from memtend.model.memory import Memory
from memtend.model.settings import Settings
from memtend.model.upkeep import Purged, PurgeKind
from memtend.store import forgetting
from memtend.store.conditions import within
from memtend.store.database import BusyError, Database
from memtend.store.migrations import whole_schema
from memtend.store.rows import Row, among, duplicate_key, read_by, read_where, record_of
from memtend.store.schema.journal import edits, findings
from memtend.store.schema.memories import answers, memories, sessions
from memtend.store.upkeep import log
from memtend.store.upkeep.journal_units import units_of
from memtend.store.writer import Writer, writing
from memtend.text import copies

# The tables that keep their rows after a user's purge. None of it holds text.
_KEPT = ("audit", "tombstones", "revisions", "runs")
_LOCK = "purge"  # held until the purge has cleared up after itself


@dataclass(frozen=True, kw_only=True)
class PurgeRequest:
    kind: PurgeKind
    as_of: datetime  # what was written, or expired, later is spared
    ids: Sequence[str] = ()
    user: str | None = None
    namespaces: Sequence[str] = ()


@dataclass
class PurgeTargets:
    rows: list[Row]
    survivors: dict[str, str] = field(default_factory=dict)  # of duplicates, by id

    @property
    def ids(self) -> list[str]:
        return [row["id"] for row in self.rows]

    @property
    def owners(self) -> dict[str, int]:
        return dict(Counter(row["owner"] for row in self.rows))


def choose(connection: Connection, request: PurgeRequest) -> PurgeTargets:
    if request.kind == "memories":
        return PurgeTargets(read_by(connection, "id", request.ids))
    if request.kind == "user":
        return PurgeTargets(read_where(connection, memories.c.owner == request.user))
    scope = [within(memories.c.namespace, request.namespaces), memories.c.updated_at <= request.as_of]
    if request.user:
        scope.append(memories.c.owner == request.user)
    if request.kind == "expired":
        return PurgeTargets(read_where(connection, *scope, memories.c.expires_at <= request.as_of))
    key = (memories.c.content, memories.c.owner, memories.c.namespace)
    repeated = (
        select(memories.c.content).where(*scope).group_by(*key).having(func.count() > 1).correlate(None)
    )
    copies_by_key = defaultdict(list)
    for row in read_where(connection, *scope, memories.c.content.in_(repeated)):
        copies_by_key[duplicate_key(row)].append(row)
    chosen = PurgeTargets([])
    for rows in copies_by_key.values():
        by_id = {row["id"]: row for row in rows}
        ranked = sorted(
            map(record_of, rows), key=lambda m: (m.is_live(request.as_of), copies.rank(m), m.id), reverse=True
        )
        for survivor, others in copies.survivors(ranked, _unproved):
            chosen.rows += [by_id[copy.id] for copy in others]
            chosen.survivors.update((copy.id, survivor.id) for copy in others)
    return chosen


def _unproved(kept: Memory, dropped: Memory) -> str:
    """A copy that has been retired in favour of the survivor needs no second proof."""
    if kept.retired and not dropped.retired:
        return "only the copy is in use"
    return (copies.needs_review if dropped.successor == kept.id else copies.unproved)(kept, dropped)


def has_rows_of(connection: Connection, user: str) -> bool:
    return any(
        connection.execute(select(t.c.owner).filter_by(owner=user).limit(1)).first() for t in _of_users()
    )


def derived_rows(connection: Connection, chosen: PurgeTargets) -> list[Row]:
    ids = set(chosen.ids)
    seen, level = set(ids), set() if chosen.survivors else ids
    while level := {memory for memory, _, _ in forgetting.links(connection, "origin", level)} - seen:
        seen |= level
    return [row for row in read_by(connection, "id", seen - ids) if not row["deleted_at"]]


def purge(
    database: Database, actor: Actor, settings: Settings, request: PurgeRequest, chosen: PurgeTargets
) -> Purged:
    """Destroy what `choose` gave, and any that the request has come to cover since."""
    # First, since after a kill the ids would be gone. Tasks on any source keep their history there.
    with Journals(settings) as journals:
        other = journals.configured and journals.configured.database
        if other and other.location != database.location and _clear_history(other, database, request, chosen):
            other.scrub()
    with database.lock(_LOCK):
        with writing(database, actor, all_rows=True) as writer:
            chosen, hidden = _destroy(writer, request)
            log.record(database, actor, "purge", writer.now, kind=request.kind, count=len(chosen.rows))
        copies = finish(database, settings)
    if request.kind != "duplicates":  # their text lives on by design
        copies += _remaining_copies(database, actor, request, chosen.rows)
    return Purged(count=len(chosen.rows), hidden=hidden, unreachable=copies)


def finish(database: Database, settings: Settings) -> list[str]:
    """Clear free pages and caches of the last purge, unless that is done. Name what is out of reach."""
    started = datetime.now(UTC)
    if not _awaits_scrub(database):
        return []
    erasure.after_purge(settings)
    copies = database.scrub()
    log.record(database, None, log.SCRUB, started)
    return copies


def finish_killed(database: Database, settings: Settings) -> None:
    if _awaits_scrub(database):
        with suppress(BusyError), database.lock(_LOCK, wait=False):
            finish(database, settings)


def _awaits_scrub(database: Database) -> bool:
    with database.reading() as connection:
        return log.awaits_scrub(log.latest(connection))


def _destroy(writer: Writer, request: PurgeRequest) -> tuple[PurgeTargets, int]:
    """Give what was destroyed, and how many memories that hid."""
    connection, database = writer.connection, writer.database
    chosen = choose(connection, request)
    if database.dialect == "postgresql":  # other writers are kept out only from here on
        claimed = {*chosen.owners, *filter(None, [request.user])}
        for owner in sorted(claimed):
            writer.lock_owner(owner)
        chosen = choose(connection, request)
    hidden = []
    if request.kind == "duplicates":
        forgetting.purge_copies(writer, chosen.rows, chosen.survivors)
    else:
        mark = memories.update().where(among(memories.c.id)).values(deleted_at=writer.now)
        connection.execute(mark, {"values": chosen.ids})  # at once, which spares a statement for each
        hidden = forgetting.purge(writer, [row | {"deleted_at": writer.now} for row in chosen.rows])
    # Fixes to these memories can no longer be undone. The concatenation makes SQLite use the index of units.
    journalled = edits.delete().where(edits.c.source.concat("") == database.location, among(edits.c.unit))
    for part in chunks(unit for id in chosen.ids for unit in units_of(id)):
        connection.execute(journalled, {"values": part})
    _clear_history(database, database, request, chosen)
    if request.kind == "user":
        for table in _of_users():
            connection.execute(table.delete().where(table.c.owner == request.user))
    _clear_answers(connection, chosen)
    return chosen, len(hidden)


def _clear_history(history: Database, store: Database, request: PurgeRequest, chosen: PurgeTargets) -> int:
    """Clear findings and task history of the store's purged memories. Give how many rows changed."""
    if request.kind == "duplicates":  # their text lives on, and only the findings about them are out of date
        with history.transaction() as connection:
            return review_queue.remove_about(connection, chosen.ids, findings.c.source == store.location)
    if request.kind == "expired":
        return erasure.purge_quotes(history, store.location, chosen.rows)
    return erasure.purge(history, store.location, refs=set(chosen.ids))


def _remaining_copies(
    database: Database, actor: Actor, request: PurgeRequest, rows: Sequence[Row]
) -> list[str]:
    """Name the files, and the caller's other memories and sessions, that have a purged text."""
    ids, keys = {row["id"] for row in rows}, set(map(duplicate_key, rows))

    def holds(table: str, row: Row) -> bool:
        if request.kind == "user":
            return table in ("memories", "sessions") and row["owner"] == request.user
        return table == "memories" and (row["id"] in ids or duplicate_key(row) in keys)

    named = erasure.files_holding(database, holds)
    if request.kind == "memories":
        texts = {row["text"].strip() for row in rows}
        with database.reading() as connection:
            for copy in read_by(connection, "content", {row["content"] for row in rows}):
                if copy["owner"] in actor.reads:
                    named.append(f"the memory {copy['id']}, which has the same text")
            for session in connection.execute(select(sessions).where(sessions.c.owner.in_(actor.reads))):
                if any(text in f"{session.title}\n{session.summary}" for text in texts):
                    named.append(f"the summary of session {session.id}")
    return named


def _of_users() -> list[Table]:
    return [t for name, t in whole_schema().tables.items() if "owner" in t.c and name not in _KEPT]


def _clear_answers(connection: Connection, chosen: PurgeTargets) -> None:
    """An answer lists a copy's survivor in its place."""
    ids, query = set(chosen.ids), select(answers.c.id, answers.c.used, answers.c.stored)
    if SHARED not in chosen.owners:
        query = query.where(among(answers.c.owner))
    for id, *lists in connection.execute(query, {"values": list(chosen.owners)}).all():
        if any(not ids.isdisjoint(listed) for listed in lists):
            moved = (dict.fromkeys(chosen.survivors.get(one, one) for one in listed) for listed in lists)
            used, stored = ([one for one in listed if one not in ids] for listed in moved)
            connection.execute(answers.update().filter_by(id=id), {"used": used, "stored": stored})
