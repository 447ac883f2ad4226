"""Destroying memories: choosing them, and deleting them with every copy in the database."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, Table, func, select

from memtend.history import erasure
from memtend.model.access import SHARED
from memtend.model.memory import Memory
from memtend.model.upkeep import PurgeKind
from memtend.store import forgetting
from memtend.store.conditions import within
from memtend.store.migrations import whole_schema
from memtend.store.rows import Row, among, duplicate_key, read_by, read_where, record_of
from memtend.store.schema.memories import answers, memories, sessions
from memtend.store.writer import Writer
from memtend.text import copies

# What outlasts a user's purge. None of it holds text.
_LASTING = ("audit", "tombstones", "revisions", "runs")


@dataclass(frozen=True, kw_only=True)
class PurgeRequest:
    kind: PurgeKind
    as_of: datetime  # what was written, or expired, later is spared
    ids: Sequence[str] = ()
    user: str | None = None
    namespaces: Sequence[str] = ()


@dataclass
class PurgeSelection:
    rows: list[Row]
    survivors: dict[str, str] = field(default_factory=dict)  # of duplicates, by id

    @property
    def ids(self) -> list[str]:
        return [row["id"] for row in self.rows]

    @property
    def owners(self) -> dict[str, int]:
        return dict(Counter(row["owner"] for row in self.rows))


def choose(connection: Connection, choice: PurgeRequest) -> PurgeSelection:
    if choice.kind == "memories":
        return PurgeSelection(read_by(connection, "id", choice.ids))
    if choice.kind == "user":
        return PurgeSelection(read_where(connection, memories.c.owner == choice.user))
    scope = [within(memories.c.namespace, choice.namespaces), memories.c.updated_at <= choice.as_of]
    if choice.user:
        scope.append(memories.c.owner == choice.user)
    if choice.kind == "expired":
        return PurgeSelection(read_where(connection, *scope, memories.c.expires_at <= choice.as_of))
    key = (memories.c.content, memories.c.owner, memories.c.namespace)
    repeated = (
        select(memories.c.content).where(*scope).group_by(*key).having(func.count() > 1).correlate(None)
    )
    twins = defaultdict(list)
    for row in read_where(connection, *scope, memories.c.content.in_(repeated)):
        twins[duplicate_key(row)].append(row)
    chosen = PurgeSelection([])
    for rows in twins.values():
        by_id = {row["id"]: row for row in rows}
        ranked = sorted(
            map(record_of, rows), key=lambda m: (m.is_live(choice.as_of), copies.rank(m), m.id), reverse=True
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


def count_derived(connection: Connection, chosen: PurgeSelection) -> int:
    ids = set(chosen.ids)
    seen, level = set(ids), set() if chosen.survivors else ids
    while level := {memory for memory, _, _ in forgetting.links(connection, "origin", level)} - seen:
        seen |= level
    return sum(not row["deleted_at"] for row in read_by(connection, "id", seen - ids))


def destroy(writer: Writer, choice: PurgeRequest) -> tuple[PurgeSelection, int]:
    """Give what was destroyed, and how many memories that hid. The caller clears free pages and caches."""
    connection, database = writer.connection, writer.database
    chosen = choose(connection, choice)
    if database.dialect == "postgresql":  # other writers are kept out only from here on
        claimed = {*chosen.owners, *filter(None, [choice.user])}
        for owner in sorted(claimed):
            writer.lock_owner(owner)
        chosen = choose(connection, choice)
    hidden = []
    if choice.kind == "duplicates":
        forgetting.purge_copies(writer, chosen.rows, chosen.survivors)
    else:
        mark = memories.update().where(among(memories.c.id)).values(deleted_at=writer.now)
        connection.execute(mark, {"values": chosen.ids})  # at once, which spares a statement for each
        hidden = forgetting.purge(writer, [row | {"deleted_at": writer.now} for row in chosen.rows])
    erasure.forget_edits(connection, database.location, chosen.ids)
    erasure.after_purge(database, database.location, choice.kind, chosen.rows)
    if choice.kind == "user":
        for table in _of_users():
            connection.execute(table.delete().where(table.c.owner == choice.user))
    _clear_answers(connection, chosen)
    return chosen, len(hidden)


def still_holding(connection: Connection, rows: Sequence[Row], readers: Collection[str]) -> list[str]:
    """Name the caller's other memories and sessions that have a purged text word for word."""
    twins = read_by(connection, "content", {row["content"] for row in rows})
    named = [
        f"the memory {twin['id']}, which has the same text" for twin in twins if twin["owner"] in readers
    ]
    texts = {row["text"].strip() for row in rows}
    for session in connection.execute(select(sessions).where(sessions.c.owner.in_(readers))):
        if any(text in f"{session.title}\n{session.summary}" for text in texts):
            named.append(f"the summary of session {session.id}")
    return named


def _of_users() -> list[Table]:
    return [t for name, t in whole_schema().tables.items() if "owner" in t.c and name not in _LASTING]


def _clear_answers(connection: Connection, chosen: PurgeSelection) -> None:
    """An answer lists a copy's survivor in its place."""
    ids, query = set(chosen.ids), select(answers.c.id, answers.c.used, answers.c.stored)
    if SHARED not in chosen.owners:
        query = query.where(among(answers.c.owner))
    for id, *lists in connection.execute(query, {"values": list(chosen.owners)}).all():
        if any(not ids.isdisjoint(listed) for listed in lists):
            moved = (dict.fromkeys(chosen.survivors.get(one, one) for one in listed) for listed in lists)
            used, stored = ([one for one in listed if one not in ids] for listed in moved)
            connection.execute(answers.update().filter_by(id=id), {"used": used, "stored": stored})
