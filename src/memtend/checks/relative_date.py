"""Finds events that are dated by "tomorrow", "last week" or "in three days".

Read a month later, "The cert rotation is tomorrow" is false. The finding works out the date from the
day on which the memory was written, and says whether it has passed. The review fix writes that date
into the text. For a memory with no date, there is no fix, and the finding is info unless
the age of its file shows that the day has passed.

It needs an event. "Today" in the sense of "currently", a feature's name ("the Tomorrow tab"), a
habit, a supposition, a quotation and a sentence that gives the date too are left alone. So are dated
logs, where the file gives the day.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.corpus import asserted, corpus_of, is_quoted
from memtend.checks.shared.fixes import rewriting
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.dates import DATE, month_end
from memtend.text.prefilter import cues, cues_of

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_MONTHS = cues("january,february,march,april,may,june,july,august,september,october,november,december")
_VAGUE = "a couple(?: of)?|a few|several"
_COUNTS = {"a": 1} | {word: count for count, word in enumerate(_NUMBERS, 1)}
_DAYS = {
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "tmrw": 1,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "the day before yesterday": -2,
    "明天": 1,
    "昨天": -1,
}
_DIRECTIONS = {"last": -1, "this past": -1, "this": 0, "this coming": 1, "next": 1}
_COUNT = rf"(?:\d\d?|{_VAGUE}|{'|'.join(_COUNTS)}) (?:day|week|fortnight|month|year)s?"
_OCCASION = (
    "meeting|appointment|interview|flight|demo|exam|standup|call|launch|release|deploy|outage|incident|party"
)
_RELATIVE = re.compile(
    rf"(?<![A-Za-z0-9_/.-])(?:(?P<day>{'|'.join(sorted(_DAYS, key=len, reverse=True))})"
    rf"|(?P<direction>{'|'.join(_DIRECTIONS)}) (?P<unit>weekend|week|month|quarter|year|{'|'.join(_WEEKDAYS)}"
    rf"|(?-i:{'|'.join(map(str.title, _MONTHS))}))"
    rf"|(?P<ago>{_COUNT}) ago|(?:in (?!{_COUNT} from now)|(?={_COUNT} from now))(?P<ahead>{_COUNT})"
    r"(?: from now|['’]? time)?)"
    rf"(?:(?P<owning>['’]s)(?= (?:\w+ )?(?:{_OCCASION})\b)|(?![A-Za-z0-9_/(-]|['’]s|\.\w))",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?]\s|[。;]|\n\s*(?:\n|[-*] )")
_NO_EVENT = re.compile(
    r"\b(?:if|whenever|would|could|might|every|each|always|usually|e\.g|such as|shows?|displays?"
    r"|labell?(?:ed|s)?|defaults?"
    r"|filters?|means?|pars(?:e|es|ing)|returns(?= [`\"'])|accepts|compares|(?:is|are) compared|words? like"
    r"|on average|never)\b|\d{4}-\d\d|\d{4}年"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d"
    rf"|\d (?:{'|'.join(_MONTHS)})",
    re.IGNORECASE,
)
_NAMES_A_THING = re.compile(
    r" (?:view|tab|button|page|screen|list|section|column|widget|option|card|and tomorrow|or)\b",
    re.IGNORECASE,
)
_DETERMINED = re.compile(
    r"\b(?:the|a|an|its|their|his|her|our|my|your|than|(?<!end )(?<!start )(?<!rest )of|as)\s+$",
    re.IGNORECASE,
)
_PLANNED = re.compile(
    r"\b(?:will|going to|due|deadline|scheduled|planned|plans|meeting|appointment|interview|flight|birthday"
    r"|demo|exam"
    r"|(?:is|are) \w+ing(?: \w+){0,4} $)|'ll\b",
    re.IGNORECASE,
)
_COMING = re.compile(r"\b(?:is|are|launch(?:es)?|wedding|leaves|moves|retires|graduates) $", re.IGNORECASE)
_PASSING = re.compile(r" (?:is|are)(?: sick| ill| off| out| away| busy| tired| at home| on leave)? $")
_TERMS = re.compile(r"\b(?:payments?|\w+s) (?:is|are) due $", re.IGNORECASE)  # "Invoices are due in 30 days"
_HAPPENED = re.compile(
    r"^\W*(?:(?!(?:is|are|has|have|be)\b)\w+ ){0,3}(?:\w{2,}[^e\W]ed|went|met|had|got|bought|began|sent"
    r"|broke)\b",
    re.IGNORECASE,
)
_UNDER_WAY = re.compile(
    r"\b(?:is|are|was|were|will|due|has|have|had|later|earlier|\w+ed|\w+ing)\b", re.IGNORECASE
)
_SUPPOSED = re.compile(r"\b(?:an?|any) (?:\w+ ){1,3}\w+ed $", re.IGNORECASE)
_PREPOSITION = re.compile(
    r"\b(?:by|until|till|from|since|for|before|after|on|of|to|through|starting|due)\s+$", re.IGNORECASE
)
_REACH = 200
_SHORT_CLAUSE = 60
_FIRST_DAY, _LAST_DAY = date(1971, 1, 1), date(8000, 1, 1)  # outside them, a date stands for "unknown"


class _Period(NamedTuple):
    preposition: str
    name: str
    last_day: date


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    for snapshot, memory in corpus_of(snapshots, context).containing(
        cues_of(_RELATIVE), ("note", "instruction", "summary")
    ):
        if phrases := list(_dating_events(asserted(memory.text))):
            yield _finding(snapshot, memory, phrases, context.now.date())


def _finding(snapshot: Snapshot, memory: Memory, phrases: Sequence[re.Match[str]], today: date) -> Finding:
    written = memory.observed_at or memory.created_at or memory.updated_at
    if written is None or not _FIRST_DAY < written.date() < _LAST_DAY:
        return _undated(snapshot, memory, phrases[0], today)
    text = memory.text
    for phrase in reversed(phrases):
        text = (
            text[: phrase.start()] + _anchored(phrase, _period(phrase, written.date())) + text[phrase.end() :]
        )
    period = _period(phrases[0], written.date())
    passed = ", which is past" if period.last_day < today else ""
    message = f'"{phrases[0][0]}", written on {written.date()}, means {period.name}{passed}.'
    return snapshot.finding(
        "relative-date", "warning", message, [memory], rewriting(memory, text, "Write the date")
    )


def _undated(snapshot: Snapshot, memory: Memory, phrase: re.Match[str], today: date) -> Finding:
    """A file's time, in `used_at`, is only the latest day on which its notes can have been written."""
    latest = memory.used_at.date() if memory.used_at else today
    if _FIRST_DAY < latest < today and (period := _period(phrase, latest)).last_day < today:
        message = f'"{phrase[0]}", written by {latest}, means {period.name} or earlier, which is past.'
        return snapshot.finding("relative-date", "warning", message, [memory])
    message = f'Says "{phrase[0]}", and nothing shows when that was written.'
    return snapshot.finding("relative-date", "info", message, [memory])


