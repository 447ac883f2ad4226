"""What an index holds beside what it should hold, as the `drift` check sees it."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from memtend.model.fix import IndexAction


class IndexEntry(Struct, frozen=True, gc=False):
    """One entry. A field is None where the index does not record it."""

    id: str
    content: str | None = None  # hash of the text that was indexed
    model: str | None = None
    width: int | None = None
    zero: bool = False


class Index(Struct, frozen=True, kw_only=True):
    """One namespace's part of a vector, keyword or entity index."""

    name: str
    entries: Sequence[IndexEntry]
    expected: Mapping[str, str | None]  # id -> content hash, for all that should be indexed
    model: str | None = None
    width: int | None = None
    repairs: frozenset[IndexAction] = frozenset()  # what the source can do about drift
    remedy: str = ""  # what the user can do about the rest
