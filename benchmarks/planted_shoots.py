"""An invented photographer's life: when, where and with what each picture was taken, and what she wrote."""

from dataclasses import dataclass
from datetime import date, timedelta

TODAY = date.today()
YESTERDAY = TODAY - timedelta(1)
# These two are within the last week or month both by the calendar and by counting days.
LAST_SUNDAY = TODAY - timedelta(TODAY.isoweekday())
END_OF_LAST_MONTH = TODAY - timedelta(TODAY.day)
LAST_SUMMER = TODAY.year - (TODAY.month < 9)  # the year of the latest one that has ended

# Town: region, country, latitude, longitude.
TOWNS = {
    "Amsterdam": ("North Holland", "Netherlands", 52.3731, 4.8922),
    "Antalya": ("Antalya", "Turkey", 36.8969, 30.7133),
    "Bath": ("England", "United Kingdom", 51.3811, -2.3590),
    "Berlin": ("Berlin", "Germany", 52.5200, 13.4050),
    "Edinburgh": ("Scotland", "United Kingdom", 55.9533, -3.1883),
    "Florence": ("Tuscany", "Italy", 43.7731, 11.2560),
    "Galway": ("Connacht", "Ireland", 53.2707, -9.0568),
    "Inverness": ("Scotland", "United Kingdom", 57.4778, -4.2247),
    "Istanbul": ("Istanbul", "Turkey", 41.0106, 28.9680),
    "Kraków": ("Lesser Poland", "Poland", 50.0617, 19.9373),
    "Kyoto": ("Kyoto", "Japan", 35.0116, 135.7681),
    "Lisbon": ("Lisbon", "Portugal", 38.7223, -9.1393),
    "Lisse": ("South Holland", "Netherlands", 52.2600, 4.5570),
    "London": ("England", "United Kingdom", 51.5080, -0.1281),
    "Mobile": ("Alabama", "United States", 30.6944, -88.0431),
    "Munich": ("Bavaria", "Germany", 48.1374, 11.5755),
    "Nairobi": ("Nairobi", "Kenya", -1.2864, 36.8172),
    "New York": ("New York", "United States", 40.7128, -74.0060),
    "Nice": ("Provence-Alpes-Côte d'Azur", "France", 43.7009, 7.2684),
    "Orange": ("Provence-Alpes-Côte d'Azur", "France", 44.1381, 4.8075),
    "Oslo": ("Oslo", "Norway", 59.9139, 10.7522),
    "Paris": ("Île-de-France", "France", 48.8566, 2.3522),
    "Porto": ("Porto", "Portugal", 41.1496, -8.6110),
    "Reading": ("England", "United Kingdom", 51.4551, -0.9787),
    "Rome": ("Lazio", "Italy", 41.8967, 12.4822),
    "San Francisco": ("California", "United States", 37.7749, -122.4194),
    "Split": ("Split-Dalmatia", "Croatia", 43.5081, 16.4402),
    "Tokyo": ("Tokyo", "Japan", 35.6895, 139.6917),
    "Zermatt": ("Valais", "Switzerland", 46.0207, 7.7491),
}

Camera = tuple[str, str]  # make and model, as the camera writes them
CANON = ("Canon", "Canon EOS 5D Mark III")
NIKON = ("NIKON CORPORATION", "NIKON D750")
X100V = ("FUJIFILM", "X100V")
XT3 = ("FUJIFILM", "X-T3")
IPHONE = ("Apple", "iPhone 13 Pro")
PIXEL = ("Google", "Pixel 7")
SONY = ("SONY", "ILCE-7M3")

ANNA, TOM, JOSE, PRIYA = "Anna Berg", "Tom Berg", "José Álvarez", "Priya Nair"
IRIS, DAISY, MAY, ROSE = "Iris Novak", "Daisy Miller", "May Chen", "Rose Hansen"


@dataclass(frozen=True)
class Frames:
    """Pictures of one subject. A subject that ends in "+" has people with it."""

    subject: str
    count: int
    people: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    title: str = ""


@dataclass(frozen=True)
class Shoot:
    day: date
    town: str
    camera: Camera
    frames: tuple[Frames, ...]
    folder: str = ""
    written: bool = False  # the place is typed in, and there is no GPS
    spot: str = ""
    rated: bool = False
    sidecar: bool = False


