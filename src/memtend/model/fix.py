"""Changes, and the fixes that group them."""

from typing import Any, Literal, Self

from msgspec import UNSET, Struct, UnsetType

from memtend.model.memory import Memory

Safety = Literal["safe", "review"]
Tier = Literal["safe", "likely", "review"]
ChangeKind = Literal["retire", "rewrite", "add", "archive", "redact", "repair-index"]
IndexAction = Literal["drop", "add", "replace"]


class Target(Struct, frozen=True, gc=False):
    """A memory as it was when a fix was made."""

    id: str
    ref: str
    version: str

    @classmethod
    def of(cls, memory: Memory) -> Self:
        return cls(memory.id, memory.ref, memory.version)


class Retire(Struct, frozen=True, tag="retire", tag_field="change"):
    """Take a memory out of use: superseded if it has a successor, else resolved."""

    target: Target
    reason: str
    successor: Target | None = None
    forgets: bool | UnsetType = UNSET  # in memtend's store: hide it and all that was derived from it


class Rewrite(Struct, frozen=True, tag="rewrite", tag_field="change"):
    """Replace a memory's text, and its context too if one is given."""

    target: Target
    text: str
    context: str | None = None
    fields: dict[str, Any] | UnsetType = UNSET  # in memtend's store: the rest of an agent's edit, as JSON


class Add(Struct, frozen=True, tag="add", tag_field="change"):
    """Write a new memory in the fix's namespace, retiring those that it supersedes."""

    text: str
    type: str | None = None
    context: str | None = None
    tags: tuple[str, ...] = ()
    supersedes: tuple[Target, ...] = ()


class Archive(Struct, frozen=True, tag="archive", tag_field="change"):
    """Drop a memory from the indexes and keep its record."""

    target: Target
    reason: str = ""


class Redact(Struct, frozen=True, tag="redact", tag_field="change"):
    """Destroy the secrets in a memory. It names none: the source finds them again."""

    target: Target
    guesses: bool = False  # also what only may be a secret, here and in the fix's other memories
    personal: tuple[str, ...] = ()  # these kinds of personal data, and no secrets
    removes: bool = False  # the source cannot embed the new text, so the whole memory goes


class RepairIndex(Struct, frozen=True, tag="repair-index", tag_field="change"):
    """Correct one entry of an index. `old` and `new` are its text, in an index of text."""

    index: str
    entry: str
    action: IndexAction
    old: str = ""
    new: str = ""


Change = Retire | Rewrite | Add | Archive | Redact | RepairIndex


def kind_of(change: Change) -> str:
    return str(change.__struct_config__.tag)


def targets_of(change: Change) -> tuple[Target, ...]:
    """The memories that a change alters."""
    if isinstance(change, Add):
        return change.supersedes
    return () if isinstance(change, RepairIndex) else (change.target,)


class Fix(Struct, frozen=True):
    """Changes that are made together or not at all."""

    safety: Safety
    summary: str  # imperative, for a person: "Remove 2 copies"
    changes: tuple[Change, ...]
    keeps: tuple[Target, ...] = ()  # evidence that must be unchanged, successors aside
    likely: bool = False  # a review fix that is probably right, which `fix --likely` makes
    one_by_one: bool = False  # made only when a person names its finding, never by check or in bulk
    needs_person: bool = False  # set by the engine: no unattended run may make it
    # Snapshot.finding fills these in.
    id: str = ""
    namespace: str = ""
    owner: str = ""

    @property
    def tier(self) -> Tier:
        return "likely" if self.likely else self.safety

    @property
    def alters(self) -> list[Target]:
        return [target for change in self.changes for target in targets_of(change)]

    @property
    def relies_on(self) -> list[Target]:
        """Memories that the fix needs as they were read, whether or not it alters them."""
        successors = (c.successor for c in self.changes if isinstance(c, Retire) and c.successor)
        return list(dict.fromkeys([*self.keeps, *successors]))

    @property
    def retires(self) -> list[Target]:
        retiring = (change for change in self.changes if isinstance(change, Retire | Add))
        return [target for change in retiring for target in targets_of(change)]

    @property
    def destroys(self) -> bool:
        return any(isinstance(change, Redact) for change in self.changes)
