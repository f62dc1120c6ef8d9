"""Dates as people type them. Each is a list of spans, and "Christmas" or "May" has one in every year."""

import re
from bisect import bisect_left
from calendar import monthrange
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache

from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta

from lookalike.sentences.english import NUMBERS
from lookalike.sentences.parts import Kind, Span, Term

FIRST_YEAR = 1826  # of any photograph. A smaller number is no year
YEARS_AHEAD = 10
MOST_WORDS = 12  # of one date
DAY = timedelta(1)

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTH_NAMES = _MONTH_NAMES.split()
MONTHS = {name[:cut]: number for number, name in enumerate(MONTH_NAMES, 1) for cut in (3, None)} | {"sept": 9}
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # first months, in the north
SEASONS |= {f"{name}time": month for name, month in SEASONS.items()}
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
DECADES = ["twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties"]
COUNTS = NUMBERS | {"a": 1, "a couple of": 2, "a few": 3, "few": 3, "fifteen": 15, "twenty": 20, "thirty": 30}
# The first day, and how many there are.
HOLIDAYS: dict[str, tuple[Callable[[int], date], int]] = {
    "(?:christmas|xmas)(?: time)?": (lambda year: date(year, 12, 24), 3),
    "(?:christmas|xmas) eve": (lambda year: date(year, 12, 24), 1),
    "(?:christmas|xmas) day": (lambda year: date(year, 12, 25), 1),
    "boxing day": (lambda year: date(year, 12, 26), 1),
    "new years? eve|nye": (lambda year: date(year, 12, 31), 2),
    "new years? day": (lambda year: date(year, 1, 1), 1),
    "new years?": (lambda year: date(year, 12, 31), 2),
    "(?:valentine|valentines)(?: day)?": (lambda year: date(year, 2, 14), 1),
    "easter(?: weekend)?": (lambda year: easter(year) - 2 * DAY, 4),
    "easter (?:sunday|day)": (easter, 1),
    "independence day|fourth of july": (lambda year: date(year, 7, 4), 1),
    "halloween": (lambda year: date(year, 10, 31), 1),
    "thanksgiving": (lambda year: date(year, 11, 1) + relativedelta(weekday=TH(4)), 1),
}
# From where to where in a period, and of how many equal shares.
PORTIONS = {
    "early|beginning|start": (0, 1, 3),
    "mid|middle": (1, 2, 3),
    "late|end": (2, 3, 3),
    "first half": (0, 1, 2),
    "second half": (1, 2, 2),
    **{f"q{number + 1}": (number, number + 1, 4) for number in range(4)},
}
_SOUTH = (
    "Antarctica, Argentina, Australia, Bolivia, Botswana, Brazil, Chile, Eswatini, Falkland Islands, Fiji, "
    "Lesotho, Madagascar, Mauritius, Mozambique, Namibia, New Zealand, Paraguay, Peru, South Africa, "
    "Uruguay, Zambia, Zimbabwe"
)
SOUTHERN_COUNTRIES = _SOUTH.split(", ")


@dataclass(frozen=True)
class When:
    spans: tuple[Span, ...]
    is_yearly: bool = False


class NoDateError(ValueError):
    pass


