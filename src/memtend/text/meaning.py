"""Finds short texts on one subject that may share no word, by the static word vectors in the weights."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from memtend.text import classifier
from memtend.text.close_vectors import Floats, unit_length

LONGEST = 140  # characters; the sum of many words' vectors names no subject
_FLOOR, _NEAREST = 0.25, 3
_ROWS_AT_ONCE = 1024


def pieces(reader: classifier.PairReader, text: str) -> list[int]:
    """The vocabulary has more words whole in lower case."""
    return reader.ids(text[:1].lower() + text[1:])


@cache
def _word_vectors() -> Floats:
    with np.load(classifier.WEIGHTS / "words.npz") as stored:
        vectors: Floats = stored["values"] * stored["scales"]
    return vectors


def related(texts: Sequence[str]) -> dict[tuple[int, int], float]:
    """Each short text with its nearest few, by their places, and their cosine. The time is quadratic."""
    places = [place for place, text in enumerate(texts) if len(text) <= LONGEST]
    found: dict[tuple[int, int], float] = {}
    if len(places) < 2:
        return found
    reader, words = classifier.reader(classifier.WEIGHTS), _word_vectors()
    vectors = unit_length(np.array([words[pieces(reader, texts[place])].sum(axis=0) for place in places]))
    for start in range(0, len(places), _ROWS_AT_ONCE):
        cosines = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T
        rows = np.arange(len(cosines))
        cosines[rows, start + rows] = -1
        for _ in range(_NEAREST):
            best = cosines.argmax(axis=1)
            for row in rows[cosines[rows, best] >= _FLOOR]:
                first, second = sorted((places[start + row], places[best[row]]))
                found[first, second] = round(float(cosines[row, best[row]]), 4)
            cosines[rows, best] = -1
    return found
