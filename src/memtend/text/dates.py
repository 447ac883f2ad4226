"""Dates as records and notes spell them. A time without a zone is taken as UTC."""

import re
from datetime import UTC, date, datetime, timedelta

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
DATE = re.compile(
    rf"(?<!\d)(?:(?:19|20)\d\d(?:[-/.]\d\d?[-/.]\d\d?|年\d\d?月\d\d?日)|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d"
    rf"|\b{MONTH}\.? {_DAY},? \d{{4}}|{_DAY}[ -]{MONTH}\.?,?[ -]\d{{4}})(?!\d)",
    re.IGNORECASE,
)
_EPOCH = re.compile(r"\d{9,19}(?:\.\d+)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}\D")
_FIRST_EPOCH, _LAST_EPOCH = 10**8, 10**10  # 1973 to 2286; anything larger is in a finer unit
_LONGEST = 64
_UNLIKE_DEFAULTS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC)


def parse_time(value: object, *, day_first: bool | None = None) -> datetime | None:
    """Read a whole date, with or without a time. 01/02/2026 is None unless `day_first` settles it."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value) if value[4:5] == "-" else _spelled(value, day_first)
        except ValueError:
            value = _spelled(value, day_first)  # type: ignore[arg-type]
    if isinstance(value, datetime):
        if not 1 < value.year < 9999:  # the ends of the calendar mean "never", and overflow in sums
            return None
        return value if value.tzinfo else value.replace(tzinfo=UTC)
    if isinstance(value, date):
        return parse_time(datetime(value.year, value.month, value.day, tzinfo=UTC))
    if isinstance(value, int | float):
        for unit in (1, 10**3, 10**6, 10**9):
            if _FIRST_EPOCH * unit <= value < _LAST_EPOCH * unit:
                return datetime.fromtimestamp(value / unit, UTC)
    return None


def is_day_first(text: str) -> bool | None:
    """What a date such as 25/03/2026 shows about the order of day and month, if anything."""
    if not (match := _YEAR_LAST.match(text.strip())):
        return None
    first, second = int(match[1]), int(match[3])
    if second > 12:
        return False
    return True if first > 12 or match[2] == "." else None


def date_in(text: str) -> datetime | None:
    """The first date in a text, unless it can be read in two ways."""
    match = DATE.search(text)
    return parse_time(match[0]) if match else None


def month_end(year: int, month: int) -> date:
    """The last day of a month, which may be counted on past December or back before January."""
    year, following = divmod(year * 12 + month, 12)
    return date(year, following + 1, 1) - timedelta(1)


def _spelled(text: str, day_first: bool | None) -> datetime | float | None:
    text = text.strip().replace("年", "-").replace("月", "-").replace("日", " ")
    if _EPOCH.fullmatch(text):
        return float(text)
    if not 6 <= len(text) <= _LONGEST:
        return None
    if match := _YEAR_LAST.match(text):
        shown = is_day_first(text)
        day_first = day_first if shown is None else shown
        if day_first is None and int(match[1]) != int(match[3]):
            return None
    elif _YEAR_FIRST.match(text) or text[:8].isdigit():
        day_first = False

    from dateutil import parser

    try:
        one, other = (
            parser.parse(text, default=default, dayfirst=bool(day_first), tzinfos=_zone)
            for default in _UNLIKE_DEFAULTS
        )
        # The two differ if the parser had to fill in the year, month or day.
        return one if one.timestamp() == other.timestamp() else None
    except (ValueError, ArithmeticError):
        return None


def _zone(name: str | None, offset: int | None) -> int:
    return offset or 0
