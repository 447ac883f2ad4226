"""Lists of words and other data, kept in a TOML file beside the module that uses them."""

import tomllib
from pathlib import Path
from typing import Any


def toml_beside(module_file: str, name: str = "") -> dict[str, Any]:
    """The file of that name beside a module, given its `__file__`. By default, `NAME.toml` for `NAME.py`."""
    module = Path(module_file)
    return tomllib.loads((module.with_name(name) if name else module.with_suffix(".toml")).read_text("utf-8"))


def word_lists(module_file: str) -> dict[str, frozenset[str]]:
    """The lists in a module's TOML file. Each is a string of words."""
    return {name: frozenset(words.split()) for name, words in toml_beside(module_file).items()}