class Calendar:
    """Each rule of RULES is a method, which gets its pattern's groups and may read them in turn."""

    def __init__(self, today: date, *, is_southern: bool) -> None:
        self.today, self.is_southern = today, is_southern
        self.read = lru_cache(1024)(self._read)

    def _read(self, text: str) -> When | None:
        for pattern, rule in RULES:
            if found := pattern.fullmatch(text):
                with suppress(ValueError, OverflowError):  # 31 February
                    if (when := rule(self, *found.groups())).spans:
                        return when
        return None

    def need(self, text: str, *, yearly: bool | None = None) -> When:
        if (when := self.read(text)) is None or yearly not in (None, when.is_yearly):
            raise NoDateError
        return when

    def each_year(self, span: Callable[[int], Span]) -> When:
        spans = []
        for year in range(FIRST_YEAR, self.today.year + YEARS_AHEAD):
            with suppress(ValueError):
                spans.append(span(year))
        return When(tuple(spans), is_yearly=True)

    def in_full(self, digits: str) -> int:
        if len(digits) == 2:
            return self.today.year - (self.today.year - int(digits)) % 100
        if not FIRST_YEAR <= int(digits) < self.today.year + YEARS_AHEAD:
            raise NoDateError
        return int(digits)

    def year(self, digits: str) -> When:
        return _once(_months(self.in_full(digits.lstrip("'")), 1, 12))

    def years(self, first: str, last: str) -> When:
        start = self.in_full(first)
        return _once(_months(start, 1, 12 * (self.in_full(first[: 4 - len(last)] + last) - start + 1)))

    def decade(self, digits: str | None, word: str | None) -> When:
        return _once(_months(self.in_full(digits or f"{DECADES.index(word or '') + 2}0"), 1, 120))

    def numbered_month(self, one: str, other: str) -> When:
        month, year = sorted((one, other), key=len)
        return _once(_months(self.in_full(year), int(month), 1))

    def year_first(self, year: str, month: str, day: str) -> When:
        return _once((date(self.in_full(year), int(month), int(day)),) * 2)

    def year_last(self, day: str, mark: str, month: str, year: str) -> When:
        """Between slashes, the month may come first."""
        orders = [(month, day), (day, month)][: 1 if mark == "." else 2]
        days = {date(self.in_full(year), int(one), int(other)) for one, other in orders if int(one) <= 12}
        return When(tuple((each, each) for each in sorted(days)))

    def month(self, name: str) -> When:
        return self.each_year(lambda year: _months(year, MONTHS[name], 1))

    def days_of_month(self, first: str, last: str | None, name: str) -> When:
        month = MONTHS[name]
        return self.each_year(
            lambda year: _span(*(date(year, month, int(day or first)) for day in (first, last)))
        )

    def month_first(self, name: str, first: str, last: str | None) -> When:
        return self.days_of_month(first, last, name)

    def season(self, name: str) -> When:
        month = (SEASONS[name] + 6 * self.is_southern - 1) % 12 + 1
        return self.each_year(lambda year: _months(year, month, 3))

    def holiday(self, name: str) -> When:
        first, days = next(each for pattern, each in HOLIDAYS.items() if re.fullmatch(pattern, name))
        return self.each_year(lambda year: (first(year), first(year) + (days - 1) * DAY))

    def ago(self, count: str, unit: str) -> When:
        """A whole year, month or week of the calendar."""
        day = self.today - _length(count, "week" if unit == "weekend" else unit)
        monday = day - day.weekday() * DAY
        spans = {
            "year": _months(day.year, 1, 12),
            "month": _months(day.year, day.month, 1),
            "week": (monday, monday + 6 * DAY),
            "weekend": (monday + 5 * DAY, monday + 6 * DAY),
        }
        return _once(spans.get(unit, (day, day)))

    def weekday(self, name: str) -> When:
        return self.ago(str((self.today.weekday() - WEEKDAYS.index(name) - 1) % 7 + 1), "day")

    def past(self, count: str | None, unit: str) -> When:
        return _once((self.today - _length(count or "1", unit), self.today))

    def older(self, count: str, unit: str) -> When:
        return _once((date.min, self.today - _length(count, unit)))

    def times_ago(self, count: str, text: str) -> When:
        over = [span for span in self.need(text, yearly=True).spans if span[1] < self.today]
        return When(tuple(over[-_count(count) :][:1]))

    def latest(self, text: str) -> When:
        """The last one that has begun."""
        when = self.need(text)
        return _once(max(span for span in when.spans if span[0] <= self.today)) if when.is_yearly else when

    def within(self, text: str, period: str) -> When:
        """ "Winter 2019" may be either of two, but "winter 2018/19" and "New Year's Eve 2019" are one."""
        spans, outer = self.need(text, yearly=True).spans, self.need(period, yearly=False).spans
        if min(last - first for first, last in outer) < 364 * DAY:
            raise NoDateError
        inside = [span for span in spans if any(first <= span[0] <= span[1] <= last for first, last in outer)]
        ends = (0,) if re.search("eve|nye", text) else (1,) if "new" in text else (0, 1)
        touching = (span for span in spans if any(a <= span[end] <= b for a, b in outer for end in ends))
        return When(tuple(inside or touching))

    def portion(self, name: str, text: str) -> When:
        share = next(each for pattern, each in PORTIONS.items() if re.fullmatch(pattern, name))
        return replace(when := self.need(text), spans=tuple(_portion(span, *share) for span in when.spans))

    def around(self, digits: str) -> When:
        return _once(_months(self.in_full(digits) - 1, 1, 36))

    def before(self, text: str) -> When:
        return _once((date.min, self.need(text, yearly=False).spans[0][0] - DAY))

    def after(self, text: str) -> When:
        return _once((self.need(text, yearly=False).spans[-1][1] + DAY, date.max))

    def until(self, text: str) -> When:
        return _once((date.min, self.need(text, yearly=False).spans[-1][1]))

    def since(self, text: str) -> When:
        return _once((self.latest(text).spans[0][0], date.max))

    def between(self, one: str, other: str) -> When:
        """An end that has no year takes the nearest that fits."""
        start, end = self.need(one), self.need(other)
        if not (start.is_yearly or end.is_yearly):
            days = [day for span in (*start.spans, *end.spans) for day in span]
            return _once((min(days), max(days)))
        if not end.is_yearly:
            last = end.spans[-1][1]
            return _once((max(first for first, _ in start.spans if first <= last), last))
        lasts = [last for _, last in end.spans]
        spans = [(first, lasts[bisect_left(lasts, first)]) for first, _ in start.spans if first <= lasts[-1]]
        return replace(start, spans=tuple(spans))

    def either(self, one: str, other: str) -> When:
        first, second = self.need(one), self.need(other)
        if first.is_yearly and not second.is_yearly:  # "June or July 2019"
            first = self.within(one, str(second.spans[0][0].year))
        elif second.is_yearly != first.is_yearly:
            raise NoDateError
        earlier, later = sorted((first.spans[0], second.spans[0]))
        if earlier[0] == date.min and later[1] == date.max and later[0] <= earlier[1]:
            return _once((later[0], earlier[1]))  # "after 2015 and before 2018"
        return replace(second, spans=tuple(sorted({*first.spans, *second.spans})))


