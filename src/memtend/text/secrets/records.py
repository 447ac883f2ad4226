"""Credentials that are told by their record: its key or title is the label, and its text is the value."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from memtend.model.memory import Memory
from memtend.text.secrets.labels import label_in_title, names_credential, secret_in_field
from memtend.text.secrets.shapes import is_strong_password, mixes_letters_and_digits
from memtend.text.secrets.word_lists import WORDS
from memtend.text.token_forms import SecretSpan

_LONGEST_VALUE = 300
_WORD = re.compile(r"[^\s\"'`()]+(?<![.,;:])")


@lru_cache(maxsize=4096)
def _is_among(field: object, names: str) -> bool:
    return re.sub(r"[\W_]", "", str(field).rpartition(".")[2].lower()) in WORDS[names]


def may_hold_credential(field: object) -> bool:
    """Whether a field names a credential, or holds the value of whatever its record is called."""
    return names_credential(field) or _is_among(field, "value_fields")


def record_secrets(value: object, label: str = "") -> Iterator[tuple[str, SecretSpan]]:
    """Each with the string that holds it. `label` is the key that the value stands under."""
    if isinstance(value, Memory):
        yield from _in_memory(value)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from record_secrets(item, label)
    elif isinstance(value, Mapping):
        label = _title_of(value) or label
        for key, item in value.items():
            if isinstance(item, dict | list):
                inner = label if _is_among(key, "value_fields") else label_in_title(str(key))
                yield from record_secrets(item, inner)
            elif label and type(item) in (str, int) and _is_among(key, "value_fields"):
                yield from _in_value(label, str(item))


def _in_memory(memory: Memory) -> Iterator[tuple[str, SecretSpan]]:
    text, label = memory.text, label_in_title(memory.id) or _title_of(memory.metadata)
    if label:
        yield from _in_value(label, text)
    elif " " not in text and mixes_letters_and_digits(text):
        # These are shared by many memories, so a plain word below them is no password.
        titles = (*memory.heading[-1:], memory.context, memory.scope, memory.type, *memory.tags)
        if shared := next(filter(None, map(label_in_title, filter(None, titles))), ""):
            yield from _in_value(shared, text)
    if any(isinstance(v, dict | list) or _is_among(k, "value_fields") for k, v in memory.metadata.items()):
        yield from record_secrets(memory.metadata, label or label_in_title(text))


def _title_of(record: Mapping[str, Any]) -> str:
    for key, title in record.items():
        if isinstance(title, str) and _is_among(key, "title_fields") and (label := label_in_title(title)):
            return label
    return ""


def _in_value(label: str, text: str) -> Iterator[tuple[str, SecretSpan]]:
    if len(words := text.split()) == 1:
        yield from ((words[0], span) for span in secret_in_field(label, words[0], assigned=False))
    elif len(text) <= _LONGEST_VALUE:  # "X (guests only)"
        for word in filter(is_strong_password, _WORD.findall(text)):
            for span in secret_in_field(label, word):
                yield word, span if text.startswith(word) else span._replace(certainty="guess")
