"""Reads the word lists that lie beside this file."""

import re
from collections.abc import Iterable

from memtend.text.word_lists import toml_beside


def table(name: str) -> dict[str, str]:
    return toml_beside(__file__, name)


def entries(listed: str) -> tuple[str, ...]:
    return tuple(entry.replace("+", " ") for entry in listed.split())


def either(words: Iterable[str]) -> str:
    """A pattern for the longest of some words."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"


WORDS = {name: entries(listed) for name, listed in table("words.toml").items()}
