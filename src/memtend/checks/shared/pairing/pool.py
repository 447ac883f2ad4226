"""The memories that may be compared with each other, and what is known of their pairs."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from graphlib import CycleError, TopologicalSorter
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np

from memtend.checks.shared.pairing.headings import comparable, least_likeness
from memtend.checks.shared.pairing.replacement import Replacement
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.verdict import Verdict
from memtend.text import copies
from memtend.text.close_vectors import Vectors
from memtend.text.normalise import canonical, outline

Texts = tuple[str, str]

_TRIED = 8  # of many memories with one text, only so many are paired with each that has another
_UNDATED = datetime.min.replace(tzinfo=UTC)


def in_order(a: str, b: str) -> Texts:
    return (a, b) if a < b else (b, a)


class JudgedPair(NamedTuple):
    """Two memories, and the verdict on their texts."""

    first: Memory
    second: Memory
    verdict: Verdict


class Pool:
    """The live notes of one scope of one namespace."""

    def __init__(
        self, snapshot: Snapshot, rows: Sequence[int], effort: int, replacement: Replacement
    ) -> None:
        self.snapshot = snapshot
        self.replacement = replacement
        self.effort = effort  # how many allowances the search has had
        self.size = len(rows)
        self.verdicts: dict[Texts, Verdict] = {}  # on pairs that are not distinct
        self.judged: set[Texts] = set()
        self.unjudged: list[Texts] = []  # close pairs that there was no time for
        self.proved: dict[str, list[Memory]] = {}  # by ref: the copies that safely give way to a memory
        self.twins: dict[str, list[Memory]] = {}  # by ref: the likely copies that are worded like it
        self.wordings: list[list[Memory]] = []  # memories that are worded alike and have to stay
        self.holders: dict[str, list[Memory]] = {}  # by text, twins aside
        self.successors: dict[str, Memory] = {}  # by ref: who likely replaces a reworded copy
        self._replacements: list[tuple[Memory, Memory]] = []  # who could replace whom
        self._reworded: dict[str, list[Memory]] = defaultdict(list)  # by ref
        self._rivals: dict[str, list[Memory]] = defaultdict(list)  # by ref
        self.rows = {snapshot.memories[row].ref: row for row in rows}
        self.scope = snapshot.memories[rows[0]].scope
        memories = [snapshot.memories[row] for row in rows]
        self.has_headings = any(memory.heading or memory.fragment for memory in memories)
        outlines = [outline(memory.text) for memory in memories]
        counts, by_wording = Counter(outlines), defaultdict(list)
        for memory, letters in zip(memories, outlines, strict=True):
            if counts[letters] == 1:
                self.holders[memory.text] = [memory]
            else:
                by_wording[canonical(memory.text)].append(memory)
        for alike in by_wording.values():
            staying = self._without_twins(alike) if len(alike) > 1 else alike
            if len(staying) > 1:
                self.wordings.append(staying)
            for memory in staying:
                self.holders.setdefault(memory.text, []).append(memory)
        self._texts = sorted(self.holders)

    def memory(self, ref: str) -> Memory:
        return self.snapshot.memories[self.rows[ref]]

    def wordings_of(self, memory: Memory) -> list[Memory]:
        """The other memories that say the same."""
        return [
            copy
            for copies in (self.proved, self.twins, self._reworded)
            for copy in copies.get(memory.ref, ())
        ]

    def rank(self, memory: Memory) -> tuple[Any, ...]:
        """Of two memories that say the same, the greater survives. In a tie, the earlier line stays."""
        return copies.rank(memory), -self.rows[memory.ref]

    def age(self, memory: Memory) -> tuple[datetime, int]:
        """Sorts oldest first, by position where dates do not tell."""
        return memory.stated_at or _UNDATED, self.rows[memory.ref]

    def _without_twins(self, alike: list[Memory]) -> list[Memory]:
        for objection, found in (
            (self.replacement.unproved, self.proved),
            (self.replacement.needs_review, self.twins),
        ):
            groups = copies.survivors(sorted(alike, key=self.rank, reverse=True), objection)
            found.update((kept.ref, others) for kept, others in groups if others)
            alike = [kept for kept, _ in groups]
        return sorted(alike, key=self.rank, reverse=True)

    def is_rivalled(self, kept: Memory, dropped: Memory) -> bool:
        """Whether a memory that contradicts them was written between the survivor and its newer copy."""
        rivals = (rival for rival in self._rivals.get(kept.ref, ()) if rival.ref not in self.successors)
        return any(self.age(kept) < self.age(rival) < self.age(dropped) for rival in rivals)

    def standing_texts(self) -> list[str]:
        """The texts that safe and likely fixes would leave, in an order that depends on nothing else."""
        gone = self.successors
        touched = {self.memory(ref).text for ref in gone}
        leaving = {text for text in touched if all(memory.ref in gone for memory in self.holders[text])}
        return [text for text in self._texts if text not in leaving]

    def may_relate(self, a: str, b: str, likeness: float) -> bool:
        """Whether a verdict on two texts could lead to a finding that is worth its cost."""
        return any(likeness >= least_likeness(*pair) for pair in self._holders_of(a, b))

    def _holders_of(self, a: str, b: str) -> Iterable[tuple[Memory, Memory]]:
        firsts, seconds = self.holders[a], self.holders[b]
        if len(firsts) <= _TRIED:
            return product(firsts, seconds)
        return chain(product(firsts[:_TRIED], seconds), product(firsts[_TRIED:], seconds[:_TRIED]))

    def vectors(self, texts: Sequence[str]) -> Vectors | None:
        if self.snapshot.vectors is None:
            return None
        rows = [self.rows[self.holders[text][0].ref] for text in texts]
        return Vectors(self.snapshot.vectors, np.array(rows, np.int64))

    def learn(self, verdicts: Mapping[Texts, Verdict]) -> None:
        self.judged.update(verdicts)
        for pair, verdict in verdicts.items():
            if verdict.label != "distinct":
                self.verdicts[pair] = verdict
            if verdict.label in ("conflict", "same"):
                partners = self._rivals if verdict.label == "conflict" else self._reworded
                for one, other, _ in self._links(pair, verdict):
                    partners[one.ref].append(other)
                    partners[other.ref].append(one)
            if verdict.repeats and verdict.likely:
                oriented = map(self.oriented, self._links(pair, verdict))
                self._replacements += [pair for pair in oriented if not self.replacement.needs_review(*pair)]

    def links(self, *labels: str, copies_too: bool = False) -> Iterator[JudgedPair]:
        """Pairs of memories with one of these verdicts, by default of those that likely fixes leave."""
        for pair, verdict in self.verdicts.items():
            if verdict.label in labels:
                for link in self._links(pair, verdict):
                    if copies_too or self.successors.keys().isdisjoint((link.first.ref, link.second.ref)):
                        yield link

    def _links(self, pair: Texts, verdict: Verdict) -> list[JudgedPair]:
        return [
            JudgedPair(one, other, verdict)
            for one, other in self._holders_of(*pair)
            if comparable(one, other)
        ]

    def oriented(self, link: JudgedPair) -> tuple[Memory, Memory]:
        """Of two memories that repeat each other, the one to keep and the one to drop."""
        one, other, verdict = link
        if verdict.label == "same":
            one, other = sorted((one, other), key=self.rank, reverse=True)
            richer = copies.own_field(one, other) and not self.replacement.needs_review(other, one)
            return (other, one) if richer else (one, other)
        return (one, other) if verdict.label == "covers" else (other, one)

    def _rivals_between(self, kept: Memory, dropped: Memory) -> list[Memory]:
        """With a rival between them in time, the newer copy is what shows that the rival lost."""
        return [
            rival
            for rival in self._rivals.get(dropped.ref, ())
            if self.age(kept) < self.age(rival) < self.age(dropped)
            and in_order(rival.text, dropped.text) in self.verdicts
        ]

    def forget_passing_rivals(self, lasting: Container[Texts]) -> bool:
        """Drops the conflicts that hold a fix back now and would not next time. Says if there were any."""
        passing: set[Texts] = set()
        for kept, dropped in self._replacements:
            if kept.ref in self.successors or dropped.ref in self.successors:
                continue
            pairs = [(r, in_order(r.text, dropped.text)) for r in self._rivals_between(kept, dropped)]
            if all(rival.ref in self.successors or pair not in lasting for rival, pair in pairs):
                passing.update(pair for _, pair in pairs)
        for pair in passing:
            del self.verdicts[pair]
        return bool(passing)

    def choose_successors(self) -> list[Texts]:
        """Decides what likely fixes retire. Returns pairs whose verdicts would let them retire more."""
        options: dict[str, list[Memory]] = defaultdict(list)
        for kept, dropped in self._replacements:
            if not self._rivals_between(kept, dropped):
                options[dropped.ref].append(kept)
        sorter = TopologicalSorter({ref: [m.ref for m in kept] for ref, kept in options.items()})
        with suppress(CycleError):  # memories that cover each other in a ring all stay
            sorter.prepare()
        self.successors = {}
        heads: dict[str, Memory] = {}
        wanted = []
        while ready := sorter.get_ready():
            for ref in filter(options.__contains__, ready):
                head = heads[ref] = max((heads.get(m.ref, m) for m in options[ref]), key=self.rank)
                if staying := [m for m in options[ref] if m.ref not in self.successors]:
                    self.successors[ref] = max(staying, key=self.rank)
                else:
                    wanted.append((head.text, self.memory(ref).text))
            sorter.done(*ready)
        return wanted
