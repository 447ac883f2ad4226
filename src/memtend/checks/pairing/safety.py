"""What, beside its text, can keep a memory from being dropped by a safe fix."""

import re
from typing import Any

from memtend.model.memory import Memory

_RELATIVE_TIME = re.compile(
    r"""(?ix) \b(?: today|tonight|tomorrow|yesterday|ago
    | (?:this|next|last)\ (?:morning|afternoon|evening|night|week|weekend|month|year|\w{3,6}day)
    | in\ \w{1,8}\ (?:hours|days|weeks|months) )\b | 今天 | 明天 | 昨天"""
)
_EMPTY: tuple[Any, ...] = (None, "", [], {})


def obstacle(kept: Memory, dropped: Memory) -> str:
    """Why a person should decide whether `kept` replaces `dropped`, or nothing."""
    if dropped.role == "instruction" or kept.role == "instruction":
        return "an instruction file is edited only when you ask"
    if (kept.section, kept.heading) != (dropped.section, dropped.heading):
        return "they stand in different places"
    if dropped.status == "confirmed" and (kept.status, kept.text) != ("confirmed", dropped.text):
        return "a person confirmed it"
    if kept.expires_at and (dropped.expires_at is None or dropped.expires_at > kept.expires_at):
        return "the copy would last longer"
    if days_differ(kept, dropped):
        return "they were written on different days, which changes what they refer to"
    if field := own_field(kept, dropped):
        return f"the copy's {field} would be lost"
    return ""


def days_differ(one: Memory, other: Memory) -> bool:
    """Whether a word such as "tomorrow" names another day in each."""
    days = {time and time.date() for time in (m.observed_at or m.created_at for m in (one, other))}
    return len(days) > 1 and bool(_RELATIVE_TIME.search(other.text))


def own_field(kept: Memory, dropped: Memory) -> str:
    """The first field in which `dropped` holds something that `kept` lacks."""
    for name, ours, theirs in (
        ("type", kept.type, dropped.type),
        ("class", kept.memory_class, dropped.memory_class),
        ("tags", list(kept.tags), list(dropped.tags)),
        ("context", _listed(kept.context), _listed(dropped.context)),
    ):
        if not _holds(ours, theirs):
            return name
    for key, value in dropped.metadata.items():
        if not _holds(kept.metadata.get(key), value):
            return f'"{key}" field'
    return ""


def _listed(context: str | None) -> list[str]:
    return [part.strip() for part in context.split(",")] if context else []


def _holds(ours: Any, theirs: Any) -> bool:
    if theirs in _EMPTY or ours == theirs:
        return True
    if isinstance(theirs, dict):
        known = ours if isinstance(ours, dict) else {}
        return all(_holds(known.get(key), v) for key, v in theirs.items())
    if isinstance(ours, list) and isinstance(theirs, list) and all(isinstance(v, str) for v in theirs):
        return set(theirs) <= {value for value in ours if isinstance(value, str)}
    return False
