"""Printing a database's health."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from memtend.cli.terminal import say
from memtend.model.upkeep import Health
from memtend.text.display import counted, local_time, size, visible

Columns = Mapping[str, Callable[[Any], Any]]

_TABLES: Columns = {
    "table": lambda t: t.name,
    "size": lambda t: t.bytes and size(t.bytes),
    "indexes": lambda t: t.index_bytes and size(t.index_bytes),
    "rows": lambda t: t.live,
    "dead": lambda t: t.dead,
    "scans": lambda t: t.sequential_scans,
    "by index": lambda t: t.index_scans,
    "read": lambda t: t.tuples_read,
    "fetched": lambda t: t.tuples_fetched,
    "ins/upd/del": lambda t: None if t.inserts is None else f"{t.inserts}/{t.updates}/{t.deletes}",
    "vacuumed": lambda t: _latest(t.last_vacuum, t.last_autovacuum),
    "analysed": lambda t: _latest(t.last_analyze, t.last_autoanalyze),
}
_INDEXES: Columns = {
    "index": lambda i: i.name,
    "kind": lambda i: f"{i.method} {i.settings}".strip(),
    "size": lambda i: i.bytes and size(i.bytes),
    "scans": lambda i: i.scans,
    "read": lambda i: i.tuples_read,
    "fetched": lambda i: i.tuples_fetched,
}


def print_health(health: Health) -> None:
    say(f"{health.location}: {health.engine}, {size(health.bytes)}, {health.dead_share:.0%} dead", bold=True)
    if health.active is not None:
        say(
            f"{counted(health.active, 'active memory')};"
            f" {counted(health.refusals or 0, 'refusal')} in 24 hours"
        )
        when = (_latest(time) or "never" for time in (health.last_maintenance, health.last_backup))
        say("Last maintenance: {}. Last backup: {}.".format(*when))
    tables = [table for table in health.tables if table.live or table.dead or health.active is None]
    _table(_TABLES, tables)
    _table(_INDEXES, [index for index in health.indexes if index.table in {table.name for table in tables}])
    say()
    for measured in health.recall:
        say(
            f"Recall of {measured.index}: {measured.recall:.1%} over"
            f" {measured.queries} queries ({measured.settings})"
        )
    for reason in health.unchecked:
        say(reason, "yellow")
    for hint in health.hints:
        say(f"{hint.message} {hint.remedy}", "yellow")
    if not health.hints:
        say("Nothing that was checked needs attention.", "green")


def _latest(*times: datetime | None) -> str | None:
    latest = max(filter(None, times), default=None)
    return local_time(latest) if latest else None


def _table(columns: Columns, items: Sequence[Any]) -> None:
    """A column that the database has no figures for is left out."""
    values = {title: [read(item) for item in items] for title, read in columns.items()}
    shown = [
        [title, *map(_cell, cells)] for title, cells in values.items() if any(c is not None for c in cells)
    ]
    widths = [max(map(len, column)) for column in shown]
    for number, (name, *rest) in enumerate(zip(*shown, strict=True)):
        line = "  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        say(line if number else f"\n{line}", dim=not number)


def _cell(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else visible(str(value or "-"))
