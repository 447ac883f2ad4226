"""What a check may see of one namespace."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.finding import Finding, Severity, Unchecked
from memtend.model.fix import Add, Change, Fix, Retire, Rewrite, Target
from memtend.model.index import Index
from memtend.model.layout import Layout
from memtend.model.memory import Memory, Session
from memtend.model.source import Capabilities
from memtend.model.verification import Verification

FINDING_ID_LENGTH = 12


class Repository(Struct, frozen=True):
    """The code that a namespace's memories talk about."""

    root: str
    named: bool = False  # by the user, so its absence is "could not check"


class Instructions(Struct, frozen=True):
    """An instruction file or system prompt, which the agent already has."""

    location: str
    text: str


class Snapshot(Struct, frozen=True, kw_only=True):
    """One namespace of one source, retired memories included."""

    source: str  # Address.key
    namespace: str
    owner: str = ""
    capabilities: Capabilities
    memories: Sequence[Memory]
    vectors: Any = None  # stored vectors: a float32 array, a row per memory, zeros where missing
    unreadable: Sequence[Unchecked] = ()
    indexes: Sequence[Index] = ()
    layout: Layout | None = None
    repository: Repository | None = None
    instructions: Sequence[Instructions] = ()
    sessions: Sequence[Session] = ()
    verifications: Mapping[str, Verification] = {}  # readers' verdicts, by id
    doubt: str = ""  # why no fix here is safe, if none is

    def finding(
        self,
        check: str,
        severity: Severity,
        message: str,
        memories: Sequence[Memory] = (),
        fix: Fix | None = None,
        *,
        key: str = "",
        location: str = "",
    ) -> Finding:
        """Make a finding. `key` tells apart one check's findings on the same memories, or on none."""
        subjects = sorted({(m.file or "", m.scope, m.heading, m.text) for m in memories})
        identity = digest(check, self.source, self.owner, self.namespace, subjects, key)
        finding_id = identity[:FINDING_ID_LENGTH]
        return Finding(
            id=finding_id,
            check=check,
            severity=severity,
            message=message,
            location=location or (memories[0].location if memories else self.namespace),
            memories=tuple(memories),
            fix=fix and replace(fix, id=finding_id, namespace=self.namespace, owner=self.owner),
            source=self.source,
            namespace=self.namespace,
            owner=self.owner,
        )

    def merge(self, longest: Memory, others: Sequence[Memory], text: str) -> tuple[Change, ...]:
        """The changes that put one merged text in place of several memories, in this source."""
        if self.capabilities.retires_softly and "add" in self.capabilities.changes:
            merged = (longest, *others)
            contexts = dict.fromkeys(memory.context for memory in merged if memory.context)
            tags = tuple(dict.fromkeys(tag for memory in merged for tag in memory.tags))
            originals = tuple(map(Target.of, merged))
            return (Add(text, longest.type, ", ".join(contexts) or None, tags, originals),)
        kept = Target.of(longest)
        return (Rewrite(kept, text), *(Retire(Target.of(m), "merged", kept) for m in others))
