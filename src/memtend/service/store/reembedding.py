"""Making missing vectors, and moving namespaces to another model."""

from collections.abc import Sequence
from datetime import UTC, datetime

from memtend.model.errors import ProviderError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.upkeep import Embedded, EmbeddingStatus, Reembedded, ReembedPlan
from memtend.service.store import inputs
from memtend.service.store.browsing import require_namespace
from memtend.service.store.handle import StoreHandle
from memtend.service.store.inputs import Names
from memtend.service.store.upkeep import offline_models
from memtend.store import vector_index
from memtend.store.database import BusyError
from memtend.store.embedding import Models
from memtend.store.upkeep import jobs, log, scheduling, vacuum_reindex
from memtend.store.upkeep.scheduling import Request
from memtend.store.upkeep.swapped_models import detect_swap
from memtend.store.writer import writing
from memtend.text.embedders import Embedder, model_name


def preview_reembed(
    store: StoreHandle, model: str | Embedder | None = None, *, namespace: Names = None, force: bool = False
) -> ReembedPlan:
    """Say what `reembed` would do. It downloads nothing."""
    return scheduling.plan(store.database, _request(store, model, namespace, force, offline_models(store)))


def reembed(
    store: StoreHandle,
    model: str | Embedder | None = None,
    *,
    namespace: Names = None,
    force: bool = False,
    limit: int | None = None,
    schedule_only: bool = False,
    progress: Progress = silent,
) -> Reembedded:
    """Move to `model`, or else resume, make the missing vectors and replace those of a swapped model.

    A job is one namespace, and `limit` counts jobs. With `force`, every vector is made again.
    """
    started = datetime.now(UTC)
    request = _request(store, model, namespace, force, store.models)
    if limit is not None and limit < 1:
        raise UsageError(f"The limit must be at least 1 job, not {limit}.")
    if request.model:
        store.models.embedders[request.model].embed(["test"])  # before every write is made to wait for it
    plan = scheduling.plan(store.database, request)
    with writing(store.database, store.actor, all_rows=True) as writer:
        scheduling.schedule(writer, request)
        log.record(store.database, store.actor, "reembed", started, model=plan.model, jobs=plan.jobs)
    embedded = (
        Embedded() if schedule_only else _run_jobs(store, progress, request.names, limit, patient=False)
    )
    return Reembedded(plan, embedded, embedding_status(store))


def run_embedding_jobs(
    store: StoreHandle, *, limit: int | None = None, patient: bool = True, progress: Progress = silent
) -> Embedded:
    """Run the queued jobs, as a worker does. With none it costs one query.

    If it is `patient`, a job that failed waits longer before each new attempt.
    """
    store.require_admin("reembed")
    return _run_jobs(store, progress, (), limit, patient)


def embedding_status(store: StoreHandle) -> EmbeddingStatus:
    store.require_admin("reembed")
    with store.database.reading() as connection:
        return jobs.status(connection, store.models.default)


def _run_jobs(
    store: StoreHandle, progress: Progress, names: Sequence[str], limit: int | None, patient: bool
) -> Embedded:
    models = Models(store.database, store.models.embedders)  # a width may have changed since it was cached
    try:
        done = jobs.drain(
            store.database, models, store.actor, progress, names=names, limit=limit, patient=patient
        )
    except BusyError:
        return Embedded(elsewhere=True)
    if done.texts >= vector_index.BULK:
        vacuum_reindex.index_waiting(store.database, progress)
        store.database.analyse()
    return done


def _request(
    store: StoreHandle, model: str | Embedder | None, namespace: Names, force: bool, models: Models
) -> Request:
    store.require_admin("reembed")
    names = inputs.prefixes(namespace)
    require_namespace(store, names)
    target = None if model is None else _model_name(store, model)
    swaps = {}
    for name in scheduling.targets(store.database, names, target):
        try:
            if swap := detect_swap(store.database, models, name, names):
                swaps[name] = swap
        except ProviderError:
            if models is store.models:  # a preview makes do without the model
                raise
    return Request(names, target, force, swaps)


def _model_name(store: StoreHandle, model: str | Embedder) -> str:
    """A new name is a folder to open or a download to start, so only the owner may give one."""
    if not isinstance(model, str):
        store.models.embedders.add(model)
        return model.name
    name = inputs.name(model, "model")
    if name in (store.models.default, *scheduling.targets(store.database, (), None)):
        return name
    if store.actor.role != "owner":
        store.refuse("reembed", "Only the owner may bring in a model that the settings do not name.")
    return model_name(name, store.settings.embedder.url)
