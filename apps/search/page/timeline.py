"""The years and months to jump by, and the headings among results that are sorted by date."""

import datetime
from dataclasses import dataclass
from itertools import groupby

from django.utils.dateformat import format as date_text

from apps.search.query.sorting import ByDate

FULL_ROW = 8  # pictures that a period must usually have, for its heading not to break up the grid
LOWEST_BAR = 8  # per cent

Months = list[tuple[datetime.date, int]]


@dataclass(frozen=True)
class Stop:
    title: str
    count: int
    gap: int  # above its bar, in per cent
    start: datetime.date | None  # None is the top
    current: bool


@dataclass(frozen=True)
class Timeline:
    rows: list[list[Stop]]  # the years, and the current year's months
    headings: dict[int, str]  # by the place of the result that each stands before
    skipped: int


def timeline_of(by_date: ByDate | None) -> Timeline | None:
    """None unless the matches are from more than one month."""
    if by_date is None or len(by_date.months) < 2:
        return None
    dated = [(month, count) for month, count in by_date.months if month]
    ahead = [(month, count) for month, count in dated if not by_date.is_skipped(month)]
    years = {year: list(months) for year, months in groupby(dated, lambda each: each[0].year)}
    now = (ahead or dated[-1:])[0][0]

    def stops(periods: list[Months], pattern: str) -> list[Stop]:
        counts = [sum(count for _, count in months) for months in periods]
        return [
            Stop(
                date_text(first := months[0][0], pattern),
                count,
                min(100 - LOWEST_BAR, round(100 - 100 * count / max(counts))),
                None if first == dated[0][0] else first,
                now in dict(months),
            )
            for months, count in zip(periods, counts, strict=True)
        ]

    rows = [stops(list(years.values()), "Y"), stops([[each] for each in years[now.year]], "M")]
    total, shown = (sum(count for _, count in months) for months in (dated, ahead))
    pattern = "F Y" if total >= FULL_ROW * len(dated) else "Y" if total >= FULL_ROW * len(years) else ""
    headings = _headings(ahead, pattern) | {shown: "No date"} if pattern else {}
    return Timeline([row for row in rows if len(row) > 1], headings, total - shown)


def _headings(months: Months, pattern: str) -> dict[int, str]:
    headings, place = {}, 0
    for _, period in groupby(months, lambda each: each[0].year if pattern == "Y" else each[0]):
        own = list(period)
        headings[place] = own[0][0]
        place += sum(count for _, count in own)
    return {place: date_text(month, pattern) for place, month in headings.items()}
