"""Reads the word lists that lie beside this file."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path


def table(name: str) -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def entries(listed: str) -> tuple[str, ...]:
    return tuple(entry.replace("+", " ") for entry in listed.split())


def either(words: Iterable[str]) -> str:
    """A pattern for the longest of some words."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"


WORDS = {name: entries(listed) for name, listed in table("words.toml").items()}
