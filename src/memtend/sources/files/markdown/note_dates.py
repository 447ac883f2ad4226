"""The dates, and the status, that a Markdown file gives its notes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from memtend.sources.field_names import FIELD_NAMES, STATUSES, name_key
from memtend.sources.files.markdown.blocks import Block
from memtend.text.dates import DATE, date_in, parse_time

_LEADING_DATE = re.compile(rf"(?:\[[ x]\] )?[*_\[(`]{{0,3}}(?P<date>{DATE.pattern})", re.IGNORECASE)
_STAMP = re.compile(
    r"[*_>( ]{0,4}(?:(?:last[ _-]|最[后後])?"
    r"(?P<verb>updated?|modified|reviewed|edited|created|date|更新)"
    rf"(?: on| at)?[*_:： ]{{1,6}})?(?:{DATE.pattern})"
    r"(?:[T ,]{1,2}\d\d?:\d\d[\w:+ .-]{0,16})?[*_.) ]{0,4}",
    re.IGNORECASE,
)
_ANNOTATION = re.compile(r"(?i)\b(observed|status): *(\w(?:[\w:-]*\w)?)")
_PROJECT = re.compile(r"<!-- *project:([^<>\n]+)-->")
_STAMPS_LENGTH = 200

Stamps = list[re.Match[str]]


def leading_date(text: str) -> str | None:
    match = _LEADING_DATE.match(text)
    return match["date"] if match else None


def annotated(comment: str) -> dict[str, Any]:
    """The Memory fields in a comment such as `<!-- observed: 2026-05-10 | status: superseded -->`."""
    if not comment.lstrip().startswith(("<!--", "[score=")):
        return {}
    fields = {name.lower(): value for name, value in _ANNOTATION.findall(comment)}
    status, observed = STATUSES.get(fields.get("status", "").lower(), {}), parse_time(fields.get("observed"))
    scope = {"project": f"project {match[1].strip().lower()}"} if (match := _PROJECT.search(comment)) else {}
    return status | scope | ({"observed_at": observed} if observed else {})


def stamps_in(block: Block, lines: Sequence[str]) -> Stamps:
    """A block's lines, if each is only a date stamp."""
    own = lines[block.first : block.last + 1]
    if block.kind != "paragraph" or sum(map(len, own)) > _STAMPS_LENGTH:
        return []
    found = [_STAMP.fullmatch(line.strip()) for line in own]
    return list(filter(None, found)) if all(found) else []


def file_times(
    name: str, frontmatter: Mapping[str, Any], stamps: Iterable[Stamps]
) -> dict[str, datetime | None]:
    """The Memory fields that a file's name, its frontmatter and a "Last updated" line fill in."""
    fields = {name_key(key): value for key, value in frontmatter.items()}
    times = {
        time: next(filter(None, (parse_time(fields.get(key)) for key in FIELD_NAMES[time])), None)
        for time in ("created_at", "updated_at", "expires_at")
    }
    labelled = [found for found in stamps if found and found[0]["verb"]]
    if len(labelled) == 1:  # several would each speak for a section
        for stamp in labelled[0]:
            time = "created_at" if (stamp["verb"] or "").lower() in ("created", "date") else "updated_at"
            times[time] = max(filter(None, (times[time], date_in(stamp[0]))), default=None)
    return times | {"created_at": date_in(PurePosixPath(name).name.replace("_", "-")) or times["created_at"]}
