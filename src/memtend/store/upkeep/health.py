"""The health of memtend's own store, or of any PostgreSQL database."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from memtend.model.errors import ProviderError
from memtend.model.upkeep import Health, Hint, RecallMeasurement
from memtend.store import auditing
from memtend.store.conditions import live
from memtend.store.database import Database
from memtend.store.embedding import Models
from memtend.store.schema.search import embedding_jobs, namespaces
from memtend.store.schema.tasks import task_runs
from memtend.store.upkeep import health_hints, log, postgres_statistics, recall_measurement, sqlite_statistics
from memtend.store.upkeep.swapped_models import detect_swap

SCHEMA = "memtend"

_MAINTENANCE = ("vacuum", "reindex", "purge")
_AS_RECALL_SEARCHES = {"hnsw.ef_search": "110", "hnsw.iterative_scan": "relaxed_order"}


class _Measured(msgspec.Struct):
    recall: list[RecallMeasurement] = []
    swapped: list[str] = []
    unchecked: list[str] = []


def of_any(database: Database) -> Health:
    """It needs only SELECT, and writes nothing."""
    with database.reading() as connection:
        health = postgres_statistics.statistics(connection, database.location, "")
    measured = _partitioned(list(recall_measurement.of_indexes(database, "", {})))
    health = replace(health, recall=measured.recall, unchecked=measured.unchecked)
    return replace(health, hints=list(health_hints.of_figures(health, own=False)))


def of_store(database: Database, embedding: Models, *, measure: bool) -> Health:
    """Unless it is to `measure`, it gives the last measurement of recall and of the models."""
    now = datetime.now(UTC)
    with database.reading() as connection:
        if database.dialect == "sqlite":
            health = sqlite_statistics.statistics(connection, database.location)
        else:
            health = postgres_statistics.statistics(connection, database.location, SCHEMA)
        last = log.latest(connection)
        active = connection.execute(select(func.count()).where(live(now))).scalar_one()
        refusals = auditing.refusals(connection, now - timedelta(hours=24))
        maintained = last_maintenance(connection)
        advice = [*health_hints.of_vectors(connection), *health_hints.of_history(last, active, now)]
    measured = msgspec.convert(last["measure"].detail if "measure" in last else {}, _Measured)
    if measure:
        measured = _measure(database, embedding, measured)
    elif (
        "reembed" in last and "measure" in last and last["reembed"].finished_at > last["measure"].finished_at
    ):
        measured.swapped = []
    for model in measured.swapped:
        message = f"The model {model} no longer gives the vectors stored under its name, so recall is misled."
        advice.insert(0, Hint("swapped", message, *health_hints.REEMBED))
    health = replace(
        health,
        recall=measured.recall,
        unchecked=measured.unchecked,
        active=active,
        refusals=refusals,
        last={action: entry for action, entry in last.items() if action not in log.BOOKKEEPING},
        last_maintenance=maintained,
        last_backup=last["backup"].finished_at if "backup" in last else None,
    )
    return replace(health, hints=[*advice, *health_hints.of_figures(health, own=True)])


def last_maintenance(connection: Connection) -> datetime | None:
    """Scans and dry runs change nothing, so they do not count. Nor does a run that did not complete."""
    last = log.latest(connection)
    upkeep = [done.finished_at for action, done in last.items() if action in _MAINTENANCE]
    if began := last.get("reembed"):  # it is logged as it starts, and may have failed since
        done = select(embedding_jobs).filter_by(state="completed")
        if connection.scalar(done.where(embedding_jobs.c.updated_at >= began.started_at).exists().select()):
            upkeep.append(began.finished_at)
    runs = select(task_runs.c.finished_at, task_runs.c.order).filter_by(status="completed")
    with connection.execute(
        runs.where(task_runs.c.task != "scan").order_by(task_runs.c.started_at.desc())
    ) as rows:
        last_run = next((at for at, request in rows if not request.get("dry_run")), None)
    return max(filter(None, [*upkeep, last_run]), default=None)


def _measure(database: Database, embedding: Models, before: _Measured) -> _Measured:
    started = datetime.now(UTC)
    is_sqlite = database.dialect == "sqlite"
    found = (
        recall_measurement.of_scan(database)
        if is_sqlite
        else recall_measurement.of_indexes(database, SCHEMA, _AS_RECALL_SEARCHES)
    )
    measured = _partitioned(list(found))
    previous = {recall.index: recall.recall for recall in before.recall}
    measured.recall = [replace(recall, previous=previous.get(recall.index)) for recall in measured.recall]
    with database.reading() as connection:
        serving = connection.scalars(select(namespaces.c.model).distinct()).all()
    for model in serving:
        try:
            measured.swapped += [model] if detect_swap(database, embedding, model) else []
        except ProviderError as error:
            measured.unchecked.append(f"The stored vectors were not compared with their model's. {error}")
    log.record(database, None, "measure", started, **msgspec.to_builtins(measured))
    return measured


def _partitioned(results: Sequence[RecallMeasurement | str]) -> _Measured:
    recall = [result for result in results if isinstance(result, RecallMeasurement)]
    return _Measured(recall, unchecked=[result for result in results if isinstance(result, str)])
