"""The numbers, measures, times and dates of a text, however they are spelt."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple


class Quantity(NamedTuple):
    written: str
    value: str  # equal for "90 s" and "1.5 minutes"
    figure: str  # the number alone
    firm: bool = True  # false for words such as "one" and "second", which are often no number


def _table(rows: str) -> dict[str, tuple[str, int]]:
    entries = (row.split() for row in rows.split(";"))
    return {name: (unit, int(factor)) for unit, factor, *names in entries for name in names}


_UNITS = _table(
    """ms 1 ms msec millisecond; ms 1000 s sec second; ms 60000 min minute; ms 3600000 h hr hour;
    ms 86400000 d day; ms 604800000 wk week; month 1 mo month; month 12 yr year;
    B 1 B byte; KB 1 KB kB kb kilobyte; MB 1 MB mb megabyte; GB 1 GB gb gigabyte gig; TB 1 TB tb terabyte;
    KiB 1 KiB Ki; MiB 1 MiB Mi; GiB 1 GiB Gi; Kb 1 Kb kbit; Mb 1 Mb mbit megabit; Gb 1 Gb gbit gigabit;
    mcg 1 mcg µg microgram; mcg 1000 mg milligram; mcg 1000000 g gram; mcg 1000000000 kg kilo kilogram;
    ml 1 ml millilitre milliliter; ml 1000 l litre liter; oz 1 oz ounce; pound 1 £ gbp lb pound;
    mm 1 mm millimetre millimeter; mm 10 cm centimetre centimeter; mm 1000 metre meter;
    mm 1000000 km kilometre kilometer; mile 1 mi mile; foot 1 ft foot feet; inch 1 inch inches;
    % 1 % percent pct; $ 1 $ usd dollar; € 1 € eur euro; ¥ 1 ¥ jpy yen; px 1 px pixel;
    °C 1 °C celsius; °F 1 °F fahrenheit"""
)
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_LOOSE = {word: n for n, word in enumerate(_ORDINALS.split(), 1)} | {"a": 1, "an": 1, "one": 1}
_LOOSE |= {"once": 1, "single": 1, "every": 1, "per": 1, "both": 2, "pair": 2, "double": 2, "zero": 0}
_NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | _LOOSE | {"twice": 2, "dozen": 12}
_NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "k": 1000, "thousand": 1000, "million": 10**6, "billion": 10**9}
_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_CALENDAR = {
    form: name
    for name in f"{_MONTHS} {_DAYS}".split()
    for form in (name, f"{name}s", name[:3], name[:4], name[:5] if name == "thursday" else name)
}
_ALSO_WORDS = frozenset({"may", "march", "marc", "mar", "sat", "sun", "wed", "dec", "augu", "mon"})
_HOURS = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}

_QUANTITY = re.compile(
    rf"""
    (?<![A-Za-z\d_.]) (?:
      (?P<year>\d{{4}}) - (?P<month>0[1-9]|1[0-2]) - (?P<day>\d\d) T?
    | (?P<hour>\d\d?) (?: (?:[:.](?P<past>\d\d))? \ ?(?P<half>[ap])\.?m\b | :(?P<minute>\d\d)(?![:\d]) )
    | (?P<sign>(?<![\w%)])[-−])? (?P<currency>[$€£¥])?
      (?: v?(?P<digits>\d+(?:[.,:/]\d+)*) (?:st|nd|rd|th)?
        | (?P<word>{"|".join(_NUMBER_WORDS)})\b
          (?:(?<=ty)[- ](?P<ones>{"|".join(_SMALL.split()[1:10] + _ORDINALS.split()[:9])})\b)? )
      (?: \ ?(?P<scale>{"|".join(_SCALES)})\b )?
      (?= (?P<gap>[- ]?) (?P<unit>%|°?[a-zµ]{{1,12}}\b|[$€£]) | )
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_GROUPED = re.compile(r"\d{1,3}(,\d{3})+(\.\d+)?")
_DECIMAL = re.compile(r"\d{1,18}(\.\d{1,9})?")
_AGE = re.compile(r"\b[Aa]ge(?:d|:| is| of)? $")
_LETTERS = re.compile(r"\b[A-Za-z]{3,10}\b")


def is_calendar_word(word: str) -> bool:
    return word.lower() in _CALENDAR


def quantities(text: str) -> Iterator[Quantity]:
    for match in _QUANTITY.finditer(text):
        if match["year"]:
            month = _MONTHS.split()[int(match["month"]) - 1]
            for part in (match["year"], month, str(int(match["day"]))):
                yield Quantity(match[0], part, part)
        elif match["hour"]:
            yield _time(match)
        else:
            yield _measure(match)
    for word in _LETTERS.findall(text):
        if name := _CALENDAR.get(word.lower()) or _HOURS.get(word.lower()):
            yield Quantity(word, name, name, firm=word not in _ALSO_WORDS)


def _time(match: re.Match[str]) -> Quantity:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    return Quantity(match[0], f"{hour}:{match['past'] or match['minute'] or '00'}", match["hour"])


def _measure(match: re.Match[str]) -> Quantity:
    word = (match["word"] or "").casefold()
    figure = match["digits"] or str(_NUMBER_WORDS.get(word, word))
    if match["ones"]:
        figure = figure[:-1] + str(_NUMBER_WORDS.get(match["ones"].casefold(), 0))
    if _GROUPED.fullmatch(figure):
        figure = figure.replace(",", "")
    sign = "-" if match["sign"] else ""
    name = match["currency"] or match["unit"] or ""
    unit, factor = _UNITS.get(name) or _UNITS.get(name.lower().removesuffix("s")) or ("", 1)
    # Letters that touch the number belong to it, whatever they mean: "5m", "10x".
    if not unit and not match["gap"]:
        unit = name
    written = match[0] + (match["gap"] + name if unit and not match["currency"] else "")
    if not unit and _AGE.search(match.string, max(match.start() - 8, 0), match.start()):
        unit, factor = _UNITS["year"]
    value = figure
    if (unit or match["scale"]) and _DECIMAL.fullmatch(figure):
        amount = Decimal(figure) * _SCALES.get((match["scale"] or "").casefold(), 1)
        figure, value = f"{amount.normalize():f}", f"{(amount * factor).normalize():f}"
    firm = word not in _LOOSE or bool(match["scale"]) or (word == "one" and bool(unit))
    return Quantity(written, f"{sign}{value} {unit}".strip(), sign + figure, firm)
