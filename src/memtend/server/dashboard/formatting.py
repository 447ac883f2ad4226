"""Template filters that format times, numbers and states."""

import os
from datetime import UTC, datetime
from pathlib import PurePath
from zoneinfo import ZoneInfo

from markupsafe import Markup

from memtend.model.memory import Memory
from memtend.text.display import counted

_UNITS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))


def when(moment: datetime | None, otherwise: str = "never") -> Markup | str:
    """How long ago, or how far ahead. The exact time is its tooltip."""
    if moment is None:
        return otherwise
    ahead = (moment - datetime.now(UTC)).total_seconds()
    spans = (counted(round(abs(ahead) / size), unit) for unit, size in _UNITS if abs(ahead) >= size)
    if span := next(spans, None):
        words = f"in {span}" if ahead > 0 else f"{span} ago"
    else:
        words = "in a moment" if ahead > 1 else "just now"
    element = Markup('<time datetime="{}" title="{}">{}</time>')
    return element.format(moment.isoformat(), f"{moment:%Y-%m-%d %H:%M %Z}", words)


def zoned(moment: datetime, zone: str) -> str:
    return f"{moment.astimezone(ZoneInfo(zone)):%a %d %b, %H:%M}, {zone} time"


def without_folder(text: str, source: str) -> str:
    """Shorten the paths in a text to what follows the source's folder, or the folder that it lies in."""
    path = PurePath(source)
    for folder in (path, path.parent):
        if folder.is_absolute() and folder.name:
            text = text.replace(f"{folder}{os.sep}", "")
    return text


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {seconds % 60 // 1:.0f} s"


def number(count: int | None) -> str:
    return "–" if count is None else f"{count:,}"


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def state(memory: Memory) -> str:
    if memory.deleted:
        return "forgotten"
    if memory.archived:
        return "archived"
    if getattr(memory, "quarantined", False) and not memory.retired:
        return "quarantined"
    return memory.status if memory.retired or memory.is_live(datetime.now(UTC)) else "expired"
