"""Finds memories whose time has run out.

A memory has expired when its own expiry field is in the past, or when its text sets an end that has
passed: "Deploys are frozen until 2026-03-01". An agent would go on obeying it. Text in the past
tense, dated logs and dates with no year are left alone.

The fix archives the memory where the source can, and otherwise retires it. It is safe only when the
expiry field says so and the source keeps the record. A memory that says more than the expired
sentence gets no fix.
"""

import re
from calendar import monthrange
from collections.abc import Iterable, Sequence
from datetime import date

from memtend.checks.context import Context
from memtend.checks.corpus import asserted, corpus_of
from memtend.checks.fixes import shelving
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text import sentences
from memtend.text.dates import DATE, parse_time
from memtend.text.display import one_line

_CUES = ("until ", "till ", "through ", "thru ", "expir", "valid to ")
_END = re.compile(
    r"\b(?:until|till|(?:valid|effective|good|frozen|freeze|away|office|leave|vacation) (?:through|thru|to)"
    r"|expires(?: on| at)?:?|expiry(?: date)?:) (?:the )?(?:end of )?(?:[a-z]{3,6}day,? )?\**"
    rf"(?:(?P<date>{DATE.pattern})|(?P<month>[a-z]{{3,9}} \d{{4}})\b)",
    re.IGNORECASE,
)
_HISTORY = re.compile(
    r"\b(?:was|were|had|did|used to|up until|from \w+ \d|from \d|e\.g|example)|(?:was|were|did)n't"
    r"|^(?!.*\b(?:is|are|be|am|stays?|remains?)\b)(?:\S+ ){1,6}(?:\w+ed|ran|led|held|kept|took|went) "
    r"(?!until|till)",
    re.IGNORECASE,
)
_IN_FORCE = re.compile(
    r"\b(?:is|are|am|be|will|must|should|can|only|stays?|remains?|has|have|no|not|never|don't|use|avoid"
    r"|keep|skip"
    r"|hold|wait|valid|effective|expires|expiry|frozen|freeze|paused|disabled|blocked|away|leave|office"
    r"|temporar\w+)\b",
    re.IGNORECASE,
)
_LONGEST_SENTENCE = 600


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    for snapshot in snapshots:
        for memory in snapshot.memories:
            ends = memory.expires_at
            if ends and ends <= context.now and not memory.retired and memory.role == "note":
                fix = shelving(snapshot, [memory], "expired", "safe")
                yield snapshot.finding("expired", "warning", f"Expired on {ends.date()}.", [memory], fix)
    for snapshot, memory in corpus_of(snapshots, context).containing(_CUES, ("note", "instruction")):
        said = sentences.split(asserted(memory.text)) if _END.search(memory.text) else []
        for sentence in said:
            if ended := _passed_end(sentence, memory, context.now.date()):
                message = f'Its end, {ended}, has passed: "{one_line(sentence, 140)}"'
                shelve = shelving(snapshot, [memory], "expired") if len(said) == 1 else None
                yield snapshot.finding("expired", "warning", message, [memory], shelve)
                break


def _passed_end(sentence: str, memory: Memory, today: date) -> date | None:
    if len(sentence) > _LONGEST_SENTENCE or _HISTORY.search(" ".join(sentence.split())):
        return None
    if not _IN_FORCE.search(sentence):
        return None
    ends = [end for match in _END.finditer(sentence) if (end := _last_day(match))]
    written = memory.observed_at or memory.created_at
    # An end that had already passed when it was written down is history.
    return max(ends) if ends and (written.date() if written else date.min) <= max(ends) < today else None


def _last_day(end: re.Match[str]) -> date | None:
    time = parse_time(end["date"] or f"1 {end['month']}")
    if time and end["month"]:
        time = time.replace(day=monthrange(time.year, time.month)[1])
    return time.date() if time else None
