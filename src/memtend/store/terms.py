"""A text's keywords: stemmed, folded and hashed, the same on both databases."""

import re
import sys
import threading
import unicodedata
from functools import lru_cache
from zlib import crc32

from Stemmer import Stemmer

# Scripts written without spaces (Thai, Lao, kana, Han), and Hangul, whose words carry their particles.
_UNSPACED = (
    "\u0e00-\u0eff\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")  # \w leaves out Indic vowel signs
_ACCENTS = re.compile("[\u0300-\u036f]")
_ASCII_WORDS = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}
_STOP_WORDS = frozenset(
    "a about am an and are as at be been being but by can could d did do does for from had has have he her"  # noqa: SIM905
    " hers him his how i if in into is it its ll m me my of on or our re s she should so t than that the"
    " their them then there these they this those to ve was we were what when where which who whom whose why"
    " will with would you your".split()
)

_stemmer = Stemmer("english", 0)
_stemming = threading.Lock()


def terms_of(text: str, *, as_query: bool = False) -> bytes:
    """Give the text's terms, as the bytes of 32-bit integers."""
    if text.isascii():
        return b"".join(map(_term, text.translate(_ASCII_WORDS).split()))
    folded = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))
    words = _WORD.findall(_RUN.sub(" ", folded))
    for run in _RUN.findall(folded):
        words += [run[start : start + 2] for start in range(len(run) - 1)]
        # Single characters are indexed too, so that a query of one finds them.
        if not as_query or len(run) == 1:
            words += run
    return b"".join(map(_term, words))


@lru_cache(maxsize=200_000)  # without it, an import takes an eighth longer
def _term(word: str) -> bytes:
    if word in _STOP_WORDS:
        return b""
    with _stemming:
        stem: str = _stemmer.stemWord(word)
    return crc32(stem.encode()).to_bytes(4, sys.byteorder)
