"""A database's figures, turned into plain advice."""

from collections.abc import Iterator

from memtend.model.upkeep import DEAD_SHARE_LIMIT, Health, Hint
from memtend.text.display import counted

_FEW_DEAD = 50  # autovacuum's own threshold
_FEW_FREE_BYTES = 1 << 20
_FEW_ROWS = 100  # a smaller table is quicker to scan than its index
_FEW_READS = 1_000
_READS_PER_FETCH = 10
_LOW_RECALL = 0.9
_RECALL_DROP = 0.05
_NAMED = 6

VACUUM = "Run `memtend db vacuum`."
REINDEX = "Run `memtend db reindex`."


def of_figures(health: Health, *, own: bool) -> Iterator[Hint]:
    """In its `own` store, the indexes are memtend's to choose, so only their state earns a hint."""
    for table in health.tables:
        if (table.dead or 0) >= _FEW_DEAD and (share := table.dead_share or 0) > DEAD_SHARE_LIMIT:
            yield Hint("dead", f"{share:.0%} of the rows in {table.name} are dead.", VACUUM)
    counts_pages = all(table.dead is None for table in health.tables)
    if (
        counts_pages
        and health.dead_share > DEAD_SHARE_LIMIT
        and health.bytes * health.dead_share > _FEW_FREE_BYTES
    ):
        yield Hint("dead", f"{health.dead_share:.0%} of the file is free pages.", VACUUM)
    yield from _of_indexes(health, own)
    for measured in health.recall:
        fell = measured.previous is not None and measured.previous - measured.recall >= _RECALL_DROP
        if fell or measured.recall < _LOW_RECALL:
            was = f", down from {measured.previous:.0%}" if fell else ""
            more = "" if own else f" If it stays low, raise {measured.settings.partition('=')[0]}."
            message = f"{measured.index} finds {measured.recall:.0%} of what an exact search finds{was}."
            yield Hint("recall", message, REINDEX + more)


def _of_indexes(health: Health, own: bool) -> Iterator[Hint]:
    rows = {table.name: table.live for table in health.tables}
    unused = []
    for index in health.indexes:
        read, fetched = index.tuples_read or 0, index.tuples_fetched or 0
        if not index.valid:
            yield Hint(
                "invalid", f"The index {index.name} was left half built, and serves no search.", REINDEX
            )
        elif index.scans == 0 and not index.unique and rows.get(index.table, 0) >= _FEW_ROWS:
            unused.append(index.name)
        # Bitmap and index-only scans fetch nothing by nature, so an index with no fetch at all says nothing.
        elif not own and fetched and read > max(_FEW_READS, fetched * _READS_PER_FETCH):
            message = f"The index {index.name} has read {read:,} entries to fetch {fetched:,} rows."
            yield Hint(
                "reads", message, f"Many of its entries may be dead, or its scans are bitmap scans. {VACUUM}"
            )
    if unused:
        named = ", ".join(unused[:_NAMED]) + (", …" if len(unused) > _NAMED else "")
        remedy = (
            "This is usual in a young store, and where long-lived processes search their own copy."
            if own
            else "Check that queries order by the index's own operator. If none needs it, drop it."
        )
        yield Hint("unused", f"{counted(len(unused), 'index')} never scanned: {named}.", remedy)
