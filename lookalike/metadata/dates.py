"""Dates as people type them into tables. A month or a year alone stands for its first day."""

import datetime
import re
from collections.abc import Iterable
from enum import StrEnum
from functools import cache
from itertools import pairwise

from lookalike.accents import folded
from lookalike.metadata.moments import Moment, read_moment

_MONTH_NAMES = (
    "january januar janner janvier enero gennaio januari janeiro",
    "february februar fevrier febrero febbraio februari fevereiro",
    "march marz maerz mrz mars marzo maart mrt marco",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_TIME = re.compile(r"(?:t|,? +(?:at )?)(\d\d?):(\d\d)(?::(\d\d)[.,]?\d*)? ?(?:([ap])\.?m\b)?.*")
_YEAR_FIRST = re.compile(r"(\d{4})(?:(?:[-/:年]|\. ?)(\d\d?)(?:(?:[-/:月]|\. ?)(\d\d?))?)?[.年月日]?")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
_YEAR = r"'?(\d{4}|\d\d)"
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?{_YEAR}")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
_NAMED = re.compile(rf"(?:(\d\d?)[-./ ]*)?([a-z]+)([-./, ]+)(?:(\d\d?)[-/, ]+)?{_YEAR}")
_FILLER = re.compile(
    r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:de|of) |^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=^\d{4})\.0$"
)
_UNKNOWN = re.compile(r"[\W0]*|n/?a|nan|nat|none|null|unknown|undated|n\.? ?d\.?|o\. ?[dj]\.|s\. ?d\.")
_NUMBER = re.compile(r"[1-9]\d*(?:[.,]\d+)?")
_DAY_ZERO = datetime.datetime(1899, 12, 30)  # of spreadsheets
_FEWEST_IDS = 10


class Doubt(StrEnum):
    """Why a cell is not read as a date, or may be misread."""

    ORDER = "could have its day, month and year in more than one order"
    NUMBER = "is a number, but neither a year nor a spreadsheet's date"
    IDS = "is in a column that counts up by one, as ids do"
    FORM = "is not one day, month or year"
    CENTURY = "has no century"
    SERIAL = "is a spreadsheet's number for a day"


def read_dates(cells: list[str]) -> list[tuple[Moment | None, Doubt | None]]:
    """A column's dates. 01/02/2024 is None unless other cells show whether day or month comes first."""
    parts = {cell: _apart_from_time(_FILLER.sub("", folded(cell[:60]))) for cell in dict.fromkeys(cells)}
    read_day = cache(_Column(text for text, _ in parts.values()).read)
    read = {}
    for cell, (text, time) in parts.items():
        moment, doubt = read_day(text)
        read[cell] = _timed(moment, time), doubt
    return [read[cell] for cell in cells]


class _Column:
    """What a column's cells show of how all of them are written."""

    def __init__(self, texts: Iterable[str]) -> None:
        distinct, self.today = dict.fromkeys(texts), datetime.date.today()
        matches = list(filter(None, map(_YEAR_LAST.fullmatch, distinct)))
        pairs = [(int(match[1]), int(match[3])) for match in matches]
        self.day_first = any(0 < second <= 12 < first <= 31 for first, second in pairs)
        self.month_first = any(0 < first <= 12 < second <= 31 for first, second in pairs)
        # 19-03-21 is in 2019 for a Swede, and in 2021 for a Dutchman.
        self.year_last = self.month_first or any(int(match[4]) > 31 for match in matches)
        numbers = [_number(text) for text in distinct if _NUMBER.fullmatch(text) and not _year_first(text)]
        last = (self.today - _DAY_ZERO.date()).days + 366
        self.not_serials: Doubt | None = None
        if not (min(numbers, default=0) >= 3000 and 10_000 <= max(numbers) <= last):
            self.not_serials = Doubt.NUMBER
        elif len(numbers) >= _FEWEST_IDS and all(b - a == 1 for a, b in pairwise(numbers)):
            self.not_serials = Doubt.IDS

    def read(self, text: str) -> tuple[Moment | None, Doubt | None]:
        if (moment := _year_first(text)) or _UNKNOWN.fullmatch(text):
            return moment, None
        if match := _MONTH_AND_YEAR.fullmatch(text):
            return self._dated(match[2], int(match[1]), 0)
        if _NUMBER.fullmatch(text):
            if self.not_serials:
                return None, self.not_serials
            instant = _DAY_ZERO + datetime.timedelta(seconds=round(_number(text) * 86_400))
            return _timed(Moment(instant.date()), instant.time().isoformat()), Doubt.SERIAL
        if match := _YEAR_LAST.fullmatch(text):
            return self._in_order(int(match[1]), int(match[3]), match[4], mark=match[2])
        if (match := _NAMED.fullmatch(text)) and match[2] in _MONTHS:
            day = int(match[1] or match[4] or 0)
            if day or len(match[5]) == 4 or match[3] == "-":  # Excel writes a month as Mar-19
                return self._dated(match[5], _MONTHS[match[2]], day)
        return None, Doubt.FORM

    def _in_order(self, first: int, second: int, year: str, mark: str) -> tuple[Moment | None, Doubt | None]:
        low, high = sorted((first, second))
        if mark == "-" and len(year) == 2 and not self.year_last:
            return None, Doubt.ORDER
        if not low:
            return self._dated(year, high, 0)
        if high > 12 or low == high:
            return self._dated(year, low, high)
        if self.month_first and not self.day_first:
            return self._dated(year, first, second)
        if not self.month_first and (self.day_first or mark == "."):  # those who write dots put the day first
            return self._dated(year, second, first)
        return None, Doubt.ORDER

    def _dated(self, year: str, month: int, day: int) -> tuple[Moment | None, Doubt | None]:
        """Two digits mean the last such year that has begun."""
        is_short = len(year) == 2
        moment = _moment(
            self.today.year - (self.today.year - int(year)) % 100 if is_short else int(year), month, day
        )
        return moment, (Doubt.CENTURY if is_short else None) if moment else Doubt.FORM


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _apart_from_time(text: str) -> tuple[str, str]:
    if not (match := _TIME.search(text)):
        return text, ""
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        hour = hour % 12 + 12 * (match[4] == "p")
    is_real = hour < 24 and max(minute, second) < 60
    return text[: match.start()], f"{hour:02}:{minute:02}:{second:02}" if is_real else ""


def _year_first(text: str) -> Moment | None:
    match = _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text)
    return _moment(*(int(part or 0) for part in match.groups())) if match else None


def _moment(year: int, month: int, day: int) -> Moment | None:
    """Zeros stand for unknown parts."""
    return read_moment(f"{year:04}-{month:02}-{day:02}")


def _timed(moment: Moment | None, time: str) -> Moment | None:
    """Spreadsheets write midnight where they know no time."""
    return (
        moment._replace(time=time) if moment and moment.precision == "day" and time > "00:00:00" else moment
    )