def _once(span: Span) -> When:
    return When((_span(*span),))


def _span(first: date, last: date) -> Span:
    if first > last:
        raise NoDateError
    return first, last


def _months(year: int, month: int, count: int) -> Span:
    years, last = divmod(month + count - 2, 12)
    return date(year, month, 1), date(year + years, last + 1, monthrange(year + years, last + 1)[1])


def _count(text: str) -> int:
    return COUNTS[text] if text in COUNTS else int(text)


def _length(count: str, unit: str) -> relativedelta:
    days, months = {"day": (1, 0), "week": (7, 0), "month": (0, 1), "year": (0, 12), "decade": (0, 120)}[unit]
    return relativedelta(days=days * _count(count), months=months * _count(count))


def _portion(span: Span, start: int, stop: int, shares: int) -> Span:
    """In whole years of a decade, whole months of a year or a season, and else in days."""
    first, days = span[0], (span[1] - span[0]).days + 1
    step, count = (
        (12, round(days / 365)) if days > 1000 else (1, round(days / 30.4)) if days > 80 else (0, days)
    )
    low, high = count * start // shares, -(-count * stop // shares)
    if not step:
        return first + low * DAY, first + (high - 1) * DAY
    years, month = divmod(first.month - 1 + step * low, 12)
    return _months(first.year + years, month + 1, step * (high - low))


def _any(names: Iterable[str]) -> str:
    return f"({'|'.join(names)})"


_MONTH, _COUNT = _any(MONTHS), _any([*COUNTS, r"\d{1,3}"])
_UNIT = "(day|week|month|year|decade)s?"
_TO = "(?:-|to|until|till|through|thru)"
_DAYS = rf"(\d\d?)(?:st|nd|rd|th)?(?: ?(?:{_TO}|and) ?(\d\d?)(?:st|nd|rd|th)?)?"
_RULES: dict[str, Callable[..., When]] = {
    r"(?:year )?(\d{4}|'\d\d)": Calendar.year,
    rf"'?(\d\d0|\d0|\d\d\d0)'?s|{_any(DECADES)}": Calendar.decade,
    r"(\d{4})[-/.:](\d\d?)[-/.:](\d\d?)": Calendar.year_first,
    r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)": Calendar.year_last,
    r"(\d{4})[-/](\d\d)": Calendar.numbered_month,
    r"(\d\d?)[-/.](\d{4})": Calendar.numbered_month,
    r"(\d{4})[-/](\d{4}|\d\d)": Calendar.years,
    _MONTH: Calendar.month,
    f"(?:between )?{_DAYS}(?: of)? {_MONTH}": Calendar.days_of_month,
    f"{_MONTH}(?: the)? {_DAYS}": Calendar.month_first,
    _any(SEASONS): Calendar.season,
    _any(HOLIDAYS): Calendar.holiday,
    "today|tonight|this (?:morning|afternoon|evening)": lambda calendar: calendar.ago("0", "day"),
    "yesterday|last night": lambda calendar: calendar.ago("1", "day"),
    "(?:(?:earlier )?this|current) (week|weekend|month|year)": lambda calendar, unit: calendar.ago("0", unit),
    "(?:last|previous) (week|weekend|month|year)": lambda calendar, unit: calendar.ago("1", unit),
    "(day|week|month|year) before (?:last|yesterday)": lambda calendar, unit: calendar.ago("2", unit),
    f"{_COUNT} (day|week|month|year)s? (?:ago|back)": Calendar.ago,
    f"(?:(?:within )?the last|(?:within the |this )?past|last) (?:{_COUNT} )?{_UNIT}": Calendar.past,
    f"(?:newer|less) than {_COUNT} {_UNIT}(?: ago| old)?": Calendar.past,
    f"(?:older than|more than|over) {_COUNT} {_UNIT}(?: ago)?": Calendar.older,
    f"(?:last|on) {_any(WEEKDAYS)}": Calendar.weekday,
    r"(\D+?)(?:(?<=er|ng|mn)s)? (?:of |in )?(\d{4}(?: , \d{4})* (?:or|and) \d{4})": Calendar.within,
    r"(\d{4})\+": Calendar.since,
    f"between (.+?) (?:and|{_TO}) (.+)": Calendar.between,
    "(.+) (?:onwards?|(?:or|and) (?:later|after|newer)|to now|until now)": Calendar.since,
    "(.+) (?:or|and) (?:earlier|before|older)": Calendar.until,
    f"(.+?) {_TO} (.+)": Calendar.between,
    "(.+?) (?:, )?(?:or|and) (.+)": Calendar.either,
    "(.+) , ((?:before|until|after|since) .+)": Calendar.either,
    "(?:before|by) the end of (.+)": Calendar.until,
    "(?:before|pre(?: -)?|prior to|earlier than|older than) (.+)": Calendar.before,
    "(?:after|post(?: -)?|later than|newer than) (.+)": Calendar.after,
    "(?:until|till|up to|up until|no later than) (.+)": Calendar.until,
    "since (.+)": Calendar.since,
    r"(?:around|about|circa) (\d{4})": Calendar.around,
    f"{_any(PORTIONS)} (?:of |in |- )?(.+)": Calendar.portion,
    "(?:last|this past) (.+)": lambda calendar, text: calendar.times_ago("1", text),
    "(.+) before last": lambda calendar, text: calendar.times_ago("2", text),
    f"{_COUNT} (.+?)e?s ago": Calendar.times_ago,
    "this (.+)": Calendar.latest,
    r"(.+?) (?:of |in |, |- )?((?:\d{4}|'\d\d|(?:last|this) year|\S+ years? ago).*)": Calendar.within,
    r"(\d{4}|(?:last|this) year) (.+)": lambda calendar, period, text: calendar.within(text, period),
    "(.+?) , (.+)": Calendar.either,
    "(?:the|in|from) (.+)": Calendar.need,
}
RULES = [(re.compile(pattern, re.ASCII), rule) for pattern, rule in _RULES.items()]
_VOCABULARY = {word for each in _RULES for word in re.findall("[a-z]+[1-4]?", re.sub(r"\\.", " ", each))}
_VOCABULARY |= {",", "-", *(f"{word}s" for word in _VOCABULARY), "christmases"}
_FILLER = re.compile(r"(?:the(?! last)|in|from) ")  # which a date may hold, but does not begin with


