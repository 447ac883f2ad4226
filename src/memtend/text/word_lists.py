"""Lists of words, kept in a TOML file beside the module that uses them."""

import tomllib
from pathlib import Path


def word_lists(module_file: str) -> dict[str, frozenset[str]]:
    """The lists of `NAME.toml`, given the `__file__` of `NAME.py`. Each is a string of words."""
    lists = tomllib.loads(Path(module_file).with_suffix(".toml").read_text("utf-8"))
    return {name: frozenset(words.split()) for name, words in lists.items()}
