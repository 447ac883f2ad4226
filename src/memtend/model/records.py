"""The values that memtend's own store returns: memories, hits, answers, pages and counts."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from memtend.model.errors import AccessError
from memtend.model.memory import Memory, Status

MemoryClass = Literal["episodic", "semantic", "procedural", "working", "document"]
# The ways in which a memory is out of use. Recall and listings leave each out unless it is included.
HiddenState = Literal["deleted", "expired", "superseded", "resolved", "archived", "quarantined"]

# The rule for an agent's prompt.
ASK_BEFORE_ACTING = (
    "Before an irreversible act that rests on a stored fact (sending mail, booking, ordering, writing to"
    " another system, delegating), state the fact and its date, and wait for the user's word. Skip this if"
    " the memory is marked as confirmed, or if the user gave you the fact in this conversation. A look-up"
    " never needs it. If there is nobody to ask, go ahead, and record which memory and date you relied on."
)

Item = TypeVar("Item")


class Record(Memory, frozen=True, kw_only=True, omit_defaults=False):
    """A memory in memtend's own store."""

    owner: str
    namespace: str
    content: str  # hash of the text
    agent: str | None = None
    reason: str | None = None  # why it was superseded or resolved
    quarantined: bool = False  # it may be an injection, so it is out of use until a person releases it

    def is_live(self, now: datetime) -> bool:
        return not self.quarantined and super().is_live(now)

    def names(self) -> tuple[str | None, ...]:
        return (*super().names(), self.namespace)


class Remembered(Record, frozen=True, kw_only=True):
    """A memory, and what writing it did."""

    repeated: bool = False  # the text was there already
    queued: str | None = None  # why it has no vector yet; keywords find it meanwhile
    review: tuple[str, ...] = ()  # findings that ask a person to let it supersede confirmed memories
    declined: tuple[str, ...] = ()  # confirmed memories that a person has refused to let it supersede
    masked: tuple[str, ...] = ()  # the kinds of credential that were taken out before it was stored
    suspected: tuple[str, ...] = ()  # the kinds that it may hold; a guess is stored, and hidden in output
    conflicts: tuple[str, ...] = ()  # memories that it contradicts; they stay in use
    repeats: tuple[str, ...] = ()  # memories that say the same in other words, or more or less of it


class Hit(Record, frozen=True, kw_only=True):
    score: float
    conflicts: tuple[str, ...] = ()  # memories in use that are known to contradict it


class Wording(Struct, frozen=True):
    """What a memory said before an edit."""

    text: str
    context: str | None
    stated_at: datetime
    replaced_at: datetime


class Hits(list[Hit]):
    """What one recall found, the best first."""

    answer: str = ""  # the id of the answer that it opened
    degraded: str | None = None  # why only keywords were searched


class Affected(list[Record]):
    """What a forgetting hid, or a restoring brought back, of the memories that the caller may read."""

    others: int = 0  # other users' memories that went the same way
    replaced: Sequence[Record] = ()  # what they had superseded, which went the opposite way
    others_replaced: int = 0  # other users' memories that went the opposite way


class Filter(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Which memories a recall or a listing may give."""

    namespace: tuple[str, ...] = ()  # each with all that lies below it
    exact: bool = False  # without what lies below
    type: str | None = None
    memory_class: MemoryClass | None = None
    tags: tuple[str, ...] = ()  # all of them
    metadata: Mapping[str, str | float | bool | None] = {}  # all of these top-level fields
    session: str | None = None
    agent: str | None = None
    status: Status | None = None
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None  # those in use at that time, in the wording that they had
    include: frozenset[HiddenState] = frozenset()
    only: HiddenState | None = None


class Answer(Struct, frozen=True, kw_only=True):
    """The memories behind one of an agent's answers."""

    id: str
    agent: str | None
    session: str | None
    created_at: datetime
    used: Sequence[Record]
    stored: Sequence[Record]
    given: Mapping[str, str] = {}  # by id, the text that the agent got of those that have been reworded since


class Lineage(Struct, frozen=True, kw_only=True):
    replaced: Sequence[Record]
    replaced_by: Sequence[Record]  # in order, up to the current one
    derived_from: Sequence[Record]
    derived: Sequence[Record]
    reopened: Sequence[Record] = ()  # it replaced them, and they are back while it is forgotten


class AuditEntry(Struct, frozen=True, kw_only=True):
    id: int
    at: datetime
    owner: str
    agent: str | None
    task: str | None
    action: str
    refused: bool
    namespace: str | None
    memory: str | None
    detail: Mapping[str, Any]


class Page(Struct, Generic[Item], frozen=True):
    items: Sequence[Item]
    total: int
    offset: int
    limit: int


class NamespaceCount(Struct, frozen=True):
    owner: str
    name: str
    active: int
    total: int


class Counts(Struct, frozen=True, kw_only=True):
    """The breakdowns count active memories, the commonest first."""

    total: int
    active: int
    confirmed: int
    hidden: Mapping[str, int]
    types: Mapping[str, int]
    repos: Mapping[str, int]
    tools: Mapping[str, int]
    clients: Mapping[str, int]


class Growth(Struct, frozen=True):
    day: date  # in UTC
    added: int
    total: int


class HeldForReviewError(AccessError):
    """An agent asked to change a confirmed memory, so a person is asked instead."""

    def __init__(self, memory: str, finding: str) -> None:
        super().__init__(
            f"Memory {memory} is confirmed, so a person must agree. The request waits as finding {finding}."
        )
        self.finding = finding
