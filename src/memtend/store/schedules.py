"""The stored schedules."""

from datetime import datetime

from msgspec.structs import asdict
from sqlalchemy import Connection, select, update

from memtend.model.tasks import Schedule
from memtend.store.database import Database
from memtend.store.schema.tasks import schedules
from memtend.store.task_history import value_of


def stored(connection: Connection) -> dict[str, Schedule]:
    rows = connection.execute(select(schedules).order_by(schedules.c.task)).mappings()
    return {row["task"]: value_of(row, Schedule) for row in rows}


def save(database: Database, schedule: Schedule) -> None:
    fields = asdict(schedule) | {"order": schedule.request}
    row = {column.name: fields[column.name] for column in schedules.columns}
    with database.transaction() as connection:
        connection.execute(
            database.insert(schedules).values(row).on_conflict_do_update(index_elements=["task"], set_=row)
        )


def claim_tick(connection: Connection, schedule: Schedule, next_at: datetime) -> bool:
    """Move a schedule on. Of several workers that saw the same tick, only one succeeds."""
    due = update(schedules).filter_by(task=schedule.task, enabled=True, next_at=schedule.next_at)
    return connection.execute(due.values(next_at=next_at)).rowcount == 1


def note_run(connection: Connection, task: str, run: str) -> None:
    connection.execute(update(schedules).filter_by(task=task).values(last_run=run))
