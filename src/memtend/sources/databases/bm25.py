"""The keyword vector that mem0 keeps in Qdrant, as the Qdrant/bm25 model makes it."""

import re
from collections import Counter

import mmh3
import Stemmer

from memtend.sources.databases.collection import Json

_K, _B, _AVERAGE_LENGTH = 1.2, 0.75, 256
_LONGEST_WORD = 40


def keyword_vector(text: str) -> Json:
    """Stop words stay in. No query holds them, so they only lower the weights a little."""
    words = [word for word in re.findall(r"\w+", text.lower()) if len(word) <= _LONGEST_WORD]
    stems = Stemmer.Stemmer("english").stemWords(words)
    damping = _K * (1 - _B + _B * len(stems) / _AVERAGE_LENGTH)
    counts = sorted(Counter(abs(mmh3.hash(stem)) for stem in stems).items())
    return {
        "indices": [index for index, _ in counts],
        "values": [count * (_K + 1) / (count + damping) for _, count in counts],
    }
