"""Embedding jobs. Each fills one namespace with one model's vectors, and switches to it if it is pending.

What is left to do is read from the vectors themselves, so a killed job resumes and none is made twice.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, exists, func, select

from memtend.model.access import Actor
from memtend.model.chunking import chunks
from memtend.model.errors import ProviderError
from memtend.model.progress import Progress
from memtend.model.upkeep import Embedded, EmbeddingJob, EmbeddingStatus
from memtend.store import auditing
from memtend.store.conditions import NAMESPACES_PER_QUERY, NamespaceKey, in_namespaces, within
from memtend.store.database import Database
from memtend.store.embedding import Models, models_of
from memtend.store.rows import among, read_by
from memtend.store.schema.memories import memories
from memtend.store.schema.search import embedding_jobs, namespaces, vectors
from memtend.store.writer import Writer, writing
from memtend.text.embedders.choice import ENDPOINT_PREFIX

LOCK = "embedding"
MAX_ATTEMPTS = 5
_FIRST_PAUSE = timedelta(seconds=15)  # it grows fourfold with each failure
STEP_TEXTS = 1_024
_ROUNDS = 3  # against writers whose own embedder is down
_LISTED = 100

_JOB = embedding_jobs.c
_OF_JOB = and_(_JOB.owner == memories.c.owner, _JOB.namespace == memories.c.namespace)
OF_NAMESPACE = and_(namespaces.c.owner == memories.c.owner, namespaces.c.name == memories.c.namespace)
INDEXED = memories.c.archived_at.is_(None)


def lacks(model: Any) -> ColumnElement[bool]:
    """Whether a memory is without a vector of its present text by a model, or by a column's model."""
    same = (
        vectors.c.memory == memories.c.id,
        vectors.c.model == model,
        vectors.c.content == memories.c.content,
    )
    return and_(INDEXED, ~exists().where(*same).correlate_except(vectors))


_TO_DO = lacks(_JOB.model) | and_(INDEXED, memories.c.id > _JOB.redone_to)
_JOBS = select(*(_JOB[name] for name in EmbeddingJob.__struct_fields__))


def queue_lacking(writer: Writer, ids: Collection[str]) -> None:
    for model in (namespaces.c.model, namespaces.c.pending_model):
        query = (
            select(namespaces.c.owner, namespaces.c.name, model)
            .select_from(memories)
            .join(namespaces, OF_NAMESPACE)
        )
        query = query.where(among(memories.c.id), model.is_not(None), lacks(model)).distinct()
        for job in {
            tuple(j) for part in chunks(list(ids)) for j in writer.connection.execute(query, {"values": part})
        }:
            writer.queue(*job)


def status(connection: Connection, default: str) -> EmbeddingStatus:
    open_jobs = _JOB.state != "completed"
    counting = (
        select(func.count()).select_from(embedding_jobs).join(memories, _OF_JOB).where(open_jobs, INDEXED)
    )
    total = connection.execute(counting).scalar_one()
    first = _JOBS.where(open_jobs).order_by(_JOB.attempts.desc(), _JOB.updated_at).limit(_LISTED)
    served = select(namespaces.c.name, namespaces.c.model).distinct().order_by("name").limit(_LISTED)
    return EmbeddingStatus(
        default=default,
        models=_count_by(connection, namespaces.c.model),
        namespaces=[(name, model) for name, model in connection.execute(served)],
        jobs=dict.fromkeys(("pending", "running", "completed", "failed"), 0)
        | _count_by(connection, _JOB.state),
        done=total - connection.execute(counting.where(_TO_DO)).scalar_one(),
        total=total,
        unfinished=[EmbeddingJob(**row) for row in connection.execute(first).mappings()],
    )


