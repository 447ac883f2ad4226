"""Memories that cannot both hold, such as the two sides of a change.

An agent that recalls "The default branch is trunk" and "The default branch is main" has to guess.
The finding lists the memories oldest first. Text that is struck through is history, not a conflict.

The fix retires an older memory in favour of the newer one. It is always a review fix, and is offered
only when the dates show the order and the older memory says nothing else.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.pairing import Pool, pools
from memtend.checks.shared.pairing.headings import same_subject
from memtend.checks.shared.pairing.pool import JudgedPair
from memtend.model.finding import Finding
from memtend.model.fix import Fix, Retire, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.copies import are_two_days
from memtend.text.display import one_line
from memtend.text.judge.clauses import says_more
from memtend.text.judge.difference import reason
from memtend.text.normalise import statement

_FIELD = re.compile(r"^\W{0,6}([\w ]{1,30})\W{0,2}:", re.MULTILINE)
_RECORDS = 4


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterator[Finding]:
    for pool in pools(snapshots, context):
        for links in _clusters(pool):
            yield _finding(pool, links)


def _clusters(pool: Pool) -> Iterator[list[JudgedPair]]:
    """Links from each older memory to the newest that contradicts it, grouped by where they lead."""
    newest: dict[str, JudgedPair] = {}
    links = list(pool.links("conflict"))
    # Memories that fill in one form again and again are records of events, which do not contradict.
    forms = Counter(map(_form, {memory.text for link in links for memory in link[:2]}))
    for one, other, verdict in links:
        if (form := _form(one.text)) and form == _form(other.text) and forms[form] >= _RECORDS:
            continue
        older, newer = sorted((one, other), key=pool.age)
        known = newest.get(older.ref)
        later = known is None or pool.age(newer) > pool.age(known.second)
        if later and same_subject(older, newer) and not are_two_days(older, newer):
            newest[older.ref] = JudgedPair(older, newer, verdict)
    ends: dict[str, str] = {}
    clusters = defaultdict(list)
    for link in sorted(newest.values(), key=lambda link: pool.age(link.first), reverse=True):
        ends[link.first.ref] = ends.get(link.second.ref, link.second.ref)
        clusters[ends[link.first.ref]].append(link)
    return iter(clusters.values())


def _form(text: str) -> tuple[str, ...]:
    fields = tuple(_FIELD.findall(text)) if "\n" in text else ()
    return fields if len(fields) > 2 else ()


def _finding(pool: Pool, links: list[JudgedPair]) -> Finding:
    """`links` runs from the newest to the oldest."""
    older, current, _ = links[0]
    memories = [*(link.first for link in reversed(links)), current]
    doubts = [_doubt(link.first, link.second) for link in links]
    changes = tuple(
        Retire(Target.of(link.first), "superseded", Target.of(current))
        for link, doubt in zip(links, doubts, strict=True)
        if not doubt
    )
    names = ("the older", "the newer") if _is_before(older, current) else ("the first", "the last")
    why = reason("conflict", statement(older.text), statement(current.text), names=names)
    if why.startswith("same but"):
        why = f"they are the {why}"
    else:
        why = ", and ".join(
            f'{name} says "{one_line(memory.text, 100).rstrip(".")}"'
            for name, memory in zip(names, (older, current), strict=True)
        )
    summary = "Retire the older memory" if len(changes) == 1 else f"Retire {len(changes):,} older memories"
    return pool.snapshot.finding(
        "conflict",
        "warning",
        f"{len(memories):,} memories disagree: {why}.{'' if changes else f' {doubts[0]}'}",
        memories,
        Fix("review", summary, changes[::-1]) if changes else None,
    )


def _is_before(older: Memory, newer: Memory) -> bool:
    return bool(older.stated_at and newer.stated_at and older.stated_at < newer.stated_at)


def _doubt(older: Memory, newer: Memory) -> str:
    if not _is_before(older, newer):
        return "No dates show which is newer."
    if says_more(statement(older.text), statement(newer.text)):
        return "The older says other things too, so it needs an edit."
    return ""


CHECK = Check(
    find=find,
    group="conflicts",
    severity="warning",
    order=40,
    cacheable=True,
    task="consolidation",
    rivals=True,
    advice="Say which side of each conflict ({}) holds.",
)
