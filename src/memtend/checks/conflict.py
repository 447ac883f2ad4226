"""Memories that cannot both hold, such as the two sides of a change.

An agent that recalls "The default branch is trunk" and "The default branch is main" has to guess. There is
one finding for each subject: the newest memory and, oldest first, every wording that it contradicts.

Dates give the order, or git does for tracked Markdown. Without an order the judge must be surer, and notes
that were written together conflict only if they are equal but for one value. Struck-through text is history.

The fix needs an order, and always a review. It retires the older memories. From one that also says other
things, it removes only the contradicted sentence.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.pairing import Pool, pools
from memtend.checks.shared.pairing.budget import LARGE
from memtend.checks.shared.pairing.headings import same_subject
from memtend.checks.shared.pairing.order import order
from memtend.model.finding import Finding
from memtend.model.fix import Fix, Retire, Rewrite, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text import sentences
from memtend.text.copies import are_two_days
from memtend.text.display import one_line
from memtend.text.judge import Judge
from memtend.text.judge.clauses import says_more
from memtend.text.judge.difference import differ_in_one_value, reason
from memtend.text.judge.disputes import is_worded_alike
from memtend.text.normalise import statement

_FIELD = re.compile(r"^\W{0,6}([\w ]{1,30})\W{0,2}:", re.MULTILINE)
_RECORDS = 4
_SURE_UNORDERED, _SURE_TOGETHER = 0.9, 0.95
# The more memories there are, the more of them seem to conflict by chance: 80 need 0.9, and 400 need 0.98.
_DOUBT_IN_ALL, _MANY = 8, 400
_SHORT_PAIR = 160  # characters


class _Contradiction(NamedTuple):
    older: Memory
    newer: Memory
    is_ordered: bool  # if not, they stand as in their source


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterator[Finding]:
    judge = Judge(context.cache)
    for pool in pools(snapshots, context):
        for subject in _subjects(pool, context, judge):
            yield _finding(pool, subject, judge)


def _contradictions(pool: Pool, context: Context) -> Iterator[_Contradiction]:
    links = list(pool.links("conflict", copies_too=True))
    # Memories that fill in one form again and again are records of events, which do not contradict.
    forms = Counter(map(_form, {memory.text for link in links for memory in link[:2]}))
    for one, other, verdict in links:
        if (form := _form(one.text)) and form == _form(other.text) and forms[form] >= _RECORDS:
            continue
        older, newer = sorted((one, other), key=pool.age)
        if not same_subject(older, newer) or are_two_days(older, newer):
            continue
        a, b = statement(older.text), statement(newer.text)
        if verdict.confidence < 1 - _DOUBT_IN_ALL / min(pool.size, _MANY) and not is_worded_alike(a, b):
            continue
        written = order(older, newer, pool.snapshot, context)
        if written == "after":
            older, newer = newer, older
        # A copy speaks through the memory that replaces it.
        newer = pool.successors.get(newer.ref, newer)
        if (copy := pool.successors.get(older.ref)) and pool.age(copy) >= pool.age(newer):
            if order(newer, copy, pool.snapshot, context) != "before":
                continue
            older, newer = newer, copy  # the first fact came back
        if written in ("before", "after"):
            yield _Contradiction(older, newer, is_ordered=True)
            continue
        is_plain = differ_in_one_value(a, b) or (written == "unknown" and len(a + b) <= _SHORT_PAIR)
        if is_plain and verdict.confidence >= (_SURE_UNORDERED if written == "unknown" else _SURE_TOGETHER):
            yield _Contradiction(older, newer, is_ordered=False)


def _subjects(pool: Pool, context: Context, judge: Judge) -> Iterator[list[_Contradiction]]:
    """Each newest memory with those that it contradicts itself, oldest first. No chain joins two subjects."""
    by_newer: dict[str, list[_Contradiction]] = defaultdict(list)
    for found in _contradictions(pool, context):
        by_newer[found.newer.ref].append(found)
    outdated = {found.older.ref for links in by_newer.values() for found in links}
    taken: set[str] = set()
    for ref in sorted(
        by_newer, key=lambda ref: (ref not in outdated, pool.age(pool.memory(ref))), reverse=True
    ):
        waiting, subject, newer = list(by_newer[ref]), [], pool.memory(ref)
        while waiting:
            if (found := waiting.pop()).older.ref in taken:
                continue
            taken.add(found.older.ref)
            subject.append(found)
            for copy in pool.wordings_of(found.older):
                if order(copy, newer, pool.snapshot, context) == "before":
                    waiting.append(_Contradiction(copy, newer, is_ordered=True))
            for earlier in by_newer.get(found.older.ref, ()) if pool.size <= LARGE else ():
                if (
                    earlier.older.ref not in taken
                    and judge.compare(earlier.older.text, newer.text).label == "conflict"
                ):
                    waiting.insert(
                        0, _Contradiction(earlier.older, newer, earlier.is_ordered and found.is_ordered)
                    )
        if subject:
            yield sorted(subject, key=lambda found: pool.age(found.older))


def _form(text: str) -> tuple[str, ...]:
    fields = tuple(_FIELD.findall(text)) if "\n" in text else ()
    return fields if len(fields) > 2 else ()


def _finding(pool: Pool, subject: list[_Contradiction], judge: Judge) -> Finding:
    older, newer, is_ordered = subject[-1]
    names = ("the older", "the newer") if is_ordered else ("the first", "the last")
    why = reason("conflict", statement(older.text), statement(newer.text), names=names)
    if why.startswith("same but"):
        why = f"they are the {why}"
    else:
        quoted = (one_line(memory.text, 100).rstrip(".") for memory in (older, newer))
        why = ", and ".join(f'{name} says "{text}"' for name, text in zip(names, quoted, strict=True))
    change = partial(_change, newer=newer, snapshot=pool.snapshot, judge=judge)
    changes = tuple(filter(None, (change(found.older) for found in subject if found.is_ordered)))
    message = f"{len(subject) + 1:,} memories disagree: {why}."
    if not changes:
        message += (
            " The older says other things too, so it needs an edit."
            if is_ordered
            else " No dates show which is newer."
        )
    fix = Fix("review", _summary(changes), changes, keeps=(Target.of(newer),)) if changes else None
    return pool.snapshot.finding(
        "conflict", "warning", message, [*(found.older for found in subject), newer], fix
    )


def _change(older: Memory, newer: Memory, snapshot: Snapshot, judge: Judge) -> Retire | Rewrite | None:
    current = statement(newer.text)
    if not says_more(statement(older.text), current):
        return Retire(Target.of(older), "superseded", Target.of(newer))
    parts = sentences.split(statement(older.text))
    if len(parts) == 1 or "rewrite" not in snapshot.capabilities.changes:
        return None
    verdicts = judge.compare_many([(part, current) for part in parts])
    false = [part for part, verdict in zip(parts, verdicts, strict=True) if verdict.label == "conflict"]
    if len(false) != 1 or says_more(false[0], current) or older.text.count(false[0]) != 1:
        return None
    before, _, after = older.text.partition(false[0])
    return Rewrite(Target.of(older), (before + after.lstrip()).rstrip())


def _summary(changes: Sequence[Retire | Rewrite]) -> str:
    count = "the older memory" if len(changes) == 1 else f"{len(changes):,} older memories"
    is_edit = any(isinstance(change, Rewrite) for change in changes)
    return f"Remove what is contradicted from {count}" if is_edit else f"Retire {count}"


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
