"""Searching memories, and the answers that recalls open."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, select

from memtend.model.records import Answer, Hits, Page, Record
from memtend.service.store import inputs, prompting
from memtend.service.store.browsing import require_namespace
from memtend.service.store.handle import StoreHandle
from memtend.store import answer_log, auditing, wordings
from memtend.store.conditions import included
from memtend.store.paging import check_limit, page_of
from memtend.store.recall.searching import HybridSearch
from memtend.store.rows import Row, read_by, record_of
from memtend.store.schema.memories import answers


def get(store: StoreHandle, id: str) -> Record:
    """Give a memory, whatever its state."""
    return record_of(store.find_memory("get", id))


def recall(
    store: StoreHandle,
    query: str,
    namespace: inputs.Names = None,
    limit: int = 10,
    *,
    vector: Sequence[float] | Any = None,
    in_session: str | None = None,
    min_score: float | None = None,
    must_exist: bool = False,
    **filters: Any,
) -> Hits:
    """Search by meaning and by keyword, and open an answer. The filters are those of `Filter`."""
    hits = search(
        store, query, namespace, limit, vector=vector, min_score=min_score, must_exist=must_exist, **filters
    )
    hits.answer = store.answer_writer.open(
        store.actor, hits, in_session and inputs.name(in_session, "session")
    )
    return hits


def search(
    store: StoreHandle,
    query: str,
    namespace: inputs.Names = None,
    limit: int = 10,
    *,
    vector: Any = None,
    min_score: float | None = None,
    must_exist: bool = False,
    **filters: Any,
) -> Hits:
    """Recall for someone who is only looking: it opens no answer and marks nothing as used.

    With `must_exist`, a namespace that was never written to is an error. `min_score` takes the place
    of the cut-off that keeps out unrelated memories.
    """
    check_limit(limit)
    wanted = inputs.filter_of({"namespace": namespace, **filters})
    if "quarantined" in included(wanted):
        store.require_person("recall")
    searching = HybridSearch(
        store.database,
        store.models,
        store.actor,
        inputs.text(query, "query"),
        vector,
        wanted,
        limit,
        inputs.score(min_score),
    )
    hits = searching.run(store.recall_indexes)
    if must_exist:
        proven = [f"{hit.namespace}." for hit in hits]
        require_namespace(
            store, [n for n in wanted.namespace if not any(p.startswith(f"{n}.") for p in proven)]
        )
    return hits


def context(store: StoreHandle, hits: str | Sequence[Record], *arguments: Any, **options: Any) -> str:
    """Render hits for a prompt. Given a query instead, recall first."""
    return prompting.render(recall(store, hits, *arguments, **options) if isinstance(hits, str) else hits)


def before_acting(
    store: StoreHandle,
    ids: Iterable[str],
    *,
    irreversible: bool = True,
    given_by_user: Iterable[str] = (),
    can_ask: bool = True,
) -> prompting.Caution:
    """Say whether an act that rests on these memories must wait for the user.

    With nobody to ask, it goes ahead, and the audit log records each memory and its date.
    """
    given = inputs.names(given_by_user, "given_by_user")
    relied = [get(store, id) for id in inputs.names(ids, "ids") if id not in given]
    caution = prompting.caution(relied if irreversible else [], can_ask=can_ask)
    if caution.decision == "act-and-record":
        with store.database.transaction(store.actor) as connection:
            for memory in caution.memories:
                where = {"namespace": memory.namespace, "memory": memory.id}
                auditing.log(connection, store.actor, "rely", **where, refused=False, dated=memory.stated_at)
    return caution


def answer(store: StoreHandle, id: str) -> Answer:
    store.answer_writer.flush()
    with store.database.reading(store.actor) as connection:
        row = answer_log.find(connection, store.actor.user, inputs.name(id, "answer"))
        return _with_memories(connection, [row])[0]


def list_answers(store: StoreHandle, *, limit: int = 50, offset: int = 0) -> Page[Answer]:
    store.answer_writer.flush(wait=False)
    with store.database.reading(store.actor) as connection:
        query = select(answers).filter_by(owner=store.actor.user).order_by(answers.c.id.desc())
        rows = page_of(connection, query, limit, offset, dict)
        return Page(_with_memories(connection, rows.items), rows.total, offset, limit)


def _with_memories(connection: Connection, rows: Sequence[Row]) -> list[Answer]:
    """Superseded and deleted memories drop off the lists."""
    listed = read_by(connection, "id", {id for row in rows for id in (*row["used"], *row["stored"])})
    shown = {m["id"]: m for m in listed if m["status"] != "superseded" and not m["deleted_at"]}
    current, earlier = {id: record_of(m) for id, m in shown.items()}, wordings.of(connection, shown)

    def given(row: Row) -> dict[str, str]:
        then = (
            wordings.as_worded(shown[id], earlier[id], row["created_at"]) for id in row["used"] if id in shown
        )
        return {m["id"]: m["text"] for m in then if m["text"] != shown[m["id"]]["text"]}

    return [
        Answer(
            **{name: row[name] for name in ("id", "agent", "session", "created_at")},
            used=[current[id] for id in row["used"] if id in current],
            stored=[current[id] for id in row["stored"] if id in current],
            given=given(row),
        )
        for row in rows
    ]
