"""Clusters in which every member was judged against the head itself, never through a chain."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from memtend.checks.shared.pairing.pool import JudgedPair
from memtend.model.memory import Memory
from memtend.model.verdict import Verdict

Member = tuple[Memory, Verdict]


def clusters(
    links: Iterable[JudgedPair], rank: Callable[[Memory], Any]
) -> Iterator[tuple[Memory, list[Member]]]:
    """The `first` of each link may head a cluster. Heads of greater rank choose their members first."""
    heads: dict[str, Memory] = {}
    members: dict[str, dict[str, Member]] = defaultdict(dict)
    for head, member, verdict in links:
        heads[head.ref] = head
        members[head.ref].setdefault(member.ref, (member, verdict))
    led = {ref for group in members.values() for ref in group}
    taken: set[str] = set()
    for head in sorted(heads.values(), key=lambda m: (m.ref not in led, rank(m)), reverse=True):
        if head.ref not in taken and (free := [ref for ref in members[head.ref] if ref not in taken]):
            taken.update([head.ref, *free])
            yield head, [members[head.ref][ref] for ref in free]
