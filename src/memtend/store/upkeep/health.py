"""The health of memtend's own store, or of any PostgreSQL database."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from memtend.model.errors import ProviderError
from memtend.model.upkeep import Health, Hint, RecallMeasurement, UpkeepRecord
from memtend.store import auditing, vector_index
from memtend.store.conditions import live
from memtend.store.database import Database
from memtend.store.embedding import Models
from memtend.store.schema.memories import memories
from memtend.store.schema.search import embedding_jobs, models, namespaces, vectors
from memtend.store.schema.tasks import task_runs
from memtend.store.upkeep import (
    health_hints,
    jobs,
    log,
    postgres_statistics,
    recall_measurement,
    sqlite_statistics,
)
from memtend.store.upkeep.swapped_models import detect_swap
from memtend.text.display import counted

SCHEMA = "memtend"

_MAINTENANCE = ("vacuum", "reindex", "purge", "reembed")
_AS_RECALL_SEARCHES = {"hnsw.ef_search": "110", "hnsw.iterative_scan": "relaxed_order"}
_OLD_BACKUP = timedelta(days=30)
_REEMBED = "Run `memtend reembed`."


class _Measured(msgspec.Struct):
    recall: list[RecallMeasurement] = []
    swapped: list[str] = []
    unchecked: list[str] = []


def of_any(database: Database) -> Health:
    """It needs only SELECT, and writes nothing."""
    with database.reading() as connection:
        health = postgres_statistics.statistics(connection, database.location, "")
    measured = _sorted_out(list(recall_measurement.of_indexes(database, "", {})))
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
        tended = last_maintenance(connection)
        advice = [*_of_vectors(connection), *_of_history(last, active, now)]
    measured = msgspec.convert(last["measure"].detail if "measure" in last else {}, _Measured)
    if measure:
        measured = _measure(database, embedding, measured)
    elif (
        "reembed" in last and "measure" in last and last["reembed"].finished_at > last["measure"].finished_at
    ):
        measured.swapped = []
    for model in measured.swapped:
        message = f"The model {model} no longer gives the vectors stored under its name, so recall is misled."
        advice.insert(0, Hint("swapped", message, _REEMBED))
    health = replace(
        health,
        recall=measured.recall,
        unchecked=measured.unchecked,
        active=active,
        refusals=refusals,
        last={action: entry for action, entry in last.items() if action not in log.BOOKKEEPING},
        last_maintenance=tended,
        last_backup=last["backup"].finished_at if "backup" in last else None,
    )
    return replace(health, hints=[*advice, *health_hints.of_figures(health, own=True)])


def last_maintenance(connection: Connection) -> datetime | None:
    """A scan changes nothing, and a server runs one after every change, so it does not count."""
    upkeep = [done.finished_at for action, done in log.latest(connection).items() if action in _MAINTENANCE]
    runs = select(func.max(task_runs.c.finished_at)).where(task_runs.c.task != "scan")
    return max(filter(None, [*upkeep, connection.scalar(runs)]), default=None)


def _measure(database: Database, embedding: Models, before: _Measured) -> _Measured:
    started = datetime.now(UTC)
    is_sqlite = database.dialect == "sqlite"
    found = (
        recall_measurement.of_scan(database)
        if is_sqlite
        else recall_measurement.of_indexes(database, SCHEMA, _AS_RECALL_SEARCHES)
    )
    measured = _sorted_out(list(found))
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


def _sorted_out(results: Sequence[RecallMeasurement | str]) -> _Measured:
    recall = [result for result in results if isinstance(result, RecallMeasurement)]
    return _Measured(recall, unchecked=[result for result in results if isinstance(result, str)])


def _of_vectors(connection: Connection) -> Iterator[Hint]:
    lacking = select(func.count()).select_from(memories).join(namespaces, jobs.OF_NAMESPACE)
    if count := connection.scalar(lacking.where(jobs.lacks(namespaces.c.model))):
        yield Hint(
            "unembedded", f"Only keywords find {counted(count, 'memory')}, for want of a vector.", _REEMBED
        )
    if count := connection.scalar(select(func.count()).where(namespaces.c.pending_model.is_not(None))):
        yield Hint(
            "moving", f"The move to another model is unfinished in {counted(count, 'namespace')}.", _REEMBED
        )
    if errors := connection.scalars(
        select(embedding_jobs.c.error).where(embedding_jobs.c.state == "failed")
    ).all():
        yield Hint(
            "failed", f"{counted(len(errors), 'embedding job')} failed. {errors[0] or ''}".strip(), _REEMBED
        )
    if connection.dialect.name != "postgresql":
        return
    if (count := connection.scalar(select(func.count()).where(~vectors.c.indexed)) or 0) >= vector_index.BULK:
        yield Hint(
            "waiting", f"{count:,} vectors wait outside the index, which slows recall.", health_hints.REINDEX
        )
    used = select(models).where(
        models.c.name.in_(select(namespaces.c.model)), models.c.width <= vector_index.MAX_WIDTH
    )
    for model, _ in connection.execute(used).all():
        if not vector_index.exists(connection, model):
            yield Hint("unindexed", f"The vectors of {model} have no index.", health_hints.REINDEX)


def _of_history(last: Mapping[str, UpkeepRecord], active: int, now: datetime) -> Iterator[Hint]:
    if log.awaits_scrub(last):
        yield Hint(
            "unscrubbed",
            "A purge was interrupted, so its text may linger in free pages.",
            health_hints.VACUUM,
        )
    if active and ("backup" not in last or now - last["backup"].finished_at > _OLD_BACKUP):
        age = f"in {(now - last['backup'].finished_at).days} days" if "backup" in last else "yet"
        yield Hint("backup", f"No backup has been taken {age}.", "Run `memtend db backup`.")
