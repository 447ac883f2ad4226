"""What a reader is asked about memories, what it answers, and what is kept of the answer."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from memtend.model.digest import digest
from memtend.model.memory import Memory

NEVER_VERIFIED = "never verified"
_ID_LENGTH = 10
_LEAD_IN_SCOPE = re.compile(r" ?before [0-9a-f]{32}$")  # a hash of the Markdown that it leads into


def is_markdown(memory: Memory) -> bool:
    return (memory.file or "").endswith((".md", ".mdc"))


def setting_of(memory: Memory) -> tuple[str, ...]:
    """What it stands under, in words that a person wrote."""
    scope = memory.scope and _LEAD_IN_SCOPE.sub("", memory.scope)
    return (scope, *memory.heading) if scope else memory.heading


def passage_id(owner: str, namespace: str, memory: Memory) -> str:
    """It changes with what the memory says, and not when its lines move or are wrapped anew."""
    words = memory.text.split()
    place = (owner, namespace, memory.file, setting_of(memory)[-1:])
    return digest(place, words, memory.context)[:_ID_LENGTH]


class Passage(Struct, frozen=True):
    """A memory as a reader is given it."""

    id: str
    location: str
    text: str
    why: str


class ReadingBatch(Struct, frozen=True, omit_defaults=True):
    """The memories that most need reading. They are about one repository, or are one namespace's."""

    memories: list[Passage]
    remaining: int  # due, and not in this batch
    related: list[Passage] = []  # with no repository: memories that were read before, to compare and cite
    repository: str | None = None  # what the evidence's paths start from

    def __str__(self) -> str:
        """It is much shorter than the JSON. A memory's lines are indented, so none can pose as a heading."""
        lines, last = [f"Repository: {self.repository}"] * bool(self.repository), None
        for passage in (*self.memories, *self.related):
            file, _, line = passage.location.rpartition(":")
            file, line = (file, f" line {line}") if line.isdigit() else (passage.location, "")
            why, _, setting = passage.why.partition("; under ")
            if last != (last := " ".join(f"== {file} {setting}".split())):
                lines.append(last)
            why = "" if why == NEVER_VERIFIED else f" ({why})"
            lines.append(f"[{passage.id}]{line}{why}: " + "\n  ".join(passage.text.splitlines()))
        end = f"{len(self.memories):,} to verify here, and {self.remaining:,} more after these."
        return "\n".join([*lines, end]) if self.memories else "Nothing is due."


class Citation(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One piece of evidence: a `path` with a `quote`, a `commit`, another `memory`, or an `absent` name."""

    path: str | None = None
    quote: str | None = None
    commit: str | None = None
    memory: str | None = None
    absent: str | None = None


class ReaderVerdict(Struct, frozen=True, omit_defaults=True):
    id: str
    verdict: Literal["true", "false", "unsure"]
    text: str | None = None  # the corrected wording
    evidence: tuple[Citation, ...] = ()


class RefusedVerdict(Struct, frozen=True):
    id: str
    reason: str


class Submission(Struct, frozen=True):
    """What became of a reader's verdicts."""

    accepted: list[str]
    refused: list[RefusedVerdict]
    refuted: int  # of the accepted ones
    remaining: int  # still due

    def __str__(self) -> str:
        taken = f"Accepted: {len(self.accepted):,}, of which false: {self.refuted:,}."
        return f"{taken} Still due: {self.remaining:,}."


class Basis(NamedTuple):
    """A piece of the code or of its history that a verdict rests on."""

    kind: str  # see checks/refuted/fingerprints.py
    subject: str
    quote: str = ""


class Verification(Struct, frozen=True, omit_defaults=True):
    """An accepted verdict, or the note that a reader left a memory out."""

    id: str
    verdict: Literal["true", "false", "unsure", "skipped"]
    at: datetime
    refs: tuple[str, ...] = ()  # of its memories and those that it cites, so that a purge finds it
    text: str | None = None
    evidence: tuple[Citation, ...] = ()
    rests_on: tuple[tuple[Basis, str], ...] = ()  # each with its fingerprint at the time
    refusal: str = ""  # why a later verdict was not taken


class Coverage(Struct, frozen=True):
    """How many memories a reader found true, found false, could not decide, and has yet to read."""

    verified: int = 0
    refuted: int = 0
    unsure: int = 0
    due: int = 0

    @classmethod
    def total(cls, parts: Iterable["Coverage | None"]) -> "Coverage | None":
        rows = [astuple(part) for part in parts if part]
        return cls(*map(sum, zip(*rows, strict=True))) if rows else None

    def __str__(self) -> str:
        read = f"{self.verified:,} of {sum(astuple(self)):,}"
        rest = {"refuted": self.refuted, "unsure": self.unsure, "due": self.due}
        return ", ".join([read, *(f"{count:,} {name}" for name, count in rest.items() if count)])
