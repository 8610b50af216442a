"""The ways in which people and programs write dates. A date's value is in days since 1970, in UTC."""

import datetime
import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import filterfalse

import numpy as np

from auditbox.data.cells import DAY_MILLISECONDS, Cells, number_text, spread
from auditbox.data.model import Floats
from auditbox.data.values.numbers import Spelling
from auditbox.evidence.base import Reason, because

LAST_SHORT_YEAR = 2040
"""A two-digit year is read as no later than this, unless another file has the years in full."""

_YEARS = 300
"""From 1800 to 2099."""
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_LAST_DAY = datetime.date.max.toordinal() - _EPOCH
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, 4, len(name))}
_TIME = r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt)? ?(?:([-+]\d\d):?(\d\d)?)?"
_STAMP = re.compile(rf"(.*?)(?:(?:^|t|,? |:(?=\d\d:\d\d:)){_TIME})?", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.] ?(\d\d?|[a-z]{3})[-/.] ?(\d\d?)\.?|([12]\d{3})[-/](\d\d)", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)", re.ASCII)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>\d{4}|\d\d)"
_NAMED = (
    re.compile(rf"{_WEEKDAY}{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}", re.ASCII),
    re.compile(rf"{_WEEKDAY}{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}", re.ASCII),
)
_MONTH_ALONE = re.compile(r"(?:(\d\d?)/|([a-z]{3,9})[- ])((?:19|20)\d\d)", re.ASCII)
_UNKNOWN = r"(?:00|unk?|uk|xx|\?\?)"
_PARTIAL = re.compile(
    rf"((?:1[89]|20)\d\d)(?:\.0|---\d\d|(?:-{_UNKNOWN}){{0,2}}|-(0[1-9]|1[0-2])-{_UNKNOWN})", re.ASCII
)
"""A year alone, or with an unknown month or day as trials and MySQL write them: 2014---15, 2014-03-UN, 2014-00-00."""
_MAY_BE_DATE = re.compile(r"\d\D+\d|\d{3}")
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d{1,3}0*)?)?)?", re.ASCII)
_A_DAY = {
    "days": 1,
    "seconds": 86_400,
    "milliseconds": DAY_MILLISECONDS,
    "microseconds": DAY_MILLISECONDS * 10**3,
    "nanoseconds": DAY_MILLISECONDS * 10**6,
}
_STARTS = {"1582": -141_428, "1960": -3_653, "1970": 0}
"""In days since 1970: where SPSS, SAS and Stata, and Unix begin to count."""


def _since(unit: str, year: str) -> tuple[Reason, int, float]:
    return because("spelling.counted", unit=unit, year=year), _A_DAY[unit], _STARTS[year]


_COUNTS = (
    (because("spelling.spreadsheet_days"), 1, -25_569),
    _since("days", "1970"),
    _since("days", "1960"),
    (because("spelling.julian_days"), 1, -2_440_587.5),
    _since("seconds", "1582"),
    *(_since(unit, "1960") for unit in ("seconds", "milliseconds")),
    *(_since(unit, "1970") for unit in ("seconds", "milliseconds", "microseconds", "nanoseconds")),
)


def date_spellings(words: Sequence[str], last_year: int = LAST_SHORT_YEAR) -> list[Spelling]:
    """The readings of folded words that make dates of the most of them; none if few of them are dates."""
    sample = spread(words, 30)
    orders, half = ("day-first", "month-first"), max(1, len(sample)) / 2
    likely = list(filter(_MAY_BE_DATE.search, filterfalse(_PLAIN_NUMBER.fullmatch, sample)))
    if len(likely) < half or all(np.isfinite(_days(likely, order, last_year)).sum() < half for order in orders):
        return []
    if (iso := _iso_days(words)) is not None:
        return [Spelling(iso)]
    short = [match for word in words if (match := _YEAR_LAST.match(word)) and not _YEAR_FIRST.match(word)]
    if not short:
        return [Spelling(_days(words, orders[0], last_year))]
    both = [Spelling(_days(words, order, last_year), order, because(f"spelling.{order}")) for order in orders]
    best = [spelling for spelling in both if spelling.read == max(other.read for other in both)]
    # Nobody puts the month first between full stops.
    return best[:1] if all(match[2] == "." for match in short) else best


