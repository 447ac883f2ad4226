"""The YAML block at the top of a file."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from memtend.model.limits import NESTING_DEPTH

_KEY = re.compile(r"[A-Za-z_][\w-]*:(?: |$)")
# Agents write these as free text, colons and backticks included, and read them back so.
_FREE_TEXT = re.compile(r"(name|title|description): +([^\s\"'\[{|>].*)")
_NEEDS_QUOTES = re.compile(r"^[\W]|: |:$| #|[\n\t]")


@dataclass
class Frontmatter:
    end: int  # the index of the first line after it
    fields: dict[str, Any] = field(default_factory=dict)  # those under `metadata` too
    fault: str = ""

    def text(self, *keys: str) -> str:
        return next((value for key in keys if (value := self.fields.get(key)) and isinstance(value, str)), "")


def read_frontmatter(lines: Sequence[str], first: int) -> Frontmatter:
    if not _opens(lines, first):
        return Frontmatter(first)
    if (close := _close(lines, first)) is None:
        end = next((index for index in range(first, len(lines)) if not lines[index].strip()), len(lines))
        return Frontmatter(end, fault="is never closed with ---")
    matter = Frontmatter(close + 1)
    try:
        matter.fields = _load(lines[first + 1 : close])
    except ValueError as error:
        matter.fault = f"is not valid YAML ({error})"
        matter.fields = _description_in(lines[first + 1 : close])
    if empty := [key for key in ("name", "description") if matter.fields.get(key) == ""]:
        matter.fault = f"has an empty {' and '.join(empty)}"
    after = next((index for index in range(close + 1, len(lines)) if lines[index].strip()), close + 1)
    if _opens(lines, after) and (second := _close(lines, after)) is not None:
        inside = lines[after + 1 : second]
        if all(_KEY.match(line) or line[:1] in " -" for line in inside):
            matter.end, matter.fault = second + 1, "stands twice, so the second block is read as text"
    return matter


def scalar(text: str, like: str) -> str:
    """A value, quoted if it was before or has to be."""
    return json.dumps(text, ensure_ascii=False) if like[:1] in "\"'" or _NEEDS_QUOTES.search(text) else text


def _opens(lines: Sequence[str], index: int) -> bool:
    """A rule above prose or a heading opens no frontmatter."""
    return index + 1 < len(lines) and lines[index].rstrip() == "---" and bool(_KEY.match(lines[index + 1]))


def _close(lines: Sequence[str], first: int) -> int | None:
    closing = (index for index in range(first + 1, len(lines)) if lines[index].rstrip() in ("---", "..."))
    return next(closing, None)


def _load(lines: Sequence[str]) -> dict[str, Any]:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    source = "\n".join(map(_quoted, lines, [*lines[1:], ""]))
    try:
        depth = 0
        for event in yaml.parse(source, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > NESTING_DEPTH or isinstance(event, yaml.AliasEvent):
                return {}  # these can take any time and memory to expand
        fields = yaml.load(source, loader)
    except yaml.YAMLError as error:
        raise ValueError(getattr(error, "problem", None) or "it holds a control character") from error
    if not isinstance(fields, dict):
        raise ValueError("it is not a mapping")
    return fields.pop("metadata") | fields if isinstance(fields.get("metadata"), dict) else fields


def _description_in(lines: Sequence[str]) -> dict[str, Any]:
    """A description of one line is still a memory, though the YAML is broken."""
    for line, following in pairwise([*lines, "---"]):
        if line.startswith("description: ") and following[:1].strip():
            try:
                return _load([line])
            except ValueError:
                return {"description": line.partition(" ")[2].strip()}
    return {}


def _quoted(line: str, following: str) -> str:
    if (match := _FREE_TEXT.fullmatch(line)) and not following.startswith((" ", "\t")):
        return f"{match[1]}: {json.dumps(match[2].rstrip(), ensure_ascii=False)}"
    return line
