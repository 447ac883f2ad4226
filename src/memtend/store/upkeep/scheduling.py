"""Deciding which embedding jobs a re-embedding needs, and queueing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, func, select

from memtend.model.chunking import chunks
from memtend.model.upkeep import ReembedPlan
from memtend.store import vector_index
from memtend.store.conditions import NAMESPACES_PER_QUERY, NamespaceKey, in_namespaces, within
from memtend.store.database import Database
from memtend.store.schema.memories import memories
from memtend.store.schema.search import embedding_jobs, models, namespaces, vectors
from memtend.store.upkeep.jobs import INDEXED, OF_NAMESPACE, lacks
from memtend.store.upkeep.swapped_models import ModelSwap
from memtend.store.writer import Writer


@dataclass(frozen=True)
class Request:
    names: Sequence[str]
    model: str | None  # without one, each namespace keeps the model that it has or is moving to
    force: bool  # embed again even what has a vector
    swaps: dict[str, ModelSwap]


def targets(database: Database, names: Sequence[str], model: str | None) -> list[str]:
    with database.reading() as connection:
        query = select(_target(model)).select_from(namespaces).where(within(namespaces.c.name, names))
        return sorted(connection.scalars(query.distinct()))


def plan(database: Database, request: Request) -> ReembedPlan:
    work = _work(database, request)
    return ReembedPlan(
        model=request.model,
        jobs=len(work),
        switches=sum(switches for _, _, switches, _ in work),
        texts=sum(texts for _, _, _, texts in work),
        swapped=sorted(request.swaps),
    )


def schedule(writer: Writer, request: Request) -> None:
    connection = writer.connection
    _lock_owners(writer, request.names)
    for model, swap in request.swaps.items():
        _drop_swapped(writer, model, swap, request.names)
    if request.model:
        _set_target(writer, request.model, request.names)
    job = embedding_jobs.c
    failed = embedding_jobs.update().where(job.state != "completed", within(job.namespace, request.names))
    connection.execute(failed.values(state="pending", attempts=0))
    for (owner, name), model, _, _ in _work(writer.database, request):
        writer.queue(owner, name, model)
        if request.force:  # one that is under way goes on from where it is
            this = embedding_jobs.update().filter_by(owner=owner, namespace=name, model=model)
            connection.execute(this.values(redone_to=func.coalesce(job.redone_to, "")))


def cancel(writer: Writer, names: Sequence[str]) -> None:
    """Withdraw the unfinished jobs. A namespace that has not switched yet keeps its model."""
    _lock_owners(writer, names)
    job = embedding_jobs.c
    target = select(_target(None)).where(namespaces.c.owner == job.owner, namespaces.c.name == job.namespace)
    unfinished = (
        job.state != "completed",
        within(job.namespace, names),
        job.model == target.scalar_subquery(),
    )
    writer.connection.execute(embedding_jobs.delete().where(*unfinished))
    _set_target(writer, namespaces.c.model, names)


def _lock_owners(writer: Writer, names: Sequence[str]) -> None:
    owners = select(namespaces.c.owner).where(within(namespaces.c.name, names)).distinct()
    for owner in sorted(writer.connection.scalars(owners)):
        writer.lock_owner(owner)


def _target(model: str | None) -> Any:
    return func.coalesce(model, namespaces.c.pending_model, namespaces.c.model)


def _work(database: Database, request: Request) -> list[tuple[NamespaceKey, str, bool, int]]:
    """Return each job's place and model, whether it switches, and how many texts it embeds."""
    target, place = _target(request.model), (namespaces.c.owner, namespaces.c.name)
    wanted = INDEXED if request.force else lacks(target) | (INDEXED & target.in_(request.swaps))
    texts = select(func.count()).select_from(memories).where(OF_NAMESPACE, wanted).scalar_subquery()
    query = select(*place, target, namespaces.c.model, texts).where(within(namespaces.c.name, request.names))
    with database.reading() as connection:
        return [
            ((owner, name), model, model != serving, count)
            for owner, name, model, serving, count in connection.execute(query).all()
            if count or model != serving
        ]


def _set_target(writer: Writer, model: str | ColumnElement[str], names: Sequence[str]) -> None:
    """From now on, writes get this model's vectors too. A move to any other is cancelled."""
    connection, in_scope = writer.connection, within(namespaces.c.name, names)
    moving = select(namespaces).where(in_scope, namespaces.c.pending_model != model)
    abandoned: dict[str, list[NamespaceKey]] = {}
    for row in connection.execute(moving).all():
        abandoned.setdefault(row.pending_model, []).append((row.owner, row.name))
    for other, places in abandoned.items():
        for part in chunks(places, NAMESPACES_PER_QUERY):
            for table in (vectors, embedding_jobs):
                connection.execute(table.delete().where(in_namespaces(table, part), table.c.model == other))
    connection.execute(
        namespaces.update().where(in_scope).values(pending_model=func.nullif(model, namespaces.c.model))
    )


def _drop_swapped(writer: Writer, model: str, swap: ModelSwap, names: Sequence[str]) -> None:
    """Questions are embedded by the new model already, so the old vectors only mislead."""
    connection, of_model = writer.connection, vectors.c.model == model
    if swap == "width":  # a name has one width, in all namespaces
        names = ()
        connection.execute(models.delete().where(models.c.name == model))
        vector_index.drop(connection, model)
    these = (of_model, within(vectors.c.namespace, names))
    places = connection.execute(select(vectors.c.owner, vectors.c.namespace).where(*these).distinct()).all()
    writer.invalidate_caches({owner for owner, _ in places})
    connection.execute(vectors.delete().where(*these))
    for owner, name in places:
        writer.queue(owner, name, model)
