"""Whether a text is in English, the one language that the model was measured on."""

import re
from collections.abc import Callable

from memtend.text.word_lists import word_lists

_WORDS = word_lists(__file__)
_ENGLISH = _WORDS["english"]
_FOREIGN = _WORDS["foreign"]
_CODE = re.compile(r"`[^`\n]{1,500}`")
_WORD = re.compile(r"(?<![\w./-])[^\W\d_]+(?![\w/-]|\.\w)")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff]")


def is_english(text: str, knows: Callable[[str], bool]) -> bool:
    """`knows` says whether a word is in the model's vocabulary."""
    if len(_OTHER_SCRIPT.findall(text)) > 1:
        return False
    first, *rest = _WORD.findall(_CODE.sub(" ", text)) or [""]
    # Names are in no language.
    ordinary = [first.lower(), *filter(str.islower, rest)]
    english = sum(word in _ENGLISH for word in ordinary)
    foreign = sum(word in _FOREIGN for word in ordinary)
    if foreign >= max(english, 1):
        return False
    return english > 1 or 2 * (english + sum(map(knows, ordinary))) > len(ordinary)