def has_partial_dates(cells: Cells) -> bool:
    """Whether dates that lack their month or day stand among fuller ones, and the two are nearly all that it holds."""
    if not cells.words or len(cells.numbers) > _YEARS or not any(map(_MAY_BE_DATE.search, spread(cells.words, 30))):
        return False
    words = cells.as_words().words
    if not any(map(_PARTIAL.fullmatch, words[bisect_left(words, "18") : bisect_left(words, "21")])):
        return False
    found = date_spellings(spread(list(filterfalse(_PARTIAL.fullmatch, words))))
    return bool(found) and found[0].read >= min(0.9 * len(found[0].values), len(found[0].values) - 2)


def completed_dates(cells: Cells) -> Cells:
    words = cells.as_words()
    found = filter(None, map(_PARTIAL.fullmatch, words.words))
    return words.relabelled({match[0]: f"{match[1]}-{match[2] or '01'}-01" for match in found})


def _iso_days(words: Sequence[str]) -> Floats | None:
    if not all(map(_ISO.fullmatch, words)):
        return None
    try:
        stamps = np.array([word.upper() for word in words], "datetime64[ms]")
    except ValueError:
        return None
    return stamps.astype(np.int64) / DAY_MILLISECONDS


def _days(words: Sequence[str], order: str, last_year: int) -> Floats:
    known: dict[str, float] = {"": 0}
    milliseconds = np.full(len(words), np.nan)
    for place, word in enumerate(words):
        if len(word) < 64 and (match := _STAMP.fullmatch(word)):
            day, *time = match.groups("")
            if day not in known:
                known[day] = _day(day, order, last_year)
            milliseconds[place] = known[day] * DAY_MILLISECONDS + (_time(*time) if time[0] else 0)
    return np.asarray(milliseconds / DAY_MILLISECONDS)


def _day(word: str, order: str, last_year: int) -> float:
    if match := _YEAR_FIRST.fullmatch(word):
        year, month, day = match.group(1, 2, 3) if match[1] else (match[4], match[5], "1")
    elif match := _YEAR_LAST.fullmatch(word):
        day, month, year = match.group(1, 3, 4) if order == "day-first" else match.group(3, 1, 4)
    elif match := _NAMED[0].fullmatch(word) or _NAMED[1].fullmatch(word):
        day, month, year = match.group("d", "m", "y")
    elif match := _MONTH_ALONE.fullmatch(word):
        day, month, year = "1", match[1] or match[2], match[3]
    else:
        return np.nan
    full_year = int(year) if len(year) == 4 else last_year - (last_year - int(year)) % 100
    try:
        return datetime.date(full_year, _MONTHS.get(month) or int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return np.nan


def _time(hour: str, minute: str, second: str, half: str, zone_hour: str, zone_minute: str) -> float:
    if int(hour) > 24 or int(minute) > 59:
        return np.nan
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    zone = 60 * int(zone_hour or 0) + int(zone_hour[:1] + (zone_minute or "0"))
    whole, _, fraction = second.replace(",", ".").partition(".")
    return 1000 * (60 * (60 * hours + int(minute) - zone) + int(whole or 0)) + int(fraction[:3].ljust(3, "0"))


def counted_spellings(numbers: Floats) -> list[Spelling]:
    """The dates that plain numbers can stand for."""
    spellings = [Spelling(to_milliseconds(numbers / unit + start), note=note) for note, unit, start in _COUNTS]
    if ((numbers > 1e7) & (numbers < 3e7)).all():
        words = [f"{n // 10000:.0f}-{n // 100 % 100:.0f}-{n % 100:.0f}" for n in numbers.tolist()]
        spellings.insert(0, Spelling(_days(words, "day-first", LAST_SHORT_YEAR), note=because("spelling.yyyymmdd")))
    return spellings


def to_milliseconds(days: Floats) -> Floats:
    return np.round(days * DAY_MILLISECONDS) / DAY_MILLISECONDS


def years_of(days: Floats) -> Floats:
    return np.asarray(np.floor(days).astype("M8[D]").astype("M8[Y]").astype(float) + 1970)


def period_starts(days: Floats, unit: str, later: int = 0) -> Floats:
    """The first day of each date's year ("Y") or month ("M"), or of one so many `later`."""
    return np.asarray((np.floor(days).astype("M8[D]").astype(f"M8[{unit}]") + later).astype("M8[D]").astype(float))


def date_text(days: float) -> str:
    if abs(days) > _LAST_DAY:
        return number_text(days)
    return str(np.datetime64(round(days * DAY_MILLISECONDS), "ms")).lower().removesuffix("t00:00:00.000")
