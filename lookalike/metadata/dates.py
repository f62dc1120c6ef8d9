"""Dates as people type them. A month or a year alone stands for its first day."""

import datetime
import re

from lookalike.accents import folded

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
_TIME = r"(?:(?:t|,? +)\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})(?:[-/.:](\d\d?)(?:[-/.:](\d\d?){_TIME})?)?")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}){_TIME}")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
_NAMED = re.compile(rf"(?:(\d\d?)[-./ ]*)?([a-z]+)[-./, ]+(?:(\d\d?)[-/, ]+)?(\d{{4}}){_TIME}")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:de|of) |^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")


def read_dates(cells: list[str]) -> list[datetime.date | None]:
    """A column's dates. 01/02/2024 is None unless other cells show whether day or month comes first."""
    texts = {cell: _FILLER.sub("", folded(cell)) for cell in set(cells) if len(cell) < 60}
    matches = filter(None, map(_YEAR_LAST.fullmatch, texts.values()))
    pairs = [(int(match[1]), int(match[3])) for match in matches]
    day_first = any(second <= 12 < first <= 31 for first, second in pairs)
    month_first = any(first <= 12 < second <= 31 for first, second in pairs)
    dates = {cell: _date(text, day_first, month_first) for cell, text in texts.items()}
    return [dates.get(cell) for cell in cells]


def year_first_date(text: str) -> datetime.date | None:
    """A date in the form of ISO 8601, EXIF or IPTC."""
    match = _YEAR_FIRST.fullmatch(text.lower()) or _COMPACT.fullmatch(text)
    return _real(*(int(part or 1) for part in match.groups())) if match else None


def _date(text: str, day_first: bool, month_first: bool) -> datetime.date | None:
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if max(first, second) > 12 or first == second:
            return _real(year, min(first, second), max(first, second))
        if month_first:
            return None if day_first else _real(year, first, second)
        # The countries that write dots put the day first.
        return _real(year, second, first) if day_first or match[2] == "." else None
    if match := _NAMED.fullmatch(text):
        return _real(int(match[4]), _MONTHS.get(match[2], 0), int(match[1] or match[3] or 1))
    if match := _MONTH_AND_YEAR.fullmatch(text):
        return _real(int(match[2]), int(match[1]), 1)
    return year_first_date(text)


def _real(year: int, month: int, day: int) -> datetime.date | None:
    try:
        # Years outside this range are placeholders for "unknown".
        return datetime.date(year, month, day) if 1000 <= year < 3000 else None
    except ValueError:
        return None
