"""Finds texts that look alike, in any script, in time linear in their number.

Likeness is the cosine of TF-IDF over word stems. It only nominates: the judge decides.
"""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from memtend.text.words import FUNCTION_WORDS, UNSPACED, stem

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]

_TERM = re.compile(rf"[^\W_{UNSPACED}]+")
_UNSPACED_PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")
_ONLY_ALNUM = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_READ_CHARACTERS = 4000
# Rarity in a handful of texts means little, so every list counts as this much longer.
_PRIOR_TEXTS = 200
_SMALL_LIST = 5000
_KEYS, _WINDOW = (10, 4), (24, 4)  # for a small list and a large one
_BLOCK = 1 << 17
_COMMON_TERM = 1000
_CELL = 2048
_VECTOR_FLOOR = 0.7
_VECTOR_DISCOUNT = 0.3  # embedders score look-alikes about this much higher than TF-IDF does


class Pair(NamedTuple):
    first: int
    second: int
    likeness: float


def pairs(texts: Sequence[str], vectors: Any = None, *, floor: float = 0.3, limit: int = 4) -> list[Pair]:
    """Each text with its `limit` nearest, likest pair first. `vectors` has a row per text."""
    return pairs_in_each([texts], [vectors], floor=floor, limit=limit)[0]


def pairs_in_each(
    lists: Sequence[Sequence[str]],
    vectors: Sequence[Any],
    *,
    floor: float,
    limit: int,
    among: NDArray[np.bool_] | None = None,
) -> list[list[Pair]]:
    """`pairs` for many lists at the cost of one. No list affects another's result.

    `among` has an entry per text of every list, and keeps the pairs that hold a marked text.
    """
    sizes = np.array([len(texts) for texts in lists], dtype=np.int64)
    starts = np.cumsum(sizes) - sizes
    owners = np.repeat(np.arange(len(lists)), sizes)
    wanted = np.ones(len(owners), dtype=bool) if among is None else among
    matrix = _weights(list(chain.from_iterable(lists)), owners)
    first, second = _sharing_rare_terms(matrix, sizes[owners] > _SMALL_LIST, wanted)
    found = [(first, second, _cosines(matrix, first, second))]
    for start, size, rows in zip(starts, sizes, vectors, strict=True):
        if rows is not None and size > 1:
            first, second, cosines = _close_vectors(rows, wanted[start : start + size])
            found.append((first + start, second + start, cosines - _VECTOR_DISCOUNT))
    first, second, likeness = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.flatnonzero(likeness >= floor)
    order = order[np.argsort(-likeness[order].round(4), kind="stable")]
    order = order[np.sort(np.unique(first[order] * len(owners) + second[order], return_index=True)[1])]
    ranks = _ranks(np.column_stack((first[order], second[order])).ravel()).reshape(-1, 2)
    order = order[ranks.min(axis=1) < limit]
    owner = owners[first[order]]
    columns = (first[order] - starts[owner], second[order] - starts[owner], likeness[order].round(4))
    result: list[list[Pair]] = [[] for _ in lists]
    for index, pair in zip(owner.tolist(), map(Pair, *(c.tolist() for c in columns)), strict=True):
        result[index].append(pair)
    return result


def nearest(
    queries: Sequence[str], texts: Sequence[str], *, floor: float = 0.3, limit: int = 3
) -> list[Pair]:
    """For each query (`first`), its `limit` likest texts (`second`), best first."""
    if not queries or not texts:
        return []
    matrix = _weights([*queries, *texts], np.zeros(len(queries) + len(texts), dtype=np.int64))
    postings = matrix[len(queries) :].T.tocsr()
    # A term that very many texts hold leads to the first of them only.
    postings.data[_places(np.diff(postings.indptr)) >= _COMMON_TERM] = 0
    postings.eliminate_zeros()
    found: list[Pair] = []
    for start in range(0, len(queries), _CELL):
        scores = (matrix[start : min(start + _CELL, len(queries))] @ postings).tocoo()
        order = np.flatnonzero(scores.data >= floor)
        order = order[np.lexsort((scores.col[order], -scores.data[order], scores.row[order]))]
        order = order[_ranks(scores.row[order]) < limit]
        columns = (scores.row[order] + start, scores.col[order], scores.data[order])
        found += map(Pair, *(column.tolist() for column in columns))
    return found


class _TermCodes(dict[str, int]):
    def __missing__(self, word: str) -> int:
        self[word] = 0 if word in FUNCTION_WORDS else crc32(stem(word).encode()) | 1
        return self[word]


def _terms(text: str) -> list[str]:
    text = text[:_READ_CHARACTERS].lower()
    if text.isascii():
        return text.encode().translate(_ONLY_ALNUM).decode().split()
    return _TERM.findall(text) + _UNSPACED_PAIR.findall(text)


