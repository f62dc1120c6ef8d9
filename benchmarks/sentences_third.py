"""A third set of sentences about the planted library, with as many of each kind as the other two have.

A language model wrote them without seeing the parser or its results. Do not tune the parser on them.
"""

from datetime import date, timedelta

from benchmarks import planted_shoots as life
from benchmarks.planted_shoots import TODAY
from benchmarks.sentences_truth import (
    AUTUMN,
    FARM,
    LAST_SUMMER,
    LAST_YEAR,
    PEOPLE,
    SUMMER,
    Rows,
    at,
    by,
    days,
    months,
    of,
    on,
    person,
    stars,
    written,
    years,
)

THIRD: dict[str, Rows] = {
    "dates": [
        ("horses 2018", "horse", years(2018)),
        ("snowdrops in February", "snowdrop", months(2)),
        ("buses from March 2019", "bus", years(2019) & months(3)),
        ("autumn 2018 cows", "cow", years(2018) & AUTUMN),
        ("boats prior to 2016", "boat", years(1, 2015)),
        ("birds from 2016 through 2018", "bird", years(2016, 2018)),
        ("planes on July 9th, 2016", "plane", on(date(2016, 7, 9))),
        ("sheep 2019 onwards", "sheep", years(2019, 9999)),
        ("the dogs I photographed in Oct 2011", "dog", years(2011) & months(10)),
    ],
    "relative dates": [
        ("trains from last summer", "train", LAST_SUMMER),
        ("last year's buses", "bus", LAST_YEAR),
        ("sofa pics taken yesterday", "sofa", on(life.YESTERDAY)),
        ("planes from three years ago", "plane", years(TODAY.year - 3)),
        ("horses in the last two weeks", "horse", days(TODAY - timedelta(14), TODAY)),
    ],
    "places": [
        ("cows in Bavaria", "cow", at("Bavaria")),
        ("Tokyo planes", "plane", at("Tokyo")),
        ("boats in croatia", "boat", at("Croatia")),
        ("daffodils in Holland", "daffodil", at("Netherlands")),
        ("dogs, san francisco", "dog", at("San Francisco")),
        ("cats of Roma", "cat", at("Rome")),
        ("sheep from when we were in Galway", "sheep", at("Galway")),
        ("trains in Germany and Poland", "train", at("Germany", "Poland")),
    ],
    "cameras": [
        ("X-T3 boats", "boat", by(life.XT3)),
        ("horses shot with the Canon", "horse", by(life.CANON)),
        ("birds from my Fujifilm", "bird", by(life.X100V, life.XT3)),
        ("planes on iphone 13", "plane", by(life.IPHONE)),
        ("cats, Nikon D750", "cat", by(life.NIKON)),
    ],
    "ratings": [
        ("trains with five stars", "train", stars(5)),
        ("sheep rated 4 or higher", "sheep", stars(4, 5)),
        ("5* dogs", "dog", stars(5)),
        ("birds, 3 stars and above", "bird", stars(3, 4, 5)),
    ],
    "people": [
        ("Tom on skis", "skiing", person(life.TOM)),
        ("portraits of Anna Berg", "portrait", person(life.ANNA)),
        ("Jose Alvarez riding a motorcycle", "motorbike", person(life.JOSE)),
        ("Anna with Tom on the couch", "sofa", person(life.ANNA) & person(life.TOM)),
        ("pictures of tom from 2021", "", person(life.TOM) & years(2021)),
    ],
    "keywords, titles and folders": [
        ("Okafor wedding horses", "horse", written("Okafor wedding")),
        ("planes at the airshow", "plane", written("airshow")),
        ("cats in my portfolio", "cat", written("portfolio")),
        ("Waiting for the tide", "", written("Waiting for the tide")),
        ("pansies during lockdown", "pansy", written("lockdown")),
        ("honeymoon cat", "cat", written("Honeymoon")),
    ],
    "negations": [
        ("horses, no people", "horse", ~PEOPLE),
        ("sofa with no one sitting on it", "sofa", ~PEOPLE),
        ("boats anywhere but Portugal", "boat", ~at("Portugal")),
        ("Kyoto without the trains", "", at("Kyoto") & ~of("train")),
        ("birds that aren't in my portfolio", "bird", ~written("portfolio")),
        ("Oakfield Farm animals other than horses", "animal", FARM & ~of("horse")),
        ("buses -London", "bus", ~at("London")),
    ],
    "only filters": [
        ("October 2014", "", years(2014) & months(10)),
        ("Lisbon, Portugal", "", at("Lisbon")),
        ("all my Sony shots", "", by(life.SONY)),
        ("Scotland 2018 to 2022", "", at("Scotland") & years(2018, 2022)),
        ("anything rated 5 stars in Italy", "", stars(5) & at("Italy")),
    ],
    "several parts": [
        ("five-star cats from Istanbul, 2014", "cat", stars(5) & at("Istanbul") & years(2014)),
        ("Tom on a motorbike in Munich 2021", "motorbike", person(life.TOM) & at("Munich") & years(2021)),
        ("find the boats I shot in Portugal with the X100V", "boat", at("Portugal") & by(life.X100V)),
        ("sunflowers italy summer 2015", "sunflower", at("Italy") & years(2015) & SUMMER),
        (
            "canon trains in the UK before 2012",
            "train",
            by(life.CANON) & at("United Kingdom") & years(1, 2011),
        ),
        ("birds from last summer with 4 stars or more", "bird", LAST_SUMMER & stars(4, 5)),
        (
            "motorbikes without a rider, France, since 2019",
            "motorbike",
            ~PEOPLE & at("France") & years(2019, 9999),
        ),
    ],
    "two readings": [
        ("Split", "", at("Split")),
        ("sunflowers in Orange", "sunflower", at("Orange")),
        ("Reading buses", "bus", at("Reading")),
        ("sheep turkey", "sheep", at("Turkey")),
        ("Christmas turkey", "turkey", days(date(2016, 12, 24), date(2016, 12, 26))),
        ("May in Munich", "", months(5) & at("Munich"), "", person(life.MAY) & at("Munich")),
        ("daisy in England", "daisy", at("England"), "", person(life.DAISY) & at("England")),
        ("Rose 2017", "", person(life.ROSE) & years(2017)),
    ],
}
