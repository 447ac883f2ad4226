"""Memories of several shapes, drawn from real sentences with fixed seeds."""

import gzip
import random
from datetime import UTC, datetime, timedelta

import numpy as np
from scipy import sparse

from memtend.text.embedders.protocol import unit_rows
from memtend.text.words import FUNCTION_WORDS

NAMESPACE = "notes"
PER_NAMESPACE = 40
_REPEATS = 2  # of each small namespace's memories
_YESTERDAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=1)


def sentences(data):
    with gzip.open(data / "sentences.txt.gz", "rt", encoding="utf-8") as lines:
        texts = sorted({line.strip() for line in lines} - {""})
    random.Random(0).shuffle(texts)
    return texts


def records(texts, per_namespace=None):
    for number, text in enumerate(texts):
        namespace = f"user{number // per_namespace}" if per_namespace else NAMESPACE
        yield {"id": f"m{number}", "text": text, "namespace": namespace, "created_at": stated_at(number)}


def stated_at(number):
    return (_YESTERDAY + timedelta(milliseconds=number * 50)).isoformat()


def small_namespaces(texts, count):
    """Texts with their rows in `texts`. One in twenty repeats another of its namespace, in other spacing."""
    draw = random.Random(1)
    for _ in range(count // PER_NAMESPACE):
        rows = draw.sample(range(len(texts)), PER_NAMESPACE - _REPEATS)
        yield from ((texts[row], row) for row in rows)
        yield from ((texts[row].replace(" ", "  ", 1), row) for row in rows[:_REPEATS])


def word_vectors(texts, width):
    """A quick stand-in for an embedder: the sum of a random vector for each word that has content."""
    columns = {}
    cells = [
        (row, columns.setdefault(word, len(columns)))
        for row, text in enumerate(texts)
        for word in text.lower().split()
        if word not in FUNCTION_WORDS
    ]
    counts = sparse.csr_array(
        (np.ones(len(cells), np.float32), np.array(cells).T), (len(texts), len(columns))
    )
    draw = np.random.default_rng(0)
    return unit_rows(counts @ draw.standard_normal((len(columns), width), np.float32) + 0.01)


def long_notes(texts, count, length=20):
    draw = random.Random(2)
    return [" ".join(draw.sample(texts, length)) for _ in range(count)]


def cjk(texts, count):
    """Each word becomes one or two Han characters, with no spaces, so look-alikes stay look-alikes."""

    def han(word):
        draw = random.Random(word)
        return "".join(chr(0x4E00 + draw.randrange(3500)) for _ in range(1 + (len(word) > 3)))

    return ["".join(map(han, text.lower().rstrip(".").split())) + "。" for text in texts[:count]]


def near_copies(count):
    draw = random.Random(3)
    line = "The nightly build {} passed all {} tests on the staging runner in {} seconds."
    return [line.format(4000 + n, draw.randrange(900, 990), draw.randrange(60, 400)) for n in range(count)]
