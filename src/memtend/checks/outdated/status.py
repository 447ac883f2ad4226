"""Whether a sentence calls some work pending, or done."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from memtend.text.prefilter import cues_of
from memtend.text.word_lists import toml_beside

WorkState = Literal["pending", "done"]

_PATTERNS = {
    name: re.compile("|".join(patterns), re.IGNORECASE) for name, patterns in toml_beside(__file__).items()
}
PENDING_CUES = cues_of(_PATTERNS["pending"])  # every pending sentence holds one


@lru_cache(maxsize=1 << 12)
def status_of(sentence: str) -> WorkState | None:
    """What a sentence, or one clause of it, states. A supposition or a denial states nothing."""
    state: WorkState
    for state in ("pending", "done"):
        if found := _PATTERNS[state].search(sentence):
            denied = _PATTERNS[f"not_{state}"].search(sentence.replace(found[0], " "))
            return None if denied or is_supposed(sentence) else state
    return None


def is_supposed(sentence: str) -> bool:
    return bool(_PATTERNS["supposed"].search(sentence))


@lru_cache(maxsize=1 << 12)
def status_under(headings: Sequence[str]) -> WorkState | None:
    """What the nearest heading that speaks of it, such as "Next steps", says of the items below."""
    for heading in reversed(headings):
        title = re.sub(r"^[\W\d]+", "", heading)
        if _PATTERNS["pending_heading"].match(title):
            return "pending"
        if _PATTERNS["done_heading"].match(title):
            return "done"
    return None


@lru_cache(maxsize=1 << 12)
def names_focus(title: str) -> bool:
    """Whether a heading or a label, such as "Current focus", stands for the work of the moment."""
    return bool(_PATTERNS["focus"].search(re.sub(r"^[\W\d]+", "", title)))
