"""Finds texts that look alike, in any script, in time about linear in their number.

Likeness is the cosine of TF-IDF over word stems. It only nominates: the judge decides.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from memtend.model.chunking import chunks
from memtend.text.close_vectors import Floats, Integers, Vectors, close_vectors
from memtend.text.words import FUNCTION_WORDS, UNSPACED, stem

_TERM = re.compile(rf"[^\W_{UNSPACED}]+")
_UNSPACED_PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")
_ONLY_ALNUM = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_READ_CHARACTERS = 4000
# Rarity in a handful of texts means little, so every list counts as this much longer.
_PRIOR_TEXTS = 200
_SMALL_LIST = 5000
_KEYS, _WINDOW = 10, 24  # for a small list
_ORDERS, _REACH = 12, 3  # for a large one
_SIGN_BITS, _SIGN_TERMS = 21, 3
_CLOSE = 0.6
_ROWS_AT_ONCE, _SCORES_AT_ONCE = 128, 1 << 18  # so that a block's table stays in the processor's cache
_COMMON_TERM = 1000
_TEXTS_AT_ONCE = 2048
_VECTOR_DISCOUNT = 0.3  # embedders score look-alikes about this much higher than TF-IDF does


class Pair(NamedTuple):
    first: int
    second: int
    likeness: float


class _Sparse(NamedTuple):
    """A matrix by rows: row `n` has the entries from `starts[n]` up to `starts[n + 1]`."""

    starts: Integers
    columns: Integers
    values: Floats

    def entries(self, rows: Integers) -> tuple[Integers, Integers]:
        """The entries of these rows, one row after the other, and how many each row has."""
        starts = self.starts[rows]
        lengths = self.starts[rows + 1] - starts
        return _places(lengths, starts), lengths


def pairs(texts: Sequence[str], vectors: Any = None, *, floor: float = 0.3, limit: int = 4) -> list[Pair]:
    """Each text with its `limit` nearest, and the next if that is close. The likest pair comes first.

    `vectors` has a row per text.
    """
    embedded = None if vectors is None else Vectors(vectors, np.arange(len(texts)))
    return pairs_in_each([texts], [embedded], floor=floor, limit=limit)[0]


def pairs_in_each(
    lists: Sequence[Sequence[str]],
    vectors: Sequence[Vectors | None],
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
    matrix, codes = _weights(list(chain.from_iterable(lists)), owners)
    rows, terms = _shared_terms(matrix)
    small = sizes[owners[rows]] <= _SMALL_LIST
    candidates = [_sharing_rare_terms(rows[small], terms[small])]
    for start, size in zip(starts[sizes > _SMALL_LIST], sizes[sizes > _SMALL_LIST], strict=True):
        own = slice(*np.searchsorted(rows, (start, start + size)))
        candidates += _adjacent_by_signature(rows[own], terms[own], codes)
    first, second = _each_once(candidates, wanted)
    found = [(first, second, _cosines(matrix, len(codes), first, second))]
    for start, size, embedded in zip(starts, sizes, vectors, strict=True):
        if embedded is not None and size > 1:
            first, second, cosines = close_vectors(embedded, wanted[start : start + size])
            found.append((first + start, second + start, cosines - _VECTOR_DISCOUNT))
    first, second, likeness = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.flatnonzero(likeness >= floor)
    order = order[np.argsort(-likeness[order].round(4), kind="stable")]
    order = order[np.sort(np.unique(first[order] * len(owners) + second[order], return_index=True)[1])]
    ranks = _ranks(np.column_stack((first[order], second[order])).ravel()).reshape(-1, 2)
    order = order[ranks.min(axis=1) < limit + (likeness[order] >= _CLOSE)]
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
    matrix, codes = _weights([*queries, *texts], np.zeros(len(queries) + len(texts), dtype=np.int64))
    postings = _postings(matrix, np.arange(len(texts)) + len(queries), len(codes))
    step = min(max(_SCORES_AT_ONCE // len(texts), 1), _ROWS_AT_ONCE)
    table = np.zeros(step * len(texts), np.float32)
    found: list[Pair] = []
    for start in range(0, len(queries), step):
        asked, lengths = matrix.entries(np.arange(start, min(start + step, len(queries))))
        held, holders = postings.entries(matrix.columns[asked])
        cells = _runs(lengths).repeat(holders) * len(texts) + postings.columns[held]
        np.add.at(table, cells, matrix.values[asked].repeat(holders) * postings.values[held])
        alike = _distinct(cells[table[cells] >= floor])
        (query, text), scores = np.divmod(alike, len(texts)), table[alike]
        table[cells] = 0
        order = np.lexsort((-scores, query))
        order = order[_ranks(query[order]) < limit]
        found += map(Pair, *(column[order].tolist() for column in (query + start, text, scores)))
    return found


def _postings(matrix: _Sparse, rows: Integers, width: int) -> _Sparse:
    """For each term, which of `rows` hold it. A term that very many hold leads to the first of them only."""
    entries, lengths = matrix.entries(rows)
    terms = matrix.columns[entries]
    counts = np.bincount(terms, minlength=width)
    order = np.sort(terms << 32 | np.arange(len(terms)))[_places(counts) < _COMMON_TERM] & 0xFFFFFFFF
    starts = np.append(0, np.minimum(counts, _COMMON_TERM).cumsum())
    return _Sparse(starts, _runs(lengths)[order], matrix.values[entries[order]])


class _TermCodes(dict[bytes, int]):
    def __missing__(self, term: bytes) -> int:
        word = term.decode()
        code = self[term] = 0 if word in FUNCTION_WORDS else crc32(stem(word).encode()) | 1
        return code


def _terms(text: str) -> bytes:
    """With spaces between them."""
    text = text[:_READ_CHARACTERS].lower()
    if text.isascii():
        return text.encode().translate(_ONLY_ALNUM)
    return " ".join(_TERM.findall(text) + _UNSPACED_PAIR.findall(text)).encode()


def _weights(texts: Sequence[str], owners: Integers) -> tuple[_Sparse, Integers]:
    """Unit rows of term weights, and each column's code. A list has its own columns, from rare to common."""
    ended = (b" . ".join([*map(_terms, part), b""]).split() for part in chunks(texts, _TEXTS_AT_ONCE))
    codes = np.fromiter(map(_TermCodes({b".": -1}).__getitem__, chain.from_iterable(ended)), dtype=np.int64)
    entries = _distinct((np.cumsum(codes < 0) << 32 | codes)[codes > 0])
    rows, codes = entries >> 32, entries & 0xFFFFFFFF
    terms, columns, counts = np.unique(owners[rows] << 32 | codes, return_inverse=True, return_counts=True)
    rarity = np.log1p((np.bincount(owners)[terms >> 32] + _PRIOR_TEXTS) / np.maximum(counts, 2))
    norms = np.sqrt(np.bincount(rows, rarity[columns] ** 2))
    by_rarity = np.argsort(counts, kind="stable")
    columns = np.sort(rows << 32 | np.argsort(by_rarity)[columns]) & 0xFFFFFFFF
    weights = (rarity[by_rarity][columns] / norms[rows]).astype(np.float32)
    starts = np.searchsorted(rows, np.arange(len(texts) + 1))
    return _Sparse(starts, columns, weights), terms[by_rarity] & 0xFFFFFFFF


