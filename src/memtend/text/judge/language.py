"""Whether a text is in English, the one language that the model was measured on."""

import re
from collections.abc import Callable

from memtend.text.words import word_set

_ENGLISH = word_set(
    """the is are were be been has have had does of to for from by with and or but that this it its they
    their she his her my we our you your not never always should must when which at on uses use"""
)
_FOREIGN = word_set(
    """der die das den dem ist sind und nicht ein eine einen mit auf für von zu wird im ich nach bei
    le la les est sont et une du des pas dans pour avec sur au aux il je ne qui
    el los las es una del que en por para con su al y se está
    não uma um é os da em na com di che è gli della sono het een van niet op voor zijn
    och är att på inte och og er ikke jest nie się w z ve bir için yang dan tidak ja ei"""
)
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
