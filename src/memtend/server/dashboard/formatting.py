"""Template filters that format times, numbers and states."""

import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import PurePath
from zoneinfo import ZoneInfo

from markupsafe import Markup

from memtend.model.memory import Memory
from memtend.text.display import counted

_UNITS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))
_PART = r"[^\s/\\]++"
_QUOTE_OR_PATH = re.compile(
    rf'`[^`]*`|"[^"]*"|“[^”]*”|(?<!\S)(?:[A-Z]:)?(?:[/\\]{_PART})+[/\\]({_PART}[/\\]{_PART})'
)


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


def without_folder(text: str, *sources: str) -> str:
    """Shorten the paths in a text to what follows a source's folder, or the folder that it lies in."""
    paths = [folder for path in map(PurePath, sources) for folder in (path, path.parent)]
    for folder in sorted(paths, key=lambda path: -len(path.parts)):
        if folder.is_absolute() and folder.name:
            text = text.replace(f"{folder}{os.sep}", "")
    return text


def with_short_paths(message: str) -> str:
    """Cut each absolute path to its last two parts. What the message quotes stays as it is."""
    return _QUOTE_OR_PATH.sub(lambda found: found[1] or found[0], message)


def shortest_name(path: str, others: Iterable[str]) -> str:
    """The last two parts of a path, or as many more as tell it from the others."""
    parts, rest = PurePath(path).parts[1:], [PurePath(other).parts for other in others if other != path]
    ends = (parts[-length:] for length in range(2, len(parts)))
    return "/".join(next((end for end in ends if all(r[-len(end) :] != end for r in rest)), parts)) or path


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
