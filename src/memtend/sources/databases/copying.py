"""Copying a collection into a new one under another model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from memtend.model.chunking import chunks
from memtend.model.errors import SourceError
from memtend.sources.databases.collection import Collection, Json, StoredRecord, Write
from memtend.sources.databases.vectors import Embed, is_same_model

_SPOT_CHECKS = 8
_TEXTS_AT_ONCE = 64

TextOf = Callable[[str, Json], str]


@dataclass
class Copier:
    """It compares the two collections to find what is left to do, so a stopped copy needs no checkpoint."""

    old: Collection
    new: Collection
    text_of: TextOf
    model: str
    embed: Embed
    width: int
    batch_size: int
    ids: Sequence[str] = ()  # these two are set by `differences`
    without_text: int = 0

    def differences(self) -> list[str]:
        """The ids of the records that the copy lacks, holds otherwise, or should not hold."""
        self.ids, self.without_text = [id for id, _ in self.old.scan()], 0
        if unreadable := self.old.unreadable():
            raise SourceError(
                f"{len(unreadable)} records of {self.old.name} cannot be read, so no copy would be whole."
            )
        ids = sorted({*self.ids, *(id for id, _ in self.new.scan())})
        return [id for page in chunks(ids, self.batch_size) for id in self._differing(page)]

    def copy(self, ids: Sequence[str]) -> Iterator[int]:
        """Copy or delete these records, yielding the size of each batch as it is written."""
        for page in chunks(ids, self.batch_size):
            records = self.old.get(page)
            texts = {id: text for id, record in records.items() if (text := self.text_of(id, record.fields))}
            fresh: dict[str, Any] = {}
            try:
                for some in chunks(texts, _TEXTS_AT_ONCE):
                    fresh.update(zip(some, self.embed([texts[id] for id in some]), strict=True))
            finally:  # what has been embedded is kept, even if the provider then fails
                copies = {id: self._with_vector(record, fresh.get(id)) for id, record in records.items()}
                if done := [id for id in page if id in fresh or id not in texts]:
                    with self.new.host.lock():
                        held = self.new.get(done)
                        self.new.put([Write(id, held.get(id), copies.get(id)) for id in done])
            yield len(page)

    def spot_check(self) -> None:
        """Raise unless a sample of the copy's vectors are this model's."""
        spread = self.ids[:: max(len(self.ids) // _SPOT_CHECKS, 1)]
        for id, record in self.new.get(spread).items():
            if text := self.text_of(id, record.fields):
                stored = record.vectors[self.new.vector or ""]
                if not is_same_model(self.embed([text])[0], stored):
                    raise SourceError(
                        f"In {self.new.name}, the vector of {id} is not what {self.model} gives."
                    )

    def _differing(self, ids: Sequence[str]) -> Iterator[str]:
        records, copies = self.old.get(ids), self.new.get(ids)
        for id in ids:
            record, copy = records.get(id), copies.get(id)
            has_text = record is not None and bool(self.text_of(id, record.fields))
            self.without_text += record is not None and not has_text
            width = len(copy.vectors.get(self.new.vector or "", ())) if copy else 0
            if not record or not copy or record.fields != copy.fields or (has_text and width != self.width):
                yield id

    def _with_vector(self, record: StoredRecord, vector: Any) -> StoredRecord:
        name = self.new.vector or ""
        vectors = {other: held for other, held in record.vectors.items() if other != name}
        if vector is not None or self.new.needs_vector:
            vectors[name] = np.zeros(self.width, np.float32) if vector is None else vector
        return StoredRecord(record.fields, vectors)
