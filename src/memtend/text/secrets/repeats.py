"""Finds a known secret again, where no label gives it away."""

import re
from collections.abc import Iterable, Iterator, Sequence

from memtend.text.secrets.redaction import any_of
from memtend.text.secrets.shapes import mixes_letters_and_digits

_SHORTEST = 8


def bare_repeats(secrets: Iterable[str], texts: Sequence[str]) -> Iterator[list[str]]:
    """For each text, those of the secrets that stand in it. Plain words and numbers are not looked for."""
    plain = sorted(
        secret for secret in secrets if len(secret) >= _SHORTEST and mixes_letters_and_digits(secret)
    )
    pattern = re.compile(rf"(?:{any_of(plain)})(?![A-Za-z0-9])")
    return (pattern.findall(text) if plain else [] for text in texts)