def _distinct(values: Integers) -> Integers:
    """Several times quicker than `np.unique`, for values that are not negative."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def _places(lengths: Integers, starts: Integers | int = 0) -> Integers:
    """Counts up within each of consecutive runs, from its start."""
    places: Integers = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    places += np.arange(len(places))
    return places


def _runs(lengths: Integers) -> Integers:
    """For each place in consecutive runs, its run."""
    return np.repeat(np.arange(len(lengths)), lengths)


def _ranks(values: Integers) -> Integers:
    """How often each value has occurred before."""
    ranks = np.empty(len(values), dtype=np.int64)
    ranks[np.argsort(values, kind="stable")] = _places(np.bincount(values))
    return ranks


def _shared_terms(matrix: _Sparse) -> tuple[Integers, Integers]:
    """The row and the column of each entry whose term is in more than one text."""
    rows, terms = _runs(np.diff(matrix.starts)), matrix.columns
    shared = np.bincount(terms)[terms] > 1
    return rows[shared], terms[shared]


def _sharing_rare_terms(rows: Integers, terms: Integers) -> tuple[Integers, Integers]:
    """Files each text under its rarest shared terms, and pairs it with the next few filed there."""
    places = _places(np.bincount(rows))
    # Under one term, texts stand by their rarest other term, which brings the likest together.
    other = np.where(places == 0, np.roll(terms, -1), terms[np.arange(len(terms)) - places])
    other[(places == 0) & (np.roll(places, -1) == 0)] = -1
    keys = np.flatnonzero(places < _KEYS)
    keys = keys[np.argsort(terms[keys] << 32 | (other[keys] + 1), kind="stable")]
    rows, terms = rows[keys], terms[keys]
    reach = np.minimum(_WINDOW, np.searchsorted(terms, terms, "right") - 1 - np.arange(len(terms)))
    here = _runs(reach)
    return rows[here], rows[here + 1 + _places(reach)]


def _adjacent_by_signature(
    rows: Integers, terms: Integers, codes: Integers
) -> Iterator[tuple[Integers, Integers]]:
    """Sorts the texts several times by weighted MinHash, and pairs each with the next few.

    In a large list even a text's rarest term may be in hundreds of others. So each order draws lots
    for the terms, in which rare ones are favoured, and a text's signature is its first three.
    """
    if not len(rows):
        return
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    lengths, mask = np.diff(starts, append=len(rows)), (1 << _SIGN_BITS) - 1
    favour = np.log1p(len(starts) / np.maximum(np.bincount(terms, minlength=len(codes)), 1)) ** 2
    # A lot follows from the term alone, so a few texts more or less leave the orders much as they were.
    for multiplier in np.random.PCG64(0).random_raw(_ORDERS) | 1:
        mixed = codes.astype(np.uint64) * multiplier
        mixed = ((mixed ^ mixed >> 32) * multiplier >> 1).astype(np.int64)
        lots = (-np.log((mixed + 1.0) / 2.0**63) / favour).astype(np.float32)
        drawn = (lots.view(np.int32).astype(np.int64) << _SIGN_BITS | mixed >> 11 & mask)[terms]
        signatures = np.zeros(len(starts), np.int64)
        for _ in range(_SIGN_TERMS):
            least = np.minimum.reduceat(drawn, starts)
            signatures = signatures << _SIGN_BITS | least & mask
            drawn[drawn == np.repeat(least, lengths)] = np.iinfo(np.int64).max
        order = np.argsort(signatures, kind="stable")
        texts, leading = rows[starts[order]], signatures[order] >> _SIGN_BITS * (_SIGN_TERMS - 1)
        for step in range(1, _REACH + 1):
            alike = leading[step:] == leading[:-step]
            yield texts[step:][alike], texts[:-step][alike]


def _each_once(
    candidates: Sequence[tuple[Integers, Integers]], wanted: NDArray[np.bool_]
) -> tuple[Integers, Integers]:
    numbers = []
    for one, another in candidates:
        keep = wanted[one] | wanted[another]
        one, another = one[keep], another[keep]
        numbers.append(np.minimum(one, another) * len(wanted) + np.maximum(one, another))
    return np.divmod(_distinct(np.concatenate(numbers)), max(len(wanted), 1))


def _cosines(matrix: _Sparse, width: int, first: Integers, second: Integers) -> Floats:
    """`first` is sorted. A few of its rows at a time become a dense table, over the terms that they hold."""
    cosines = np.zeros(len(first), np.float32)
    slots = np.zeros(width, np.int64)  # each term's column in the table; column 0 stays empty
    new = np.flatnonzero(np.diff(first, prepend=-1))
    for start, end in pairwise([*new[::_ROWS_AT_ONCE], len(first)]):
        rows, row_of_pair = np.unique(first[start:end], return_inverse=True)
        own, lengths = matrix.entries(rows)
        terms = _distinct(matrix.columns[own])
        slots[terms] = np.arange(len(terms)) + 1
        table = np.zeros((len(rows), len(terms) + 1), np.float32)
        table[_runs(lengths), slots[matrix.columns[own]]] = matrix.values[own]
        other, lengths = matrix.entries(second[start:end])
        weights = table.take((row_of_pair * table.shape[1]).repeat(lengths) + slots[matrix.columns[other]])
        shared = np.flatnonzero(weights > 0)
        counts = np.add.reduceat(weights > 0, np.cumsum(lengths) - lengths, dtype=np.int64)
        products = weights[shared] * matrix.values[other[shared]]
        cosines[start:end][counts > 0] = np.add.reduceat(products, (np.cumsum(counts) - counts)[counts > 0])
        slots[terms] = 0
    return cosines
