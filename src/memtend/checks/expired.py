"""Finds memories whose time has run out.

A memory has expired when its own expiry field is in the past, or when its text sets an end that has
passed: "Deploys are frozen until 2026-03-01". An agent would go on obeying it. A date with no year
is read as the first such day after the memory was written. Text in the past tense, yearly rules and
dated logs are left alone.

The fix archives the memory. Where the source has no archive but keeps a retired memory's record, it
retires it; nothing is ever deleted. The fix is safe only when the expiry field says so. A memory that
says more than the expired sentence gets no fix.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.corpus import asserted, corpus_of, is_quoted
from memtend.checks.shared.fixes import archiving, can_archive, retiring
from memtend.model.finding import Finding
from memtend.model.fix import Fix, Safety
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text import sentences
from memtend.text.dates import DATE, MONTH, month_end, parse_time
from memtend.text.display import one_line
from memtend.text.prefilter import cues_of

_END = re.compile(
    r"\b(?:until|till|(?:valid|effective|good|frozen|freeze|away|office|leave|vacation|paused|closed|blocked"
    r"|disabled|unavailable|hold) (?:through|thru|to)|(?:expires|lapses)(?: on| at)?|expir(?:y"
    r"|ation)(?: date)?(?: is|:)"
    # These also bound data and records, so they count only if the end lay ahead when they were written.
    rf"|(?P<weak>through|thru|ends(?: on)?|up to and including|from (?:{DATE.pattern}) to"
    r"|(?:not|don't|no) (?:\w+ ){1,4}before|deadline(?: for(?: \w+){1,5})?(?: is)?))"
    r":?\**\s(?:the )?(?:end of )?(?:[a-z]{3,6}day,? )?\**"
    rf"(?:(?P<date>{DATE.pattern})|(?P<month>{MONTH},? \d{{4}})\b|q(?P<quarter>[1-4]) (?P<year>20\d\d)\b"
    r"|(?<=end of )(?P<whole_year>20\d\d)\b"
    rf"|(?P<day>{MONTH} \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? {MONTH})\b(?![,–-]? ?\d))",
    re.IGNORECASE,
)
_YEARLY = re.compile(r"\b(?:every|each|annual\w*|year\w*|season\w*|usually|always|from)\b", re.IGNORECASE)
_HISTORY = re.compile(
    r"\b(?:was|were|had|did|used to|e\.g|example)\b|(?:was|were|did)n't"
    r"|^(?!.*\b(?:is|are|be|am|stays?|remains?)\b)(?:\S+ ){1,6}(?:\w+(?<!e)ed|ran|led|held|kept|took|went) "
    r"(?!until|till)",
    re.IGNORECASE,
)
_SPAN = re.compile(r"\b(?:up until|from \w+ \d|from \d)", re.IGNORECASE)
_IN_FORCE = re.compile(
    r"\b(?:is|are|am|be|will|must|should|can|only|stays?|remains?|has|have|no|not|never|don't|use|avoid"
    r"|keep|skip"
    r"|hold|wait|valid|effective|expires|expiry|frozen|freeze|paused|disabled|blocked|away|leave|office"
    r"|temporar\w+)\b",
    re.IGNORECASE,
)
_SHORT_SENTENCE, _LONGEST_SENTENCE = 160, 600
_MOST_DAYS_AHEAD = 183  # further off, a date with no year more likely looks back


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    for snapshot in snapshots:
        for memory in snapshot.memories:
            ends = memory.expires_at
            if ends and ends <= context.now and not memory.retired and memory.role == "note":
                fix = _fix(snapshot, memory, "safe")
                yield snapshot.finding("expired", "warning", f"Expired on {ends.date()}.", [memory], fix)
    for snapshot, memory in corpus_of(snapshots, context).containing(cues_of(_END), ("note", "instruction")):
        said = sentences.split(asserted(memory.text)) if _END.search(memory.text) else []
        for sentence in said:
            if ended := _passed_end(sentence, memory, context.now.date()):
                message = f'Its end, {ended}, has passed: "{one_line(sentence, 140)}"'
                fix = _fix(snapshot, memory, "review") if len(said) == 1 else None
                yield snapshot.finding("expired", "warning", message, [memory], fix)
                break


def _fix(snapshot: Snapshot, memory: Memory, safety: Safety) -> Fix | None:
    if can_archive(snapshot):
        return archiving(snapshot, [memory], "expired", safety)
    return retiring(snapshot, [memory], "expired", safety) if snapshot.capabilities.retires_softly else None


def _passed_end(sentence: str, memory: Memory, today: date) -> date | None:
    if len(sentence) > _LONGEST_SENTENCE or _HISTORY.search(" ".join(sentence.split())):
        return None
    written = memory.observed_at or memory.created_at
    matches = [match for match in _END.finditer(sentence) if not is_quoted(sentence[: match.start()])]
    if written is None or len(sentence) > _SHORT_SENTENCE:
        in_force = _IN_FORCE.search(sentence) and not _SPAN.search(sentence)
        matches = [match for match in matches if in_force and not match["weak"]]
    # A file's time, in `used_at`, is the latest at which its notes can have been written.
    ends = [end for match in matches if (end := _last_day(match, written or memory.used_at))]
    # An end that had already come when it was written down is history.
    first = written.date() + timedelta(0 if _IN_FORCE.search(sentence) else 1) if written else date.min
    return max(ends) if ends and first <= max(ends) < today else None


def _last_day(end: re.Match[str], written: datetime | None) -> date | None:
    if end["quarter"]:
        return month_end(int(end["year"]), 3 * int(end["quarter"]))
    if end["whole_year"]:
        return date(int(end["whole_year"]), 12, 31)
    if end["day"]:
        yearly = end["weak"] or _YEARLY.search(end.string)
        return _first_after(end["day"], written.date()) if written and not yearly else None
    time = parse_time(end["date"] or f"1 {end['month']}")
    if time and end["month"]:
        return month_end(time.year, time.month)
    return time.date() if time else None


def _first_after(day: str, written: date) -> date | None:
    days = (time.date() for year in (written.year, written.year + 1) if (time := parse_time(f"{day} {year}")))
    return next((day for day in days if 0 <= (day - written).days <= _MOST_DAYS_AHEAD), None)


CHECK = Check(
    find=find,
    group="stale",
    severity="warning",
    order=70,
    task="hygiene",
    advice="Decide on the memories whose time has passed ({}).",
)
