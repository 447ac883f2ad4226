"""Making missing vectors, and moving namespaces to another model."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from memtend.model.errors import ProviderError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.upkeep import Embedded, EmbeddingStatus, Reembedded, ReembedPlan
from memtend.service.store import inputs
from memtend.service.store.reading import Reading
from memtend.service.store.upkeep import Upkeep
from memtend.store import vector_index
from memtend.store.database import BusyError
from memtend.store.embedding import Models
from memtend.store.upkeep import jobs, log, scheduling, tidying
from memtend.store.upkeep.scheduling import Request
from memtend.store.upkeep.swaps import swap_of
from memtend.store.writer import writing
from memtend.text.embedders import Embedder, model_name

Names = str | Iterable[str] | None


class Reembedding(Upkeep, Reading):
    def preview_reembed(
        self, model: str | Embedder | None = None, *, namespace: Names = None, force: bool = False
    ) -> ReembedPlan:
        """Say what `reembed` would do. It downloads nothing."""
        return scheduling.plan(self.database, self._request(model, namespace, force, self._models_at_hand()))

    def reembed(
        self,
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
        request = self._request(model, namespace, force, self.models)
        if limit is not None and limit < 1:
            raise UsageError(f"The limit must be at least 1 job, not {limit}.")
        if request.model:
            self.models.embedders[request.model].embed(["test"])  # before every write is made to wait for it
        plan = scheduling.plan(self.database, request)
        with writing(self.database, self.actor, all_rows=True) as writer:
            scheduling.schedule(writer, request)
            log.record(self.database, self.actor, "reembed", started, model=plan.model, jobs=plan.jobs)
        embedded = Embedded() if schedule_only else self._drain(progress, request.names, limit, patient=False)
        return Reembedded(plan, embedded, self.embedding_status())

    def run_embedding_jobs(
        self, *, limit: int | None = None, patient: bool = True, progress: Progress = silent
    ) -> Embedded:
        """Run the queued jobs, as a worker does. With none it costs one query.

        If it is `patient`, a job that failed waits longer before each new attempt.
        """
        self.require_admin("reembed")
        return self._drain(progress, (), limit, patient)

    def embedding_status(self) -> EmbeddingStatus:
        self.require_admin("reembed")
        with self.database.reading() as connection:
            return jobs.status(connection, self.models.default)

    def _drain(self, progress: Progress, names: Sequence[str], limit: int | None, patient: bool) -> Embedded:
        models = Models(self.database, self.models.embedders)  # a width may have changed since it was cached
        try:
            done = jobs.drain(
                self.database, models, self.actor, progress, names=names, limit=limit, patient=patient
            )
        except BusyError:
            return Embedded(elsewhere=True)
        if done.texts >= vector_index.BULK:
            tidying.absorb(self.database, progress)
            self.database.analyse()
        return done

    def _request(
        self, model: str | Embedder | None, namespace: Names, force: bool, models: Models
    ) -> Request:
        self.require_admin("reembed")
        names = inputs.prefixes(namespace)
        self.require_namespace(names)
        target = None if model is None else self._model_name(model)
        swaps = {}
        for name in scheduling.targets(self.database, names, target):
            try:
                if swap := swap_of(self.database, models, name, names):
                    swaps[name] = swap
            except ProviderError:
                if models is self.models:  # a preview makes do without the model
                    raise
        return Request(names, target, force, swaps)

    def _model_name(self, model: str | Embedder) -> str:
        """A new name is a folder to open or a download to start, so only the owner may give one."""
        if not isinstance(model, str):
            self.models.embedders.add(model)
            return model.name
        name = inputs.name(model, "model")
        if name in (self.models.default, *scheduling.targets(self.database, (), None)):
            return name
        if self.actor.role != "owner":
            self.refuse("reembed", "Only the owner may bring in a model that the settings do not name.")
        return model_name(name, self.settings.embedder.url)
