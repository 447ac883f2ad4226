"""When one memory may replace another that says the same, and which of them survives.

The `duplicate` check, the store's writes and its purge all decide by this module.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from memtend.model.memory import Memory
from memtend.text import sentence_kinds as kinds
from memtend.text.normalise import is_same_text, outline

Objection = Callable[[Memory, Memory], str]  # why the first may not replace the second, or nothing
Group = tuple[Memory, list[Memory]]  # a survivor and its copies

_ONE_WRITE = timedelta(minutes=1)  # a retry, or one batch
_TRIED = 8  # of many memories that cannot replace each other, only so many are tried as survivors
_EMPTY: tuple[Any, ...] = (None, "", [], {})
_EVENT_KINDS = ("episod", "event", "log", "activity", "incident", "measure", "reading", "transaction")
_SPEAKER_FIELDS = frozenset({"role", "speaker", "sender", "from"})
_SPEAKERS = frozenset({"user", "human", "assistant", "ai", "bot"})
_NEVER = datetime.min.replace(tzinfo=UTC)


def rank(memory: Memory) -> tuple[bool, bool, bool, bool, datetime]:
    """Of memories that could replace each other, the one of greatest rank survives."""
    return (
        not memory.deleted,
        not memory.retired,
        memory.status == "confirmed",
        memory.memory_class is not None and memory.observed_at is not None,
        memory.stated_at or _NEVER,
    )


def survivors(ranked: Iterable[Memory], objection: Objection) -> list[Group]:
    """Divide memories of one wording, best first, into those that stay and the copies that each replaces."""
    places: defaultdict[object, dict[str, Group]] = defaultdict(dict)
    for memory in ranked:
        staying = places[memory.section, memory.heading]
        tried = dict.fromkeys([*islice(staying, _TRIED), *islice(reversed(staying), _TRIED)])
        if kept := next((ref for ref in tried if not objection(staying[ref][0], memory)), None):
            staying[kept][1].append(memory)
            continue
        # It holds more than those before it, so some of them may give way to it.
        copies: list[Memory] = []
        for ref in tried:
            group = [staying[ref][0], *staying[ref][1]]
            if not any(objection(memory, member) for member in group):
                copies += group
                del staying[ref]
        staying[memory.ref] = (memory, copies)
    return [group for staying in places.values() for group in staying.values()]


def unproved(kept: Memory, dropped: Memory) -> str:
    """Why it is not certain that nothing is lost with `dropped`. Only known-harmless differences pass."""
    if why := needs_review(kept, dropped):
        return why
    if not is_same_text(kept.text, dropped.text):
        return "their words differ"
    if dropped.depends_on not in ("", kept.depends_on):
        return "its neighbours, name or id may be part of its meaning"
    if (kept.context or "") != (dropped.context or "") or _filled(kept.metadata) != _filled(dropped.metadata):
        return "the survivor has a context or field that may narrow it"
    if kept.session != dropped.session:
        return "they come from different sessions"
    # Only one exact moment shows that an event was written down twice.
    if _tells_event(dropped) and not (_time(kept) == _time(dropped) and _has_time_of_day(dropped)):
        return "it may have happened twice"
    if _are_apart(kept, dropped) and not kinds.is_lasting(dropped.text):
        return "they were written at different times"
    return ""


def needs_review(kept: Memory, dropped: Memory) -> str:
    """Why two memories may be two facts even if their texts say the same, or nothing."""
    if dropped.role == "instruction" or kept.role == "instruction":
        return "an instruction file is edited only when you ask"
    if (kept.section, kept.heading) != (dropped.section, dropped.heading):
        return "they stand in different places, or under different names"
    if dropped.status == "confirmed" and (kept.status, kept.text) != ("confirmed", dropped.text):
        return "a person confirmed it"
    if kept.expires_at and (dropped.expires_at is None or dropped.expires_at > kept.expires_at):
        return "the copy would last longer"
    if may_be_two_events(kept, dropped):
        return "each may record an event of its own"
    if (
        (kept.anonymous or dropped.anonymous)
        and kept.session != dropped.session
        and kinds.is_personal(dropped.text)
    ):
        return "their sessions may be those of two people"
    if field := own_field(kept, dropped):
        return f"the copy's {field} would be lost"
    return ""


def are_two_days(one: Memory, other: Memory) -> bool:
    """Whether a word such as "tomorrow" names another day in each."""
    days = {time and time.date() for time in map(_time, (one, other))}
    return len(days) > 1 and kinds.has_relative_time(other.text)


def are_two_events(one: Memory, other: Memory) -> bool:
    """Whether they plainly tell of two occasions."""
    if _is_turn(one) or _is_turn(other):
        return True
    if not _are_apart(one, other):
        return False
    if are_two_days(one, other) or _is_labelled_event(one) or _is_labelled_event(other):
        return True
    return kinds.are_like_events(one.text, other.text)


def may_be_two_events(one: Memory, other: Memory) -> bool:
    if are_two_events(one, other):
        return True
    if not _are_apart(one, other):  # a bare date has room for two doses
        return _time(other) is not None and not _has_time_of_day(other) and _tells_event(other)
    if kinds.is_lasting(other.text):
        return False
    is_observed = one.observed_at is not None and other.observed_at is not None
    # A log repeats its words exactly, as "Evening dose" does.
    return outline(one.text) == outline(other.text) and (
        is_observed or not kinds.is_statement(other.text) or kinds.may_be_passing(other.text)
    )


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


def _time(memory: Memory) -> datetime | None:
    return memory.observed_at or memory.created_at or memory.updated_at


def _are_apart(one: Memory, other: Memory) -> bool:
    first, second = _time(one), _time(other)
    if first is None or second is None or first == second:
        return first != second
    is_observed = one.observed_at is not None or other.observed_at is not None
    return is_observed or abs(first - second) > _ONE_WRITE or first.date() != second.date()


def _has_time_of_day(memory: Memory) -> bool:
    time = _time(memory)
    return time is not None and any((time.hour, time.minute, time.second))


def _tells_event(memory: Memory) -> bool:
    return _is_labelled_event(memory) or kinds.is_event(memory.text)


def _is_labelled_event(memory: Memory) -> bool:
    labels = filter(None, (memory.memory_class, memory.type))
    return any(label.lower().startswith(_EVENT_KINDS) for label in labels)


def _is_turn(memory: Memory) -> bool:
    """Whether it is a message of a conversation, where "Yes" may answer many questions."""
    has_speaker = any(key.rpartition(".")[2].lower() in _SPEAKER_FIELDS for key in memory.metadata)
    speaker, colon, _ = memory.text[:12].partition(":")
    is_quoted = bool(colon) and speaker.strip("*[<>] ").lower() in _SPEAKERS
    return has_speaker or is_quoted or (memory.type or "").lower() in _SPEAKERS - {"user"} | {"message"}


def _filled(metadata: Any) -> dict[str, Any]:
    return {key: value for key, value in metadata.items() if value not in _EMPTY}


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