def drain(
    database: Database,
    models: Models,
    actor: Actor,
    progress: Progress,
    *,
    names: Sequence[str] = (),
    limit: int | None = None,
    patient: bool = False,
) -> Embedded:
    """Run the waiting jobs. A `patient` caller, such as a worker, pauses between a job's attempts.

    It raises BusyError if another process is running them.
    """
    done = Embedded()
    if not _waiting(database, names, patient):
        return done
    with database.lock(LOCK, wait=False):
        by_model = defaultdict(list)
        for job in _waiting(database, names, patient)[:limit]:
            by_model[job.model].append((job.owner, job.namespace))
        with database.reading() as connection:
            total = sum(
                len(_lacking(connection, m, part))
                for m in by_model
                for part in chunks(by_model[m], NAMESPACES_PER_QUERY)
            )
        for model, places in by_model.items():
            batch = _JobBatch(database, models, actor, model, done, progress, total)
            for part in chunks(places, NAMESPACES_PER_QUERY):
                if not batch.run(part):
                    break
    return done


def _waiting(database: Database, names: Sequence[str], patient: bool) -> list[EmbeddingJob]:
    """To whoever holds the lock, a running job is a killed one. Those that failed least go first."""
    query = _JOBS.where(_JOB.state.in_(("pending", "running")), within(_JOB.namespace, names))
    with database.reading() as connection:
        rows = connection.execute(query.order_by(_JOB.attempts, _JOB.owner, _JOB.namespace)).mappings()
        jobs = [EmbeddingJob(**row) for row in rows]
    now = datetime.now(UTC)
    return [
        job
        for job in jobs
        if not (patient and job.attempts) or job.updated_at + _FIRST_PAUSE * 4 ** (job.attempts - 1) <= now
    ]


def _lacking(
    connection: Connection, model: str, places: Sequence[NamespaceKey]
) -> list[tuple[str, str, str]]:
    query = select(memories.c.owner, memories.c.namespace, memories.c.id).join(embedding_jobs, _OF_JOB)
    query = query.where(in_namespaces(embedding_jobs, places), _JOB.model == model, _TO_DO)
    return [(owner, name, id) for owner, name, id in connection.execute(query)]


def _count_by(connection: Connection, column: ColumnElement[str]) -> dict[str, int]:
    return {value: n for value, n in connection.execute(select(column, func.count()).group_by(column))}  # noqa: C416


