"""What people might type about the planted library, and which of its pictures each sentence means.

A language model wrote these sentences without seeing the parser. Do not tune the parser on the reserve.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from benchmarks import planted_shoots as life
from benchmarks.planted_shoots import TODAY, TOWNS, Photo

FIRST_SHARE = 0.52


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


# The text, and then the content and the conditions of each reading.
ASKED: dict[str, list[tuple]] = {
    "dates": [
        ("dogs in 2019", "dog", years(2019)),
        ("cats 2014", "cat", years(2014)),
        ("2017 trains", "train", years(2017)),
        ("boats from July 2018", "boat", years(2018) & months(7)),
        ("sheep in october", "sheep", months(10)),
        ("pansies, spring 2014", "pansy", years(2014) & SPRING),
        ("birds in winter", "bird", WINTER),
        ("buses before 2015", "bus", years(1, 2014)),
        ("cows since 2018", "cow", years(2018, 9999)),
        ("planes between 2014 and 2017", "plane", years(2014, 2017)),
        ("dogs 2015-2018", "dog", years(2015, 2018)),
        ("sunflowers aug 2015", "sunflower", years(2015) & months(8)),
        ("the cat on 25 December 2016", "cat", on(date(2016, 12, 25))),
        ("pictures of horses taken in the summer of 2013", "horse", years(2013) & SUMMER),
        ("trains after 2017", "train", years(2018, 9999)),
        ("dog christmas 2016", "dog", days(date(2016, 12, 24), date(2016, 12, 26))),
        ("daffodils from 2011 to 2014", "daffodil", years(2011, 2014)),
        ("cats in 2012 or 2021", "cat", years(2012) | years(2021)),
    ],
    "relative dates": [
        ("boats last summer", "boat", LAST_SUMMER),
        ("daffodils last year", "daffodil", LAST_YEAR),
        ("cat yesterday", "cat", on(life.YESTERDAY)),
        ("horses from last week", "horse", LAST_WEEK),
        ("planes last month", "plane", LAST_MONTH),
        ("pansies this year", "pansy", years(TODAY.year)),
        ("cows 3 years ago", "cow", years(TODAY.year - 3)),
        ("birds I shot today", "bird", on(TODAY)),
        ("sofa in the past 30 days", "sofa", days(TODAY - timedelta(30), TODAY)),
        ("last summer's sunflowers", "sunflower", LAST_SUMMER),
    ],
    "places": [
        ("cats in Istanbul", "cat", at("Istanbul")),
        ("sheep scotland", "sheep", at("Scotland")),
        ("trains in Japan", "train", at("Japan")),
        ("Paris buses", "bus", at("Paris")),
        ("boats from Portugal", "boat", at("Portugal")),
        ("sunflowers in Tuscany", "sunflower", at("Tuscany")),
        ("dogs in the USA", "dog", at("United States")),
        ("pizza in new york", "pizza", at("New York")),
        ("horses in Ireland", "horse", at("Ireland")),
        ("pansies at Keukenhof", "pansy", at("Keukenhof")),
        ("birds krakow", "bird", at("Kraków")),
        ("dogs in München", "dog", at("Munich")),
        ("cows in the UK", "cow", at("United Kingdom")),
        ("skiing in Switzerland", "skiing", at("Switzerland")),
        ("animals from our trip to Kenya", "animal", at("Kenya")),
        ("motorbikes in Paris or Florence", "motorbike", at("Paris", "Florence")),
    ],
    "cameras": [
        ("cats shot on the X100V", "cat", by(life.X100V)),
        ("nikon birds", "bird", by(life.NIKON)),
        ("sheep taken with my iPhone", "sheep", by(life.IPHONE)),
        ("D750 trains", "train", by(life.NIKON)),
        ("boats canon 5d", "boat", by(life.CANON)),
        ("dogs with the Sony", "dog", by(life.SONY)),
        ("fuji buses", "bus", by(life.X100V, life.XT3)),
        ("Pixel 7 sunflowers", "sunflower", by(life.PIXEL)),
        ("cows, xt3", "cow", by(life.XT3)),
        ("flowers on the Canon EOS 5D Mark III", "flower", by(life.CANON)),
    ],
    "ratings": [
        ("5 star birds", "bird", stars(5)),
        ("five star cats", "cat", stars(5)),
        ("sheep rated 5", "sheep", stars(5)),
        ("pansies with at least 4 stars", "pansy", stars(4, 5)),
        ("dogs 4+ stars", "dog", stars(4, 5)),
        ("trains 3 stars or better", "train", stars(3, 4, 5)),
        ("boats ★★★★★", "boat", stars(5)),
        ("my 5-star sunflower shots", "sunflower", stars(5)),
    ],
    "people": [
        ("Anna on a horse", "horse", person(life.ANNA)),
        ("Tom Berg skiing", "skiing", person(life.TOM)),
        ("jose on his motorbike", "motorbike", person(life.JOSE)),
        ("photos of Priya", "", person(life.PRIYA)),
        ("Anna and Tom", "", person(life.ANNA) & person(life.TOM)),
        ("Rose Hansen on the sofa", "sofa", person(life.ROSE)),
        ("Tom's motorbike", "motorbike", person(life.TOM)),
        ("Iris Novak riding", "horse", person(life.IRIS)),
        ("anna berg 2018", "", person(life.ANNA) & years(2018)),
        ("José in Germany", "", person(life.JOSE) & at("Germany")),
    ],
    "keywords, titles and folders": [
        ("Hansen wedding cake", "cake", HANSEN),
        ("flowers at the Okafor wedding", "flower", written("Okafor wedding")),
        ("airshow motorbikes", "motorbike", written("airshow")),
        ("portfolio birds", "bird", written("portfolio")),
        ("lockdown cat", "cat", written("lockdown")),
        ("sheep at oakfield farm", "sheep", FARM),
        ("boats on our honeymoon", "boat", written("Honeymoon")),
        ("morning on the croft", "", written("Morning on the croft")),
        ("Biscuit the dog", "dog", written("Biscuit")),
        ("cows tagged for print", "cow", written("for print")),
        ("moving day sofa", "sofa", written("Moving day")),
        ("the dog from the hansen wedding", "dog", HANSEN),
    ],
    "negations": [
        ("horse with no rider", "horse", ~PEOPLE),
        ("sofa without people", "sofa", ~PEOPLE),
        ("motorbike with nobody on it", "motorbike", ~PEOPLE),
        ("flowers but not pansies", "flower", ~of("pansy")),
        ("animals in Scotland except sheep", "animal", at("Scotland") & ~of("sheep")),
        ("cats not in Istanbul", "cat", ~at("Istanbul")),
        ("dogs, not from 2019", "dog", ~years(2019)),
        ("trains outside Japan", "train", ~at("Japan")),
        ("Anna without Tom", "", person(life.ANNA) & ~person(life.TOM)),
        ("sheep not taken with the iphone", "sheep", ~by(life.IPHONE)),
        ("Keukenhof -pansies", "", at("Keukenhof") & ~of("pansy")),
        ("planes excluding airshow", "plane", ~written("airshow")),
        ("Istanbul, no cats", "", at("Istanbul") & ~of("cat")),
        ("cake but not the Hansen wedding", "cake", ~HANSEN),
    ],
    "only filters": [
        ("X100V, before 2018", "", by(life.X100V) & years(1, 2017)),
        ("2013", "", years(2013)),
        ("Italy 2012", "", at("Italy") & years(2012)),
        ("everything from April 2017", "", years(2017) & months(4)),
        ("5 stars", "", stars(5)),
        ("photos from Norway", "", at("Norway")),
        ("iphone pics from 2021", "", by(life.IPHONE) & years(2021)),
        ("last summer", "", LAST_SUMMER),
        ("2019-05-11", "", on(date(2019, 5, 11))),
        ("California", "", at("California")),
    ],
    "several parts": [
        ("5 star portraits from Portugal last summer", "portrait", stars(5) & at("Portugal") & LAST_SUMMER),
        ("dogs in Edinburgh in 2011", "dog", at("Edinburgh") & years(2011)),
        ("x100v trains kyoto 2017", "train", by(life.X100V) & at("Kyoto") & years(2017)),
        ("horses without riders in England, 2020", "horse", ~PEOPLE & at("England") & years(2020)),
        ("five star birds shot on Nikon in Kenya", "bird", stars(5) & by(life.NIKON) & at("Kenya")),
        ("show me sheep in Scotland before 2020", "sheep", at("Scotland") & years(1, 2019)),
        ("Anna in Porto, 5 stars", "", person(life.ANNA) & at("Porto") & stars(5)),
        ("cows in autumn with the Nikon", "cow", AUTUMN & by(life.NIKON)),
        ("buses in Germany after 2019", "bus", at("Germany") & years(2020, 9999)),
        ("Netherlands pansies 2012 canon", "pansy", at("Netherlands") & years(2012) & by(life.CANON)),
        ("those motorbikes we saw in Rome back in 2012", "motorbike", at("Rome") & years(2012)),
        ("portfolio birds from 2019", "bird", written("portfolio") & years(2019)),
        ("flowers in France last year", "flower", at("France") & LAST_YEAR),
        ("4 stars and up, cats, not Italy", "cat", stars(4, 5) & ~at("Italy")),
    ],
    "two readings": [
        ("Turkey", "", at("Turkey"), "turkey", ANY),
        ("May", "", months(5), "", person(life.MAY)),
        ("Nice", "", at("Nice")),
        ("nice boats", "boat", at("Nice"), "boat", ANY),
        ("Rose", "", person(life.ROSE)),
        ("no parking sign", "", written("No parking sign")),
        ("Iris", "", person(life.IRIS), "iris", ANY),
        ("daisy", "", person(life.DAISY), "daisy", ANY),
        ("boats in Turkey", "boat", at("Turkey")),
        ("dogs in may", "dog", months(5)),
        ("May 2021", "", months(5) & years(2021), "", person(life.MAY) & years(2021)),
        ("trains reading", "train", at("Reading")),
        ("cats in Nice", "cat", at("Nice")),
        ("Daisy on a horse", "horse", person(life.DAISY)),
        ("iris in Japan", "iris", at("Japan"), "", person(life.IRIS) & at("Japan")),
        ("horses in Bath", "horse", at("Bath")),
    ],
}


def sentence_sets() -> dict[str, list[Sentence]]:
    """Each kind is shuffled, and divided between the set to look at first and the reserve."""
    sets: dict[str, list[Sentence]] = {"first": [], "reserve": []}
    for kind, rows in ASKED.items():
        sentences = [Sentence(text, kind, tuple(map(Reading, rest[::2], rest[1::2]))) for text, *rest in rows]
        random.Random(kind).shuffle(sentences)
        cut = round(FIRST_SHARE * len(sentences))
        sets["first"] += sentences[:cut]
        sets["reserve"] += sentences[cut:]
    return sets
