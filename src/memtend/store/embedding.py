"""Which model serves each namespace, and making the vectors that go with a write."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, select

from memtend.model import limits
from memtend.model.access import Actor
from memtend.model.chunking import chunks
from memtend.model.errors import ProviderError, UsageError
from memtend.store import vector_index
from memtend.store.conditions import NamespaceKey
from memtend.store.database import Database
from memtend.store.prepared import Prepared, Rows
from memtend.store.rows import Row, among
from memtend.store.schema.search import models, namespaces
from memtend.store.writer import Writer
from memtend.text.embedders import Embedders
from memtend.text.embedders.protocol import Vectors, unit_rows, unpacked
from memtend.text.log import log

_BATCH_TEXTS = 4096
_MODELS_OF = Prepared(select(namespaces).where(among(namespaces.c.name), among(namespaces.c.owner, "owners")))


def models_of(connection: Connection, keys: Collection[NamespaceKey]) -> dict[NamespaceKey, tuple[str, ...]]:
    """The model that serves each open namespace, then the pending one if it has one."""
    return _by_namespace(_MODELS_OF.run(connection, _parameters(keys)))


def read_models(
    database: Database, actor: Actor, keys: Collection[NamespaceKey]
) -> dict[NamespaceKey, tuple[str, ...]]:
    """`models_of`, ahead of a write's transaction."""
    return _by_namespace(database.query(_MODELS_OF, _parameters(keys), actor))


def _parameters(keys: Collection[NamespaceKey]) -> dict[str, list[str]]:
    return {"values": list({name for _, name in keys}), "owners": list({owner for owner, _ in keys})}


def _by_namespace(found: Rows) -> dict[NamespaceKey, tuple[str, ...]]:
    return {
        (owner, name): (model, pending) if pending and pending != model else (model,)
        for owner, name, model, pending in found
    }


def open_namespaces(
    writer: Writer, keys: Collection[NamespaceKey], model: str
) -> dict[NamespaceKey, tuple[str, ...]]:
    """Open those that are new with `model`, and give the models of all."""
    for owner in sorted({owner for owner, _ in keys}):
        writer.lock_owner(owner)
    found = models_of(writer.connection, keys)
    new = [key for key in keys if key not in found]
    rows = [{"owner": owner, "name": name, "model": model, "pending_model": None} for owner, name in new]
    writer.database.load(writer.connection, namespaces, rows)
    return found | dict.fromkeys(new, (model,))


class Models:
    """A store's embedders, held to the width that each one's vectors have there."""

    def __init__(self, database: Database, embedders: Embedders) -> None:
        self._database = database
        self._widths: dict[str, int] = {}  # reading it each time would slow a recall or write by 30%
        self.embedders = embedders
        self.default = embedders.default

    def embed(self, model: str, texts: Sequence[str]) -> Vectors:
        try:
            vectors = unit_rows(self.embedders[model].embed(texts))
            if len(vectors) != len(texts):
                raise ValueError(f"{len(vectors)} vectors for {len(texts)} texts")
            return self._check_width(model, vectors)
        except (ValueError, OSError) as error:
            raise ProviderError(f"The embedder {model} failed: {error}.") from error

    def accept(self, model: str, given: Any) -> Vectors:
        """Take a caller's vectors as those of a model."""
        try:
            return self._check_width(model, unit_rows(list(map(unpacked, given))))
        except ValueError as error:
            raise UsageError(f"Bad vector: {error}.") from None

    def _check_width(self, model: str, vectors: Vectors) -> Vectors:
        width = vectors.shape[1]
        if width > limits.VECTOR_WIDTH:
            raise ValueError(f"a vector may have at most {limits.VECTOR_WIDTH:,} numbers")
        if self._widths.get(model) != width:
            self._widths[model] = self._register(model, width)
        if self._widths[model] != width:
            raise ValueError(
                f"this store's vectors of {model} have {self._widths[model]} numbers, not {width}"
            )
        return vectors

    def _register(self, model: str, width: int) -> int:
        known = select(models.c.width).where(models.c.name == model)
        with self._database.reading() as connection:
            if stored := connection.scalar(known):
                return int(stored)
        with self._database.transaction() as connection:
            insert = self._database.insert(models).values(name=model, width=width).on_conflict_do_nothing()
            if connection.execute(insert.returning(models.c.name)).first():
                vector_index.create(connection, model, width)
            return int(connection.execute(known).scalar_one())


class PendingVectors:
    """Vectors for memories about to be written. They are made first, so no lock waits on an embedder."""

    def __init__(
        self, models: Models, rows: Sequence[Row], serving: Mapping[NamespaceKey, tuple[str, ...]]
    ) -> None:
        """`serving` is from `models_of`. A row may carry the serving model's vector, under "vector"."""
        self._models, self._serving = models, serving
        self._made: dict[str, dict[str, bytes]] = defaultdict(dict)
        self._failures: dict[str, str] = {}
        given: dict[str, list[Row]] = defaultdict(list)
        wanted: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            for rank, model in enumerate(serving.get((row["owner"], row["namespace"]), (models.default,))):
                (given if rank == 0 and row.get("vector") is not None else wanted)[model].append(row)
        for model, group in given.items():
            for part in chunks(group, _BATCH_TEXTS):
                self._keep(model, part, models.accept(model, [row["vector"] for row in part]))
        for model, group in wanted.items():
            try:
                for part in chunks(group, _BATCH_TEXTS):
                    self._keep(model, part, models.embed(model, [row["text"] for row in part]))
            except ProviderError as error:
                self._failures[model] = str(error)
                log.warning(
                    "%s The text is stored and keywords find it; `memtend reembed` adds its vector.", error
                )

    def store(
        self, writer: Writer, rows: Sequence[Row], serving: Mapping[NamespaceKey, tuple[str, ...]]
    ) -> dict[str, str]:
        """Store the vectors of rows just written, and queue what is missing. Give the causes, by id."""
        ready: dict[str, list[Row]] = defaultdict(list)
        jobs: dict[tuple[str, str, str], str] = {}
        queued = {}
        for row in rows:
            for model in serving[row["owner"], row["namespace"]]:
                if row["id"] in self._made[model]:
                    ready[model].append(row)
                else:
                    cause = self._failures.get(model, "The namespace's model changed during the write.")
                    queued[row["id"]] = jobs[row["owner"], row["namespace"], model] = cause
        for model, group in ready.items():
            writer.add_vectors(model, group, [self._made[model][row["id"]] for row in group])
        for job, cause in jobs.items():
            writer.queue(*job, cause)
        return queued

    def of(self, row: Row) -> tuple[str, bytes | None]:
        """The serving model, and a row's vector of it unless the embedder failed."""
        model, *_ = self._serving.get((row["owner"], row["namespace"]), (self._models.default,))
        return model, self._made[model].get(row["id"])

    def replace(self, writer: Writer, row: Row) -> None:
        """Store the vectors of a row that was reworded, or taken out of the archive."""
        if not row["archived_at"]:
            self.store(writer, [row], models_of(writer.connection, [(row["owner"], row["namespace"])]))

    def _keep(self, model: str, rows: Sequence[Row], vectors: Vectors) -> None:
        self._made[model].update(
            zip((row["id"] for row in rows), (v.tobytes() for v in vectors), strict=True)
        )
