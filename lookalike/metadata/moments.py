"""When a picture was taken, as metadata and file names say it."""

import datetime
import re
from contextlib import suppress
from email.utils import parsedate
from typing import Literal, NamedTuple

# EXIF, IPTC and ISO 8601. An unknown month or day is left out, blank, or zero.
_WRITTEN = re.compile(
    r"""(\d{4}) (?: [-:/.]?(\d\d|(?<=\D)\d|\ \ ) (?: [-:/.]?(\d\d?|\ \ ) )? )?
    (?: [T\ :]++ (?:(\d\d?):?(\d\d)(?::?(\d\d))?)? .* | Z | [-+]\d\d:\d\d | : )?""",
    re.VERBOSE | re.ASCII,
)
_IN_A_NAME = re.compile(
    r"""(?<!\d) (?P<year>(?:18|19|20)\d\d) (?P<gap>[-_.\ ]?) (?P<month>[01]\d) (?P=gap) (?P<day>[0-3]\d)
    (?: (?:[-_T\ ]{0,3}|\ [^\W\d]{1,3}\ |\ a\ las?\ |\ alle\ )
        (?P<hour>[0-2]\d|\d(?=\.)) (?P<pause>[-_.:h\ ]?) (?P<minute>[0-5]\d)
        (?:(?P=pause)|m) (?P<second>[0-5]\d) (?:\d{3})? (?:\s?(?P<half>[AP])M\b)? )? (?!\d)""",
    re.VERBOSE | re.ASCII,
)
_HASH = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{10,}", re.IGNORECASE)
# Eight digits alone may be any number. They are a date after a camera's prefix, or at the start of words.
_BEFORE_A_DAY = re.compile(
    r"(.*[\W_])?(img|vid|pxl|pano|photo|wp|scan|screenshot|signal)[-_ ]?", re.IGNORECASE
)
_AFTER_A_DAY = re.compile(r"[-_ ]+([^\W\d_]{3}|\d{1,5}(?![^\W_]))")
_FIRST_DIGITAL_YEAR = 1990


class Moment(NamedTuple):
    date: datetime.date  # the first day of its period
    time: str = ""
    precision: Literal["day", "month", "year"] = "day"


def read_moment(text: str) -> Moment | None:
    """By the clock where it was taken, so a time zone is left aside."""
    if match := _WRITTEN.fullmatch(text := text.strip()[:60]):
        year, month, day = (int((part or "").strip() or 0) for part in match.groups()[:3])
        clock = [int(part or 0) for part in match.groups()[3:]] if match[4] else []
    elif re.search(r"\d{4}", text) and (parts := parsedate(text)):  # as PNG recommends
        year, month, day, *clock = parts[:6]
    else:
        return None
    if not (month and day):
        moment = _real(year, month or 1, 1, [])
        return moment and moment._replace(precision="month" if month else "year")
    return _real(year, month, day, clock)


def clock_reading(seconds: int) -> str:
    """As `read_moment` takes it, from seconds since 1970. Empty for a clock that was never set."""
    with suppress(OverflowError):
        if seconds not in (0, -1):
            return (datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)).isoformat()
    return ""


def moment_in_name(path: str) -> Moment | None:
    """The date that a phone, a messenger or a person has put into a file's name."""
    name = path.rpartition("/")[2].rpartition(".")[0].replace("\u202f", " ")
    for match in _IN_A_NAME.finditer(name):
        if any(each.start() <= match.start() < each.end() for each in _HASH.finditer(name)):
            continue
        year, before, after = int(match["year"]), name[: match.start()], name[match.end() :]
        clock = [int(match[part]) for part in ("hour", "minute", "second")] if match["hour"] else []
        if match["half"]:
            clock[0] = clock[0] % 12 + 12 * (match["half"] == "P")
        if not match["gap"]:
            is_set_apart = _BEFORE_A_DAY.fullmatch(before) or (not before and _AFTER_A_DAY.match(after))
            if year < _FIRST_DIGITAL_YEAR or not (clock or is_set_apart):
                continue
        moment = _real(year, int(match["month"]), int(match["day"]), clock)
        if moment and year <= datetime.date.today().year + 1:
            return moment
    return None


def _real(year: int, month: int, day: int, clock: list[int]) -> Moment | None:
    try:
        date = datetime.date(year, month, day)
    except (ValueError, OverflowError):
        return None
    is_timed = clock and clock[0] < 24 and max(clock) < 60 and min(clock) >= 0
    # Years outside this range are placeholders for "unknown".
    return (
        Moment(date, "{:02}:{:02}:{:02}".format(*clock) if is_timed else "") if 1000 <= year < 3000 else None
    )
