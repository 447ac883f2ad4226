"""Finding a model that was replaced by another of the same name, by embedding a sample again."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from sqlalchemy import and_, func, select

from memtend.store.conditions import within
from memtend.store.database import Database
from memtend.store.embedding import Models
from memtend.store.rows import among
from memtend.store.schema.memories import memories
from memtend.store.schema.search import vectors
from memtend.text.embedders.protocol import unit_rows

ModelSwap = Literal["weights", "width"]

_SAMPLE = 32
_SAME = 0.95  # a quantised model's vectors vary a little with the rest of their batch


def detect_swap(
    database: Database, models: Models, model: str, names: Sequence[str] = ()
) -> ModelSwap | None:
    """It raises ProviderError if the model cannot be asked."""
    of_model = vectors.c.model == model
    drawn = (
        select(vectors.c.memory).where(of_model, within(vectors.c.namespace, names)).order_by(func.random())
    )
    current = and_(vectors.c.memory == memories.c.id, vectors.c.content == memories.c.content, of_model)
    pairs = select(memories.c.text, vectors.c.vector).join(vectors, current).where(among(memories.c.id))
    with database.reading() as connection:
        sample = connection.execute(pairs, {"values": connection.scalars(drawn.limit(_SAMPLE)).all()}).all()
    if not sample:
        return None
    fresh = unit_rows(models.embedders[model].embed([text for text, _ in sample]))
    stored = [np.frombuffer(vector, np.float32) for _, vector in sample]
    cosines = [float(old @ new) for old, new in zip(stored, fresh, strict=True) if len(old) == len(new)]
    if not cosines:
        return "width"
    return "weights" if min(cosines) < _SAME else None