def _dating_events(text: str) -> Iterator[re.Match[str]]:
    for phrase in _RELATIVE.finditer(text):
        before = _before(phrase)
        after = _SENTENCE_END.split(text[phrase.end() : phrase.end() + _REACH])[0]
        named = (phrase[0][0].isupper() and before.rstrip()[-1:].isalnum()) or before.endswith(("'", "‘"))
        if is_quoted(before) or named or _NAMES_A_THING.match(after) or _DETERMINED.search(before):
            continue
        # A date that leads the note says when it was written, which only "today" repeats.
        stamp = (
            DATE.search(before[:30])
            if len(before) == phrase.start() and phrase[0].lower() != "today"
            else None
        )
        if stamp and stamp.start() <= 2:
            before = before[stamp.end() :]
        if not _NO_EVENT.search(f"{before} {after}") and _has_event(phrase, before, after):
            yield phrase


def _before(phrase: re.Match[str]) -> str:
    return _SENTENCE_END.split(phrase.string[max(phrase.start() - _REACH, 0) : phrase.start()])[-1]


def _is_past(words: str) -> bool:
    """Unlike "shipped", the verbs in "moved to" and "booked for" look ahead."""
    return bool(_HAPPENED.match(words)) and not (_PLANNED.search(words) or _PREPOSITION.search(words))