def _weights(texts: Sequence[str], owners: Integers) -> Any:
    """Unit rows of term weights. Each list has columns of its own, from rare to common."""
    ended = chain.from_iterable((*_terms(text), "") for text in texts)
    codes = np.fromiter(map(_TermCodes({"": -1}).__getitem__, ended), dtype=np.int64)
    entries = _distinct((np.cumsum(codes < 0) << 32 | codes)[codes > 0])
    rows, codes = entries >> 32, entries & 0xFFFFFFFF
    terms, columns, counts = np.unique(owners[rows] << 32 | codes, return_inverse=True, return_counts=True)
    weights = np.log1p((np.bincount(owners)[terms >> 32] + _PRIOR_TEXTS) / np.maximum(counts, 2))[columns]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    by_rarity = np.argsort(np.argsort(counts, kind="stable"))
    shape = (len(texts), len(terms))
    return sparse.csr_array((weights.astype(np.float32), (rows, by_rarity[columns])), shape=shape)


def _distinct(values: Integers) -> Integers:
    """Several times quicker than `np.unique`, for values that are not negative."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def _places(lengths: Integers) -> Integers:
    """0, 1, 2, ... within each of consecutive runs."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def _ranks(values: Integers) -> Integers:
    """How often each value has occurred before."""
    ranks = np.empty(len(values), dtype=np.int64)
    ranks[np.argsort(values, kind="stable")] = _places(np.bincount(values))
    return ranks


def _sharing_rare_terms(
    matrix: Any, large: NDArray[np.bool_], wanted: NDArray[np.bool_]
) -> tuple[Integers, Integers]:
    """Files each text under its rarest shared terms, and pairs it with the next few filed there."""
    count = matrix.shape[0]
    rows, terms = np.repeat(np.arange(count), np.diff(matrix.indptr)), matrix.indices.astype(np.int64)
    shared = np.bincount(terms)[terms] > 1
    rows, terms = rows[shared], terms[shared]
    places = _places(np.bincount(rows))
    # Under one term, texts stand by their rarest other term, which brings the likest together.
    other = np.where(places == 0, np.roll(terms, -1), terms[np.arange(len(terms)) - places])
    other[(places == 0) & (np.roll(places, -1) == 0)] = -1
    keys = np.flatnonzero(places < np.take(_KEYS, large[rows]))
    keys = keys[np.argsort(terms[keys] << 32 | (other[keys] + 1), kind="stable")]
    rows, terms = rows[keys], terms[keys]
    reach = np.minimum(
        np.take(_WINDOW, large[rows]), np.searchsorted(terms, terms, "right") - 1 - np.arange(len(terms))
    )
    here = np.repeat(np.arange(len(rows)), reach)
    one, another = rows[here], rows[here + 1 + _places(reach)]
    keep = wanted[one] | wanted[another]
    one, another = one[keep], another[keep]
    return np.divmod(_distinct(np.minimum(one, another) * count + np.maximum(one, another)), max(count, 1))


def _cosines(matrix: Any, first: Integers, second: Integers) -> Floats:
    cosines = np.empty(len(first), dtype=np.float32)
    for start in range(0, len(first), _BLOCK):
        block = slice(start, start + _BLOCK)
        cosines[block] = matrix[first[block]].multiply(matrix[second[block]]).sum(axis=1)
    return cosines


def _close_vectors(vectors: Floats, wanted: NDArray[np.bool_]) -> tuple[Integers, Integers, Floats]:
    """Each wanted row with its nearest in every cell that holds it."""
    vectors = np.nan_to_num(vectors, posinf=0, neginf=0)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))]
    for cell in _cells(vectors):
        asking = np.flatnonzero(wanted[cell])
        cosines = vectors[cell[asking]] @ vectors[cell].T
        cosines[np.arange(len(asking)), asking] = -1
        one, another, best = cell[asking], cell[cosines.argmax(axis=1)], cosines.max(axis=1)
        close = best >= _VECTOR_FLOOR
        found.append((np.minimum(one, another)[close], np.maximum(one, another)[close], best[close]))
    first, second, likeness = (np.concatenate(column) for column in zip(*found, strict=True))
    return first, second, likeness


def _cells(vectors: Floats) -> list[Integers]:
    """Overlapping sets of rows: each row joins the two nearest of some evenly spaced rows."""
    if len(vectors) <= _CELL:
        return [np.arange(len(vectors))]
    centres = vectors[:: max(len(vectors) // 512, 200)]
    blocks = np.array_split(vectors, len(vectors) // _CELL)
    chosen = np.concatenate([np.argpartition(block @ centres.T, -2)[:, -2:] for block in blocks]).ravel()
    cells = np.split(np.argsort(chosen, kind="stable") // 2, np.cumsum(np.bincount(chosen)))
    return [cell[start : start + _CELL] for cell in cells for start in range(0, len(cell), _CELL)]
