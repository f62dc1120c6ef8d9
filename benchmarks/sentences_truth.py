"""Which pictures of the planted library a sentence means: the terms in which every set is written."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from benchmarks import planted_shoots as life
from benchmarks.planted_shoots import TODAY, TOWNS, Photo

# The text, and then the content and the conditions of each reading.
Rows = list[tuple]


@dataclass(frozen=True)
class Where:
    holds: Callable[[Photo], bool]

    def __and__(self, other: "Where") -> "Where":
        return Where(lambda photo: self.holds(photo) and other.holds(photo))

    def __or__(self, other: "Where") -> "Where":
        return ~(~self & ~other)

    def __invert__(self) -> "Where":
        return Where(lambda photo: not self.holds(photo))


def days(first: date, last: date) -> Where:
    return Where(lambda photo: first <= photo.shoot.day <= last)


def years(first: int, last: int | None = None) -> Where:
    return days(date(first, 1, 1), date(last or first, 12, 31))


def months(*numbers: int) -> Where:
    return Where(lambda photo: photo.shoot.day.month in numbers)


def on(day: date) -> Where:
    return days(day, day)


def at(*names: str) -> Where:
    def holds(photo: Photo) -> bool:
        town = photo.shoot.town
        return bool(town and {town, photo.shoot.spot, *TOWNS[town][:2]} & set(names))

    return Where(holds)


def by(*cameras: life.Camera) -> Where:
    return Where(lambda photo: photo.shoot.camera in cameras)


def stars(*counts: int) -> Where:
    return Where(lambda photo: photo.stars in counts)


def person(name: str) -> Where:
    return Where(lambda photo: name in photo.frames.people)


def written(words: str) -> Where:
    """As a keyword, a title or a folder's name."""
    return Where(lambda photo: words in (*photo.frames.keywords, photo.frames.title, *photo.path.split("/")))


def of(*subjects: str) -> Where:
    return Where(lambda photo: photo.subject in subjects)


ANY = Where(lambda photo: True)
PEOPLE = Where(lambda photo: photo.has_people)
SPRING, SUMMER, AUTUMN, WINTER = months(3, 4, 5), months(6, 7, 8), months(9, 10, 11), months(12, 1, 2)
LAST_SUMMER = years(life.LAST_SUMMER) & SUMMER
LAST_YEAR = years(TODAY.year - 1)
LAST_MONTH = days(life.END_OF_LAST_MONTH.replace(day=1), life.END_OF_LAST_MONTH)
LAST_WEEK = days(life.LAST_SUNDAY - timedelta(6), life.LAST_SUNDAY)
HANSEN, FARM = written("Hansen wedding"), written("Oakfield Farm")

# Any other content is the name of one subject.
BROAD = {
    "": ANY,
    "flower": of("sunflower", "daffodil", "pansy", "iris", "daisy", "snowdrop"),
    "animal": of("dog", "cat", "horse", "cow", "sheep", "bird"),
}


@dataclass(frozen=True)
class Reading:
    content: str  # the bare words for the model
    where: Where

    def holds(self, photo: Photo) -> bool:
        return (BROAD.get(self.content, of(self.content)) & self.where).holds(photo)


@dataclass(frozen=True)
class Sentence:
    text: str
    kind: str
    readings: tuple[Reading, ...]  # a picture is true under any one

    def truth(self, photos: list[Photo]) -> set[str]:
        return {photo.path for photo in photos if any(each.holds(photo) for each in self.readings)}


def sentences_of(kind: str, rows: Rows) -> list[Sentence]:
    return [Sentence(text, kind, tuple(map(Reading, rest[::2], rest[1::2]))) for text, *rest in rows]