def date_at(keys: list[str], today: date) -> tuple[Term, int, bool] | None:
    """The longest date that `keys` begin with, how many of them it takes, and whether it is in every year."""
    pieces: list[str] = []
    for key in keys[:MOST_WORDS]:
        piece = key if re.fullmatch(r"[\d-]+", key) else " ".join(key.replace("-", " - ").split())
        if not all(word in _VOCABULARY or word.lstrip("'")[:1].isdigit() for word in piece.split()):
            break
        if sum(len(each.split()) for each in (*pieces, piece)) > MOST_WORDS:  # the rules call each other
            break
        pieces.append(piece)
    north, south = _calendars(today)
    for count in range(len(pieces), 0, -1):
        text = " ".join(pieces[:count])
        if not _FILLER.match(text) and (when := north.read(text)):
            typed = " ".join(keys[:count]).replace(" ,", ",")
            other = south.read(text) if any(season in text for season in SEASONS) else None
            title = f"{typed.capitalize()}, any year" if when.is_yearly else _titled(when)
            mentions = tuple(re.split(", | or | and ", typed)) if re.search(r"\d{4}", typed) else ()
            mentions = mentions if all(map(str.isdecimal, mentions)) else (typed,)
            term = Term(
                Kind.DATE, title, spans=when.spans, southern=other.spans if other else (), mentions=mentions
            )
            return term, count, when.is_yearly
    return None


@lru_cache(2)
def _calendars(today: date) -> tuple[Calendar, Calendar]:
    return Calendar(today, is_southern=False), Calendar(today, is_southern=True)


def _titled(when: When) -> str:
    titles = [_title(*span) for span in when.spans]
    return " or ".join(titles) if len(titles) < 4 else f"{titles[0]} … {titles[-1]}"


def _title(first: date, last: date) -> str:
    """As coarsely as is true: "2015 – 2018", "Jun 2019", "until 3 May 2019"."""
    starts, ends = first, date.min if last == date.max else last + DAY
    pieces = 3 if (starts.day, ends.day) != (1, 1) else 2 if (starts.month, ends.month) != (1, 1) else 1
    one, other = (
        " ".join([str(day.day), MONTH_NAMES[day.month - 1][:3].title(), str(day.year)][-pieces:])
        for day in (first, last)
    )
    if first == date.min or last == date.max:
        return f"until {other}" if first == date.min else f"since {one}"
    return one if one == other else f"{one.removesuffix(f' {last.year}')} – {other}"
