"""Nominates pairs and has them judged, until no more copies are found."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

import numpy as np

from memtend.checks.context import Context
from memtend.checks.shared.pairing import budget
from memtend.checks.shared.pairing.files import copied_files
from memtend.checks.shared.pairing.pool import Pool, Texts, in_order
from memtend.checks.shared.pairing.pool_cache import PoolCache
from memtend.checks.shared.pairing.replacement import Replacement
from memtend.model.snapshot import Snapshot
from memtend.text import meaning, neighbours
from memtend.text.judge import Judge
from memtend.text.judge.rules import settled


def pools(snapshots: Sequence[Snapshot], context: Context) -> list[Pool]:
    """The judged pools of a batch. The first check that asks pays for all three."""
    return context.shared("pools", lambda: _search(snapshots, context))


def _search(snapshots: Sequence[Snapshot], context: Context) -> list[Pool]:
    every = [pool for snapshot in snapshots for pool in _pools_of(snapshot, context)]
    caches = {pool: PoolCache(pool, context) for pool in every if len(pool.holders) >= budget.LARGE}
    recalled = {pool: new for pool, cached in caches.items() if (new := cached.recall()) is not None}
    for pool, new in recalled.items():
        _judge_all({pool: pool.choose_successors() + _nominate_new(pool, new, context)}, context)
        while pool.forget_passing_rivals(pool.verdicts):
            _judge_all({pool: pool.choose_successors()}, context)
    # Retiring a memory changes which pairs are nominated among the rest. So the search goes on among
    # the survivors until it retires no more, and its last round is the whole of the next run.
    changing = {pool: pool.standing_texts() for pool in every if pool not in recalled}
    while changing:
        choices = _nominate(changing, context)
        _judge_all({pool: _worth_asking(pool, choice) for pool, choice in choices.items()}, context)
        for pool, choice in choices.items():
            while (
                pool.successors
                and pool.standing_texts() == changing[pool]
                and pool.forget_passing_rivals(set(choice.pairs))
            ):
                _judge_all({pool: pool.choose_successors()}, context)
        left = {pool: pool.standing_texts() for pool in changing}
        changing = {pool: texts for pool, texts in left.items() if texts != changing[pool]}
    for pool in every:
        pool.unjudged = [pair for pair in pool.unjudged if pair not in pool.judged]
    for cached in caches.values():
        cached.keep()
    return every


def _pools_of(snapshot: Snapshot, context: Context) -> Iterator[Pool]:
    copies = {copy.file for _, others in copied_files(snapshot, context.now) for copy in others}
    by_scope = defaultdict(list)
    for row, memory in enumerate(snapshot.memories):
        paired = memory.role in ("note", "instruction") and memory.is_live(context.now)
        if paired and memory.file not in copies and memory.text.strip():
            by_scope[memory.scope].append(row)
    replacement = Replacement(snapshot)  # it reads the whole namespace, so the scopes share one
    return (
        Pool(snapshot, rows, context.settings.effort, replacement)
        for rows in by_scope.values()
        if len(rows) > 1
    )


def _nominate(standing: Mapping[Pool, list[str]], context: Context) -> dict[Pool, budget.ChosenPairs]:
    found = neighbours.pairs_in_each(
        list(standing.values()),
        [pool.vectors(texts) for pool, texts in standing.items()],
        floor=min(budget.floor(len(texts)) for texts in standing.values()),
        limit=budget.NEIGHBOURS,
    )
    nominated = {}
    for (pool, texts), pairs in zip(standing.items(), found, strict=True):
        if len(texts) <= budget.LARGE:
            pairs += _by_meaning(texts, pairs)
        nominated[pool] = _choose(pool, texts, pairs, budget.allowance(len(texts), pool.effort), context)
        pool.unjudged = nominated[pool].left_over
    return nominated


def _by_meaning(texts: list[str], known: list[neighbours.Pair]) -> list[neighbours.Pair]:
    """The pairs that words do not nominate. They rank among the distant pairs, by their cosine."""
    floor = budget.floor(len(texts))
    nominated = {pair[:2] for pair in known if pair.likeness >= floor}
    related = meaning.related(texts).items()
    return [neighbours.Pair(*pair, 0.2 + cosine / 3) for pair, cosine in related if pair not in nominated]


def _worth_asking(pool: Pool, choice: budget.ChosenPairs) -> list[Texts]:
    """What a round retires frees allowance for the next. Looking ahead saves a long tail of rounds."""
    ahead = pool.judged and not pool.judged.issuperset(choice.pairs)
    return choice.pairs + choice.spare if ahead else choice.pairs


def _nominate_new(pool: Pool, new: set[str], context: Context) -> list[Texts]:
    if not new:
        return []
    texts = pool.standing_texts()
    among = np.array([text in new for text in texts])
    [pairs] = neighbours.pairs_in_each(
        [texts], [pool.vectors(texts)], floor=budget.floor(len(texts)), limit=budget.NEIGHBOURS, among=among
    )
    choice = _choose(pool, texts, pairs, budget.allowance_for_new(len(new), len(texts), pool.effort), context)
    pool.unjudged += choice.left_over
    return choice.pairs


def _choose(
    pool: Pool, texts: list[str], pairs: list[neighbours.Pair], room: budget.Allowance, context: Context
) -> budget.ChosenPairs:
    if pool.has_headings:
        pairs = [p for p in pairs if pool.may_relate(texts[p.first], texts[p.second], p.likeness)]
    # Each round meets much the same pairs.
    ruled = context.shared("settled", lambda: cache(settled))
    return budget.choose(texts, pairs, room, ruled, by_words=pool.snapshot.vectors is None)


def _judge_all(asked: Mapping[Pool, list[Texts]], context: Context) -> None:
    """Judges the pairs, then each would-be copy against the survivor of its cluster."""
    progress = partial(context.progress, "Judging pairs")
    while fresh := [(pool, pair) for pool, pairs in asked.items() for pair in _unjudged(pool, pairs)]:
        for quick in (False, True):
            alike = [(pool, pair) for pool, pair in fresh if (pool.size > budget.LARGE) == quick]
            verdicts = Judge(context.cache, quick=quick).compare_many([pair for _, pair in alike], progress)
            for (pool, pair), verdict in zip(alike, verdicts, strict=True):
                pool.learn({pair: verdict})
        asked = {pool: pool.choose_successors() for pool in dict.fromkeys(pool for pool, _ in fresh)}


def _unjudged(pool: Pool, pairs: list[Texts]) -> list[Texts]:
    ordered = dict.fromkeys(in_order(a, b) for a, b in pairs if a != b)
    return [pair for pair in ordered if pair not in pool.judged]
