"""Matching the items of two long sequences, in about linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence

_EXACT_CELLS = 1 << 26  # the largest gap, as a table, that gets a longest common subsequence


def align(
    old: Sequence[Hashable], new: Sequence[Hashable], exact_cells: int = _EXACT_CELLS
) -> dict[int, int]:
    """Map positions in `old` to positions of equal items in `new`, keeping their order."""
    codes: dict[Hashable, int] = {}
    a, b = ([codes.setdefault(item, len(codes)) for item in side] for side in (old, new))
    matched: dict[int, int] = {}
    gaps = [(0, len(a), 0, len(b))]
    while gaps:
        a_start, a_end, b_start, b_end = gaps.pop()
        while a_start < a_end and b_start < b_end and a[a_start] == b[b_start]:
            matched[a_start] = b_start
            a_start, b_start = a_start + 1, b_start + 1
        while a_start < a_end and b_start < b_end and a[a_end - 1] == b[b_end - 1]:
            a_end, b_end = a_end - 1, b_end - 1
            matched[a_end] = b_end
        left, right = a[a_start:a_end], b[b_start:b_end]
        if not left or not right:
            continue
        pairs = _subsequence(left, right) or [(i, j) for j, i in _subsequence(right, left)]
        if not pairs and len(left) * len(right) <= exact_cells:
            pairs = _longest_common(left, right)
        if pairs:
            matched.update((a_start + i, b_start + j) for i, j in pairs)
            continue
        a_next, b_next = a_start, b_start
        for i, j in (anchors := _anchors(left, right)):
            matched[a_start + i] = b_start + j
            gaps.append((a_next, a_start + i, b_next, b_start + j))
            a_next, b_next = a_start + i + 1, b_start + j + 1
        if anchors:
            gaps.append((a_next, a_end, b_next, b_end))
    return matched


def _subsequence(short: list[int], long: list[int]) -> list[tuple[int, int]]:
    """The usual case: one side is the other with items taken out."""
    pairs, position = [], -1
    try:
        for index, item in enumerate(short):
            position = long.index(item, position + 1)
            pairs.append((index, position))
    except ValueError:
        return []
    return pairs


def _longest_common(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    from rapidfuzz.distance import Indel

    blocks = Indel.opcodes(left, right).as_matching_blocks()
    return [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]


def _anchors(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    """The longest chain of items that stand once on each side, or failing those, of first copies."""
    in_left, in_right = Counter(left), Counter(right)
    first_left, first_right = (
        {item: index for index, item in reversed(list(enumerate(side)))} for side in (left, right)
    )
    shared = [item for item in in_left if item in in_right]
    unique = [item for item in shared if in_left[item] == in_right[item] == 1]
    pairs = [(first_left[item], first_right[item]) for item in unique or shared]

    ends: list[int] = []  # ends[k]: the lowest right position that ends a chain of k + 1
    lengths = []
    for _, position in pairs:
        length = bisect_left(ends, position)
        ends[length : length + 1] = [position]
        lengths.append(length)
    chain, wanted = [], len(ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            chain.append(pair)
            wanted -= 1
    return chain[::-1]