def shoot(day: date | str, town: str, camera: Camera, plain: str, *frames: Frames, **more: object) -> Shoot:
    """`plain` lists the pictures about which nothing is written, as in "dog 3, cat 2"."""
    counts = [each.rsplit(" ", 1) for each in plain.split(", ")]
    frames = (*(Frames(subject, int(count)) for subject, count in counts), *frames)
    day = date.fromisoformat(day) if isinstance(day, str) else day
    return Shoot(day, town, camera, frames, **more)  # type: ignore[arg-type]


# fmt: off
SHOOTS = [
    shoot("2011-04-16", "London", CANON, "bus 4, dog 2, daffodil 4, train 2"),
    shoot("2011-10-08", "Edinburgh", CANON, "sheep 4, dog 2, train 3, cow 2", rated=True),
    shoot("2012-05-12", "Amsterdam", CANON, "boat 3, pansy 4, cow 2, cat 2"),
    shoot("2012-08-04", "Rome", CANON, "motorbike 3, motorbike+ 3, cat 3, pizza+ 3", rated=True),
    shoot("2013-02-09", "Zermatt", CANON, "train 3, skiing+ 3, snowdrop 3",
          Frames("skiing+", 3, (TOM,)), written=True),
    shoot("2013-07-20", "Galway", CANON, "sheep 4, horse 3, boat 1, cow 3",
          Frames("horse+", 2, (ANNA,)), written=True, sidecar=True),
    shoot("2014-04-19", "Lisse", NIKON, "pansy 5, daffodil 3, bird 2, iris 3",
          written=True, spot="Keukenhof", rated=True),
    shoot("2014-07-12", "Nice", NIKON, "boat 3, cat 2, motorbike 2, plane 2"),
    shoot("2014-10-18", "Istanbul", NIKON, "cat 4, boat 3, bus 2", rated=True),
    shoot("2015-05-09", "Munich", NIKON, "train 3, cow 3, dog 2, daisy 3",
          Frames("portrait", 2, (JOSE,))),
    shoot("2015-08-15", "Florence", X100V, "sunflower 5, motorbike 2, horse 2, pizza+ 2", rated=True),
    shoot("2015-11-07", "", NIKON, "sofa 3, cat 2", Frames("sofa+", 2, (ANNA, TOM)),
          folder="Home/Moving day"),
    shoot("2016-01-16", "Oslo", X100V, "boat 1, bird 3, skiing+ 2, dog 2"),
    shoot("2016-07-09", "Reading", NIKON, "train 2, bus 2",
          Frames("plane", 4, keywords=("airshow",)), Frames("motorbike+", 2, keywords=("airshow",))),
    shoot("2016-12-25", "", NIKON, "dog 2, cat 2, sofa 2, turkey 2", Frames("sofa+", 3, (ROSE,))),
    shoot("2017-04-08", "Kyoto", X100V, "train 3, iris 4, bird 2, cat 2", rated=True, sidecar=True),
    shoot("2017-04-14", "Tokyo", X100V, "train 2, bus 2, plane 2"),
    shoot("2017-08-19", "Bath", CANON, "cake+ 3, horse 2, daisy 3",
          Frames("portrait", 2, (ROSE,)), Frames("dog", 2), folder="Clients/Hansen wedding"),
    shoot("2017-10-14", "Nairobi", NIKON, "cow 3, bus 2, plane 2",
          Frames("bird", 4, keywords=("portfolio",)), rated=True),
    shoot("2018-02-10", "Berlin", XT3, "train 2, snowdrop 3, dog 2, bus 2",
          Frames("parking meter+", 2, title="No parking sign")),
    shoot("2018-05-19", "London", XT3, "cake+ 3, pansy 3", Frames("portrait", 2, (PRIYA,)),
          Frames("horse+", 2), folder="Clients/Okafor wedding", sidecar=True),
    shoot("2018-07-21", "Porto", XT3, "boat 3, train 2, cat 2", Frames("portrait", 4, (ANNA,)), rated=True),
    shoot("2018-10-06", "Inverness", XT3, "cow 3, horse 2, bird 2",
          Frames("sheep", 3, title="Morning on the croft"), Frames("sheep", 2)),
    shoot("2019-03-09", "Paris", SONY, "dog 3, motorbike 2, daffodil 3, bus 2",
          Frames("motorbike+", 2, (JOSE,))),
    shoot("2019-05-11", "San Francisco", SONY, "dog 4, boat 2, bird 2, iris 2", rated=True),
    shoot("2019-08-10", "Antalya", SONY, "boat 2, sheep 2, sunflower 3, plane 2"),
    shoot("2019-11-02", "New York", SONY, "bus 3, pizza+ 2, horse+ 2",
          Frames("bird", 2, keywords=("portfolio",)), Frames("cat", 2, keywords=("portfolio",))),
    shoot("2020-04-11", "", X100V, "sofa 3, sofa+ 2, daffodil 3",
          Frames("cat", 3, keywords=("lockdown",)), Frames("pansy", 3, keywords=("lockdown",))),
    shoot("2020-08-08", "Reading", X100V, "horse 3, sheep 3, cow 2", Frames("horse+", 3, (IRIS,)),
          Frames("horse+", 2, (DAISY,)), folder="Family/Oakfield Farm", rated=True, sidecar=True),
    shoot("2021-05-15", "Kraków", IPHONE, "horse 2, bird 2, daisy 3, train 2", written=True),
    shoot("2021-07-17", "Split", IPHONE, "boat 2, cat 2, plane 2",
          Frames("boat", 2, title="Waiting for the tide"), folder="Trips/Honeymoon"),
    shoot("2021-10-09", "Munich", X100V, "dog 2, bus 2, cake+ 2", Frames("portrait", 2, (MAY,)),
          Frames("motorbike+", 2, (TOM,))),
    shoot("2022-01-22", "Edinburgh", IPHONE, "snowdrop 3, sheep 3, bird 2",
          Frames("dog", 3, keywords=("Biscuit",))),
    shoot("2022-07-16", "Orange", PIXEL, "sunflower 4, motorbike 2, sheep 2",
          Frames("sunflower", 2, keywords=("for print",)), Frames("cow", 2, keywords=("for print",))),
    shoot(date(TODAY.year - 3, TODAY.month, 1), "Amsterdam", PIXEL, "cow 3, pansy 3, plane 3"),
    shoot(date(LAST_SUMMER, 7, 18), "Lisbon", X100V, "boat 2, train 2, bird 4, sunflower 2",
          Frames("portrait", 6), rated=True),
    shoot(date(LAST_SUMMER, 8, 8), "Rome", X100V, "motorbike 2, dog 1", Frames("portrait", 4), rated=True),
    shoot(date(TODAY.year - 1, 4, 12), "Paris", IPHONE, "daffodil 3, sheep 2, bus 2, iris 2"),
    shoot(END_OF_LAST_MONTH, "London", IPHONE, "plane 3, snowdrop 2"),
    shoot(LAST_SUNDAY, "Bath", IPHONE, "horse 2, daisy 2"),
    shoot(YESTERDAY, "", PIXEL, "cat 3, sofa 2"),
    shoot(TODAY, "", PIXEL, "bird 2, pansy 2"),
]
# fmt: on


@dataclass(frozen=True)
class Photo:
    path: str
    shoot: Shoot
    frames: Frames
    stars: int  # or 0

    @property
    def subject(self) -> str:
        return self.frames.subject.removesuffix("+")

    @property
    def has_people(self) -> bool:
        return self.frames.subject.endswith("+") or self.subject == "portrait"


def photos() -> list[Photo]:
    """Names and rolls are numbered so that they say nothing, and so that none looks like a year."""
    stars = (5, 3, 5, 4, 1, 0)
    found: list[Photo] = []
    for roll, each in enumerate(SHOOTS, 301):
        for frames in each.frames:
            for turn in range(frames.count):
                path = f"{each.folder or f'Cards/{roll}DCIM'}/IMG_{4000 + len(found) * 389 % 997}.jpg"
                found.append(Photo(path, each, frames, stars[turn] if each.rated else 0))
    return found