@dataclass(frozen=True)
class _JobBatch:
    """Runs jobs of one model together, so that small namespaces share batches and transactions."""

    database: Database
    models: Models
    actor: Actor
    model: str
    done: Embedded
    progress: Progress
    total: int

    def run(self, places: Sequence[NamespaceKey]) -> bool:
        """Return whether the embedder worked."""
        places = self._start(places)
        error = None
        try:
            for _ in range(_ROUNDS):
                if places:
                    self._fill(places)
                    self._report()  # a cancel during the last step must not let a namespace switch
                    places = self._finish(places)
        except ProviderError as failure:
            error = str(failure)
            self.done.errors.append(error)
            places = self._finish(places)
        finally:
            with self.database.transaction() as connection:
                self._set(connection, places, state="pending", error=error)
                self._set(connection, places, _JOB.attempts >= MAX_ATTEMPTS, state="failed")
        return error is None

    def _report(self) -> None:
        self.progress("Embedding", self.done.texts, max(self.total, self.done.texts))

    def _start(self, places: Sequence[NamespaceKey]) -> Sequence[NamespaceKey]:
        with self.database.transaction() as connection:
            used = models_of(connection, places)
            if obsolete := [place for place in places if self.model not in used.get(place, ())]:
                connection.execute(embedding_jobs.delete().where(self._these(obsolete)))
            places = [place for place in places if place not in obsolete]
            self._set(connection, places, state="running", attempts=_JOB.attempts + 1)
        return places

    def _fill(self, places: Sequence[NamespaceKey]) -> None:
        with self.database.reading() as connection:
            ids = sorted(id for _, _, id in _lacking(connection, self.model, places))
        # An endpoint may fail at any request, and what it has answered is paid for.
        for part in chunks(
            ids, min(64, STEP_TEXTS) if self.model.startswith(ENDPOINT_PREFIX) else STEP_TEXTS
        ):
            self._report()
            with self.database.reading() as connection:  # a job may have been cancelled meanwhile
                jobs = select(_JOB.owner, _JOB.namespace).where(self._these(places))
                live = set(map(tuple, connection.execute(jobs)))
                rows = [r for r in read_by(connection, "id", part) if (r["owner"], r["namespace"]) in live]
            if rows:
                made = self.models.embed(self.model, [row["text"] for row in rows])
                self._store(
                    {(row["id"], row["content"]): v.tobytes() for row, v in zip(rows, made, strict=True)},
                    places,
                )

    def _store(self, made: dict[tuple[str, str], bytes], places: Sequence[NamespaceKey]) -> None:
        with writing(self.database, self.actor, all_rows=True) as writer:
            used = self._lock_owners(writer, places)
            rows = [
                row
                for row in writer.get([id for id, _ in made]).values()
                if (row["id"], row["content"]) in made
                and not row["archived_at"]
                and self.model in used.get((row["owner"], row["namespace"]), ())
            ]
            old = vectors.delete().where(among(vectors.c.memory), vectors.c.model == self.model)
            writer.connection.execute(old, {"values": [row["id"] for row in rows]})
            writer.add_vectors(self.model, rows, [made[row["id"], row["content"]] for row in rows])
            served = defaultdict(list)
            for row in rows:
                if used[row["owner"], row["namespace"]][0] == self.model:
                    served[row["owner"]].append(row["id"])
            for owner, ids in served.items():
                writer.touch(owner, ids)
            self._set(writer.connection, places, attempts=1, error=None)  # only fruitless attempts count
            reached = max(id for id, _ in made)
            self._set(writer.connection, places, _JOB.redone_to < reached, redone_to=reached)
        self.done.texts += len(rows)

    def _finish(self, places: Sequence[NamespaceKey]) -> Sequence[NamespaceKey]:
        """With the owners' writers locked out, complete the jobs that lack no vector. Return the others."""
        with writing(self.database, self.actor, all_rows=True) as writer:
            connection = writer.connection
            used = self._lock_owners(writer, places)
            open_places = {(owner, name) for owner, name, _ in _lacking(connection, self.model, places)}
            full = [place for place in places if place not in open_places]
            self._set(connection, full, state="completed", error=None, redone_to=None)
            switching = [place for place in full if used.get(place, ())[1:] == (self.model,)]
            if switching:
                switch = namespaces.update().values(model=self.model, pending_model=None)
                connection.execute(switch.where(in_namespaces(namespaces, switching)))
                for table in (vectors, embedding_jobs):
                    connection.execute(
                        table.delete().where(in_namespaces(table, switching), table.c.model != self.model)
                    )
                writer.invalidate_caches({owner for owner, _ in switching})
                for name in {name for _, name in switching}:
                    auditing.log(connection, self.actor, "switch-model", namespace=name, model=self.model)
        self.done.completed += len(full)
        self.done.switched += len(switching)
        return [place for place in places if place in open_places]

    def _lock_owners(
        self, writer: Writer, places: Sequence[NamespaceKey]
    ) -> dict[NamespaceKey, tuple[str, ...]]:
        for owner in sorted({owner for owner, _ in places}):
            writer.lock_owner(owner)
        return models_of(writer.connection, places)

    def _these(self, places: Sequence[NamespaceKey]) -> ColumnElement[bool]:
        return and_(_JOB.model == self.model, in_namespaces(embedding_jobs, places))

    def _set(
        self,
        connection: Connection,
        places: Sequence[NamespaceKey],
        *only: ColumnElement[bool],
        **values: Any,
    ) -> None:
        if places:
            update = embedding_jobs.update().where(self._these(places), *only)
            connection.execute(update.values(**values, updated_at=datetime.now(UTC)))
