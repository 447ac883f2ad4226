"""A memory, as every source presents it."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from memtend.model.digest import digest

SESSION_REF = "session:"
KEY_MARK = "|key:"  # in a section, before the part that comes from the record's key
MASKED_REF = "masked:"  # in place of a ref that holds a credential. No source finds it.

Status = Literal["unconfirmed", "confirmed", "superseded", "resolved"]

# note         an ordinary memory
# log          an entry of a dated log: history, never a duplicate, a conflict or stale
# instruction  written by a person (CLAUDE.md, AGENTS.md): review fixes only
# summary      a frontmatter description or an index line: never retired as a duplicate
# file         a topic file's whole body, beside its notes: compared for equality only
# markup       headings, code blocks, broken records: only `secret` and `injection` read it
Role = Literal["note", "log", "instruction", "summary", "file", "markup"]
STATEMENT_ROLES = frozenset({"note", "log", "instruction"})


class Memory(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One statement and what is known about it. All times carry a zone."""

    id: str  # the source's own where it has one, so not always unique
    ref: str  # unique in the source; how the source finds this memory again
    version: str  # changes whenever the stored record does
    location: str  # for people: "notes.jsonl:17"
    text: str
    role: Role = "note"

    file: str | None = None  # absolute path of the file that holds it
    line: int | None = None
    heading: tuple[str, ...] = ()  # part of its meaning
    about: str | None = None  # for a summary, the absolute path of the file that it describes
    scope: str = ""  # only memories of one scope are compared (a graph's entity)
    section: str = ""  # a safe or likely fix stays inside one section (a heading of one file, a mem0 run)
    fragment: bool = False  # a lead-in, a step, a "Why:" or a "see also": part of the note beside it
    depends_on: str = ""  # what else may be part of its meaning; only a copy that shares it is proved

    type: str | None = None
    memory_class: str | None = None
    tags: tuple[str, ...] = ()
    context: str | None = None
    session: str | None = None
    anonymous: bool = False  # no field says whose it is, so its session may be all that does
    metadata: Mapping[str, Any] = {}  # every other field, ids and timestamps aside

    status: Status = "unconfirmed"
    successor: str | None = None
    deleted: bool = False
    archived: bool = False

    created_at: datetime | None = None
    updated_at: datetime | None = None
    observed_at: datetime | None = None
    used_at: datetime | None = None
    expires_at: datetime | None = None
    status_changed_at: datetime | None = None

    @property
    def retired(self) -> bool:
        return self.deleted or self.archived or self.status in ("superseded", "resolved")

    @property
    def stated_at(self) -> datetime | None:
        """When the statement was last known to hold, which is what orders a conflict."""
        return self.observed_at or self.updated_at or self.created_at

    @property
    def touched_at(self) -> datetime | None:
        """When it was last changed or used."""
        times = (self.created_at, self.updated_at, self.observed_at, self.used_at, self.status_changed_at)
        return max(filter(None, times), default=None)

    def is_live(self, now: datetime) -> bool:
        return not self.retired and (self.expires_at is None or self.expires_at > now)

    def strings(self) -> Iterator[str]:
        """Everything in it that a user wrote, the text first."""
        yield self.text
        if self.context:
            yield self.context
        yield from self.tags
        if self.metadata:
            yield from strings_in(self.metadata)

    @property
    def all_text(self) -> str:
        return "\n\n".join(self.strings()) if self.context or self.tags or self.metadata else self.text

    def names(self) -> tuple[str | None, ...]:
        """What it is called, filed under and described by."""
        own = (
            self.id,
            self.file,
            self.scope,
            self.section,
            self.depends_on,
            self.type,
            self.session,
            self.successor,
        )
        return (*own, *_keys_in(self.metadata)) if self.metadata else own


class Session(Struct, frozen=True, kw_only=True):
    """An agent's working session, which memories come from."""

    id: str
    title: str | None = None
    summary: str | None = None
    agent: str | None = None
    started_at: datetime | None = None

    def as_memory(self, owner: str) -> Memory:
        """Its title and summary, in the form that is searched for secrets."""
        return Memory(
            id=self.id,
            ref=SESSION_REF + json.dumps([owner, self.id]),
            version=digest(self.title, self.summary),
            location=f"session {self.id}",
            text="\n".join(filter(None, (self.title, self.summary))),
            role="markup",
        )


def _keys_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from map(str, value)
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            if isinstance(item, dict | list | tuple):
                yield from _keys_in(item)


def strings_in(value: object) -> Iterator[str]:
    """The string values of a JSON value, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for item in value.values():
            yield from strings_in(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item)