def _has_event(phrase: re.Match[str], before: str, after: str) -> bool:
    words = phrase[0].lower()
    if words == "today":
        is_the_news = _PASSING.search(before) and not after.strip(".! ")
        return bool(
            is_the_news
            or before.lower().endswith(("later ", "earlier "))
            or _PLANNED.search(before)
            or (len(before) < _SHORT_CLAUSE and _HAPPENED.match(before or after))
        )
    if re.match(rf"(?:{_VAGUE}) years ago", words):  # this stays about true
        return False
    if phrase["ahead"]:
        coming = (_PLANNED.search(before) or _COMING.search(before)) and not _TERMS.search(before)
        return "from now" in words or bool(coming)
    if words in ("this week", "this month", "this quarter", "this year"):
        return bool(_UNDER_WAY.search(f"{before} {after}"))
    return not (words == "tomorrow" and _SUPPOSED.search(before))


def _period(phrase: re.Match[str], written: date) -> _Period:
    if phrase["day"]:
        return _day(written + timedelta(_DAYS[phrase["day"].lower()]))
    if phrase["unit"]:
        steps, unit = _DIRECTIONS[phrase["direction"].lower()], phrase["unit"].lower()
        named = unit in _WEEKDAYS + _MONTHS and unit not in (
            _WEEKDAYS[written.weekday()],
            _MONTHS[written.month - 1],
        )
        if named and not steps and _is_past(_before(phrase)):  # "We shipped this Monday"
            steps = -1
    else:
        span = (phrase["ago"] or phrase["ahead"]).lower()
        count, unit = span.removesuffix("s").rsplit(" ", 1)
        if re.fullmatch(_VAGUE, count):  # no day can be named, only the one that it is counted from
            side, last_day = ("before", written) if phrase["ago"] else ("after", date.max)
            return _Period("", f"{span} {side} {written}", last_day)
        steps = (_COUNTS.get(count) or int(count)) * (-1 if phrase["ago"] else 1)
    if unit == "fortnight":
        steps, unit = 2 * steps, "week"
    if unit == "day":
        return _day(written + timedelta(steps))
    if unit in _WEEKDAYS:
        ahead = (_WEEKDAYS.index(unit) - written.weekday()) % 7
        return _day(written + timedelta(ahead - 7 if steps < 0 else ahead or 7 * steps))
    if unit == "year":
        return _Period("in", str(written.year + steps), date(written.year + steps, 12, 31))
    if unit in _MONTHS:
        ahead = (_MONTHS.index(unit) + 1 - written.month) % 12
        steps, unit = ahead - 12 if steps < 0 else ahead or 12 * steps, "month"
    if unit == "month":
        last_day = month_end(written.year, written.month + steps)
        return _Period("in", f"{last_day:%B %Y}", last_day)
    if unit == "quarter":
        last_day = month_end(written.year, 3 * ((written.month + 2) // 3 + steps))
        return _Period("in", f"Q{last_day.month // 3} {last_day.year}", last_day)
    monday = written + timedelta(7 * steps - written.weekday())
    if unit == "weekend":
        return _Period("on", f"the weekend of {monday + timedelta(5)}", monday + timedelta(6))
    return _Period("in", f"the week of {monday}", monday + timedelta(6))


def _day(day: date) -> _Period:
    return _Period("on", day.isoformat(), day)


def _anchored(phrase: re.Match[str], period: _Period) -> str:
    words, name = phrase[0].lower(), period.name
    if part := re.search(r"(?<!fort)night|morning|afternoon|evening", words):
        name = f"the {part[0]} of {name}"
    governed = _PREPOSITION.search(phrase.string, max(phrase.start() - 20, 0), phrase.start())
    if phrase["owning"]:
        anchored = name + phrase["owning"]
    else:
        anchored = name if governed or not words.isascii() else f"{period.preposition} {name}".lstrip()
    return anchored[0].upper() + anchored[1:] if phrase[0][0].isupper() else anchored


CHECK = Check(find=find, group="stale", severity="warning", order=110)
