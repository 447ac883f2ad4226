"""Every setting, with its default. service/settings.py loads them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(gt=0)]

JOURNAL_FILE, CACHE_FILE = "journal.db", "cache.db"  # under the home folder


class _Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class CheckSettings(_Section, frozen=True):
    disable: tuple[str, ...] = ()
    enable: tuple[str, ...] = ()  # checks that are off by default
    stale_days: Positive = 90
    effort: Positive = 1  # multiplies the time that the judge may spend on a large namespace


class EmbedderSettings(_Section, frozen=True):
    model: str = "Xenova/all-MiniLM-L6-v2"  # a hub name, a folder, or the model's name at `url`
    url: str | None = None  # an OpenAI-compatible endpoint


class LlmSettings(_Section, frozen=True):
    provider: Literal["openai", "anthropic", "bedrock"] = "openai"
    model: str | None = None  # without one, no LLM is used
    url: str | None = None


class TaskSettings(_Section, frozen=True):
    likely: bool = False  # the task makes the likely fixes too
    include: tuple[str, ...] = ()  # checks whose review fixes the task applies too
    timeout_seconds: Annotated[int, Meta(ge=1, le=31_536_000)] | None = None
    file: str | None = None  # the task file that this is meant for


class Settings(_Section, frozen=True):
    home: str = ""  # MEMTEND_HOME
    db: str = ""  # a path or a PostgreSQL URL; the loader defaults it to a file in `home`
    sources: tuple[str, ...] = ()  # used when a command names none
    backups_kept: Positive = 7
    audit_days: Annotated[int, Meta(ge=0, le=36_500)] = 365  # 0 keeps the audit log for ever
    check: CheckSettings = CheckSettings()
    embedder: EmbedderSettings = EmbedderSettings()
    llm: LlmSettings = LlmSettings()
    tasks: dict[str, TaskSettings] = {}
