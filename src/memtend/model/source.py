"""The values that pass between the engine and a source."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

from memtend.model.errors import UsageError
from memtend.model.fix import ChangeKind, Fix, kind_of
from memtend.model.locations import login_of

# A unit's whole state as a JSON value; None where the unit does not exist. Users' text must be
# in it as plain strings, never inside encoded blobs, so that a redaction can clear the journal.
Image: TypeAlias = Any

DEFAULT_NAMESPACE = "default"


class SourceOptions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a user may add to a source's path or URL."""

    map: Mapping[str, str] = {}  # memtend's key -> the source's field
    table: str | None = None  # a table or collection
    history: str | None = None  # mem0's history.db
    embedder: str | None = None  # the model behind the source's vectors
    embedder_url: str | None = None

    def __post_init__(self) -> None:
        if login_of(self.embedder_url or ""):  # journals keep these options
            raise UsageError("Leave the login out of the embedder's URL, and set MEMTEND_EMBEDDER_API_KEY.")


class Address(Struct, frozen=True):
    """Enough to open a source again. It holds no password."""

    kind: str
    location: str  # an absolute path or a URL
    options: SourceOptions = SourceOptions()

    @property
    def key(self) -> str:
        """The source's identity in findings and journals."""
        return f"{self.location}#{self.options.table}" if self.options.table else self.location


class Capabilities(Struct, frozen=True, kw_only=True):
    """What can be done to a source."""

    changes: frozenset[ChangeKind] = frozenset()
    retires_softly: bool = False  # a retired memory keeps its record
    redacts_by_retiring: bool = False  # it cannot embed a new text, so a redacted memory goes whole
    redacts_sessions: bool = False  # Redact may name a Session.as_memory
    batch_size: int | None = None  # fixes per write; None for all at once
    read_only_because: str = ""  # told to the user in place of a fix that cannot be made

    def allow(self, fix: Fix) -> bool:
        return all(kind_of(change) in self.changes for change in fix.changes)


class Namespace(Struct, frozen=True):
    """A part of a source that nothing is compared across."""

    name: str
    owner: str = ""
    size: int = 0  # roughly its records, for batching and progress


class Edit(Struct, frozen=True):
    """One unit of a source (a file, a record) before and after some fixes."""

    unit: str
    before: Image
    after: Image
    fixes: tuple[str, ...]
    namespace: str | None = None  # None if the unit may hold several, or the source has no users
    owner: str = ""


class Skipped(Struct, frozen=True):
    """A fix that was not made, or not undone."""

    fix: str
    reason: str


class Capture(Struct, frozen=True):
    """What applying some fixes would write: at most one edit per unit, in the order to write."""

    edits: Sequence[Edit]
    skipped: Sequence[Skipped] = ()
    secrets: frozenset[str] = frozenset()  # what redactions destroy; never stored


def is_within(name: str, namespace: str) -> bool:
    """Whether a name is this namespace's, or goes on from it after "." or "/"."""
    return f"{name}.".startswith((f"{namespace}.", f"{namespace}/"))
