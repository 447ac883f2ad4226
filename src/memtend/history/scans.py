"""What each source held, and how many findings it had, day by day."""

from collections import Counter
from datetime import date

import msgspec
from sqlalchemy import Connection, select

from memtend.model.finding import SEVERITIES
from memtend.model.source import Address
from memtend.model.tasks import FindingsOnDay, ScanSummary
from memtend.store.database import Database
from memtend.store.schema.tasks import scans, task_sources


def save(database: Database, scan: ScanSummary) -> None:
    counted = {"at": scan.at, "memories": scan.memories, "figures": scan.figures}
    insert = database.insert(scans).values(source=scan.source, day=scan.at.date().isoformat(), **counted)
    with database.transaction() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["source", "day"], set_=counted))


def save_address(database: Database, address: Address) -> None:
    insert = database.insert(task_sources).values(source=address.key, address=address)
    with database.transaction() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["source"], set_={"address": address}))


def address(connection: Connection, source: str) -> Address | None:
    stored = connection.scalar(select(task_sources.c.address).filter_by(source=source))
    return None if stored is None else msgspec.convert(stored, Address)


def latest(connection: Connection, source: str) -> ScanSummary | None:
    query = select(scans).filter_by(source=source).order_by(scans.c.day.desc()).limit(1)
    row = connection.execute(query).first()
    return ScanSummary(source=source, at=row.at, memories=row.memories, figures=row.figures) if row else None


def findings_by_day(connection: Connection, since: date) -> list[FindingsOnDay]:
    """A source that was not scanned on a day counts as it was when it last was."""
    query = select(scans).where(scans.c.day >= since.isoformat()).order_by(scans.c.day)
    known: dict[str, Counter[str]] = {}
    days: dict[str, FindingsOnDay] = {}
    for row in connection.execute(query):
        known[row.source] = Counter(row.figures.get("findings", {}))
        total = sum(known.values(), Counter[str]())
        days[row.day] = FindingsOnDay(date.fromisoformat(row.day), *(total[s] for s in SEVERITIES))
    return list(days.values())
