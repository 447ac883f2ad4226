"""The words of a text, and their stems."""

import re
from functools import lru_cache

from memtend.text.normalise import plain

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
EMOJI = re.compile("[\u2600-\u27bf\u2b00-\u2bff\u23e9-\u23fa\U0001f1e6-\U0001faff][\ufe0f\u200d]*")


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


FUNCTION_WORDS = word_set(
    """a an the this that these those is are was were be been being am has have had having do does did
    of in on at to for from by with as into onto about and or but so then than it its they them their
    he him his she her i me my we us our you your who whom whose which what when where there here
    will would shall should can could must also very s t"""
)

_WORD = re.compile(rf"\[[ xX]\]|[{UNSPACED}]|(?:[^\s{UNSPACED},;()\[\]\"`—]|(?<=\d),(?=\d))+")
_CONTRACTION = re.compile(r"\b(?:(can)(?:not|'t)|(won)'t|(\w{2,6})n't)\b", re.IGNORECASE)
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ments?|ings?|ions?|ie[sd]|ers?|e[sd]|ly|(?<!s)s|[ey])$")
_LONGEST_ENDING = len("ations")
_STEM_LETTERS = 6


def _spelt_out(match: re.Match[str]) -> str:
    return f"{match[1] or match[3] or 'will'} not"


@lru_cache(maxsize=1 << 12)
def words(text: str) -> tuple[str, ...]:
    """Words as written, less the punctuation around them. Paths, numbers and signs stay whole."""
    text = plain(text)
    if "'t" in text or "annot" in text:
        text = _CONTRACTION.sub(_spelt_out, text)
    return tuple([bare for word in _WORD.findall(text) if (bare := word.rstrip(".:!?'").lstrip("'"))])


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """A rough root, shared by most forms of a word."""
    word = word.lower().removesuffix("'s")
    if not word.isalpha():
        return word
    ending = _ENDING.search(word, max(len(word) - _LONGEST_ENDING, 0))
    root = word[: ending.start()] if ending else word
    return (root[:-1] if len(root) > 3 and root[-1] == root[-2] else root)[:_STEM_LETTERS]


def content(text: str) -> set[str]:
    """The stems of the words that carry a text's meaning."""
    parts = (part for word in words(text) for part in word.lower().split("-"))
    return {stem(part) for part in parts if part and part not in FUNCTION_WORDS}
