"""Keeping a record apart from its copies when something outside the memories refers to it."""

import json
import re
from collections.abc import Iterator

from msgspec.structs import replace

from memtend.model.digest import digest
from memtend.model.memory import KEY_MARK, Memory
from memtend.sources.field_names import FIELD_NAMES, name_key

_JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+"|-?\d[\d.eE+-]*)(\s*:)?')
_LINK = re.compile(r"(?:ids?|refs?|from|to|source|target|src|dst|parent|child(?:ren)?|links?|edges?)$")
_AMOUNT = re.compile(r"version|schema|count|total|size|limit|page|offset|weight|score|^nextid|^lastid")
_OWNERS = {*FIELD_NAMES["namespace"], *FIELD_NAMES["owner"]}


def as_referenced(memory: Memory, identity: object) -> Memory:
    """Only a copy of the same identity may replace it without review."""
    return replace(memory, section=memory.section + KEY_MARK + digest("referenced", str(identity)))


def is_link(field: str) -> bool:
    return bool(_LINK.search(name_key(field))) and name_key(field) not in _OWNERS


def possible_ids(text: str) -> Iterator[tuple[str, str]]:
    """The keys and values in a stretch of JSON that may be a record's id, each with the key before it."""
    field = ""
    for token, is_key in _JSON_TOKEN.findall(text):
        value = json.loads(token, strict=False) if token[0] == '"' else token
        if is_key:
            yield "", (field := value)
        elif name_key(field) not in _OWNERS and not _AMOUNT.search(name_key(field)):
            yield field, value
            yield field, re.split(r"[:/#]", value)[-1]  # "memories/2"
