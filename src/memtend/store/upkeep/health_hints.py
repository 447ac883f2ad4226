"""A database's figures, turned into plain advice."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from memtend.model.upkeep import DEAD_SHARE_LIMIT, Health, Hint, UpkeepRecord
from memtend.store import vector_index
from memtend.store.schema.memories import memories
from memtend.store.schema.search import embedding_jobs, models, namespaces, vectors
from memtend.store.upkeep import jobs, log
from memtend.text.display import counted

_FEW_FREE_BYTES = 1 << 20
_FEW_ROWS = 100  # a smaller table is quicker to scan than its index
_FEW_READS = 1_000
_READS_PER_FETCH = 10
_LOW_RECALL = 0.9
_RECALL_DROP = 0.05
_NAMED = 6
_OLD_BACKUP = timedelta(days=30)

# A remedy, with its action.
REEMBED = ("Run `memtend reembed`.", "reembed")
_VACUUM, _REINDEX, _BACKUP = ((f"Run `memtend db {name}`.", name) for name in ("vacuum", "reindex", "backup"))


def of_figures(health: Health, *, own: bool) -> Iterator[Hint]:
    """In its `own` store, the indexes are memtend's to choose, so only their state earns a hint."""
    for table in health.tables:
        if table.needs_vacuum:
            yield Hint("dead", f"{table.dead_share:.0%} of the rows in {table.name} are dead.", *_VACUUM)
    counts_pages = all(table.dead is None for table in health.tables)
    if (
        counts_pages
        and health.dead_share > DEAD_SHARE_LIMIT
        and health.bytes * health.dead_share > _FEW_FREE_BYTES
    ):
        yield Hint("dead", f"{health.dead_share:.0%} of the file is free pages.", *_VACUUM)
    yield from _of_indexes(health, own)
    for measured in health.recall:
        fell = measured.previous is not None and measured.previous - measured.recall >= _RECALL_DROP
        if fell or measured.recall < _LOW_RECALL:
            was = f", down from {measured.previous:.0%}" if fell else ""
            more = "" if own else f" If it stays low, raise {measured.settings.partition('=')[0]}."
            message = f"{measured.index} finds {measured.recall:.0%} of what an exact search finds{was}."
            yield Hint("recall", message, _REINDEX[0] + more, "reindex")


def _of_indexes(health: Health, own: bool) -> Iterator[Hint]:
    rows = {table.name: table.live for table in health.tables}
    unused = []
    for index in health.indexes:
        read, fetched = index.tuples_read or 0, index.tuples_fetched or 0
        if not index.valid:
            yield Hint(
                "invalid", f"The index {index.name} was left half built, and serves no search.", *_REINDEX
            )
        elif index.scans == 0 and not index.unique and rows.get(index.table, 0) >= _FEW_ROWS:
            unused.append(index.name)
        # Bitmap and index-only scans fetch nothing by nature, so an index with no fetch at all says nothing.
        elif not own and fetched and read > max(_FEW_READS, fetched * _READS_PER_FETCH):
            message = f"The index {index.name} has read {read:,} entries to fetch {fetched:,} rows."
            yield Hint(
                "reads",
                message,
                f"Many of its entries may be dead, or its scans are bitmap scans. {_VACUUM[0]}",
            )
    if unused:
        named = ", ".join(unused[:_NAMED]) + (" and others" if len(unused) > _NAMED else "")
        remedy = (
            "This is usual in a young store, and where long-lived processes search their own copy."
            if own
            else "Check that queries order by the index's own operator. If none needs it, drop it."
        )
        yield Hint("unused", f"{counted(len(unused), 'index')} never scanned: {named}.", remedy)


def of_vectors(connection: Connection) -> Iterator[Hint]:
    lacking = select(func.count()).select_from(memories).join(namespaces, jobs.OF_NAMESPACE)
    if count := connection.scalar(lacking.where(jobs.lacks(namespaces.c.model))):
        yield Hint(
            "unembedded", f"Only keywords find {counted(count, 'memory')}, for want of a vector.", *REEMBED
        )
    if count := connection.scalar(select(func.count()).where(namespaces.c.pending_model.is_not(None))):
        yield Hint(
            "moving", f"The move to another model is unfinished in {counted(count, 'namespace')}.", *REEMBED
        )
    if errors := connection.scalars(
        select(embedding_jobs.c.error).where(embedding_jobs.c.state == "failed")
    ).all():
        yield Hint(
            "failed", f"{counted(len(errors), 'embedding job')} failed. {errors[0] or ''}".strip(), *REEMBED
        )
    if connection.dialect.name != "postgresql":
        return
    if (count := connection.scalar(select(func.count()).where(~vectors.c.indexed)) or 0) >= vector_index.BULK:
        yield Hint("waiting", f"{count:,} vectors wait outside the index, which slows recall.", *_REINDEX)
    used = select(models).where(
        models.c.name.in_(select(namespaces.c.model)), models.c.width <= vector_index.MAX_WIDTH
    )
    for model, _ in connection.execute(used).all():
        if not vector_index.exists(connection, model):
            yield Hint("unindexed", f"The vectors of {model} have no index.", *_REINDEX)


def of_history(last: Mapping[str, UpkeepRecord], active: int, now: datetime) -> Iterator[Hint]:
    if log.awaits_scrub(last):
        yield Hint("unscrubbed", "A purge was interrupted, so its text may linger in free pages.", *_VACUUM)
    if active and ("backup" not in last or now - last["backup"].finished_at > _OLD_BACKUP):
        age = f"in {(now - last['backup'].finished_at).days} days" if "backup" in last else "yet"
        yield Hint("backup", f"No backup has been taken {age}.", *_BACKUP)
