"""How sentences are read, on a Wednesday in October 2026."""

from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from lookalike.sentences.grammar import MOST_PARTS, read_sentence
from lookalike.sentences.names import Lexicon
from lookalike.sentences.parts import Heading, Kind, Term, Vocabulary
from lookalike.sentences.readings import MOST_READINGS, readings_of

PLACES = "Portugal,Spain,France,Paris,Nice,Reading,Turkey,Orange,Man,München,United States,London"
LEXICON = Lexicon(
    {
        Kind.PLACE: PLACES.split(","),
        Kind.CAMERA: [
            "FUJIFILM X100V",
            "FUJIFILM X-T4",
            "Apple iPhone 8",
            "Apple iPhone 8 Plus",
            "SONY ILCE-7M3",
            "Canon EOS 5D Mark III",
        ],
        Kind.LENS: ["EF50mm f/1.8 STM", "24.0-70.0 mm f/2.8", "iPhone 8 back camera 3.99mm f/1.8"],
        Kind.PERSON: ["Anna Hansen", "Tom Berg", "Rose Miller", "April Chen"],
        Kind.CREATOR: ["Tom Berg"],
    }
)
FOLDERS = (
    "2021-07 Honeymoon,03_Moving_day,SchoolPlay2019,Spring fair,Cowes regatta,Red Sea,Old,Photos,Library"
)
HEADINGS = [*map(Heading, FOLDERS.split(",")), Heading("Waiting for the tide", is_title=True)]


def meant_by(typed):
    terms = [Term(kind, " / ".join(names), tuple(names)) for kind, names in LEXICON.meant_by(typed)]
    return terms + [Term(Kind.KEYWORD, typed, (typed,))] * (typed in ("beach", "holiday", "for print"))


def read(text, plain=()):
    is_written, is_visible = {"Okafor", "Baker"}.__contains__, {"beach", "dog", "sea"}.__contains__
    vocabulary = Vocabulary(
        meant_by, is_written, is_visible, lambda _: HEADINGS, lambda name: name != "library"
    )
    return read_sentence(text, vocabulary, date(2026, 10, 14), plain)


def check(table):
    """Rows are "sentence = part; part | rest". A doubtful part ends in its certainty."""
    expected = dict(row.strip().split(" = ") for row in table.strip().splitlines())
    found = {}
    for text in expected:
        sentence = read(text)
        parts = [part.title + f" {part.certainty.name}" * part.is_doubtful for part in sentence.parts]
        found[text] = f"{'; '.join(parts)} | {readings_of(sentence, sentence.parts)[0].rest}".strip(" |")
    assert found == expected


def test_only_a_bare_word_beside_a_subject_may_lead_its_plain_reading():
    leads = {"sheep turkey": True, "cat orange": True, "orange cat": False, "a turkey sandwich": False}
    assert {text: (sentence := read(text)).may_lead(sentence.parts[0]) for text in leads} == leads


def test_dates():
    check("""
        show me photos of dogs taken in 2019 = 2019 | dogs
        December 2016 = Dec 2016
        May 3rd, 2019 = 3 May 2019
        the 4th of July 2018 = 4 Jul 2018
        2019-05-03 = 3 May 2019
        3.5.19 = 3 May 2019
        03/05/2019 = 5 Mar 2019 or 3 May 2019
        between 1 and 15 May 2019 = 1 May – 15 May 2019
        summer of '19 = Jun – Aug 2019
        winter 2018/19 = Dec 2018 – Feb 2019
        winter 2019 = Dec 2018 – Feb 2019 or Dec 2019 – Feb 2020
        last summer = Jun – Aug 2026
        last autumn = Sep – Nov 2025
        two summers ago = Jun – Aug 2025
        cars from the 90s = 1990 – 1999 LIKELY | cars
        the early 2000s = 2000 – 2003
        mid-2019 = May – Aug 2019
        2015–18 = 2015 – 2018
        between 2015 and 2018 = 2015 – 2018
        cats from November to February 2020 = Nov 2019 – Feb 2020 | cats
        before 2018 = until 2017
        until 2018 = until 2018
        after June 2018 = since Jul 2018
        since March = since Mar 2026
        after 2015 and before 2018 = 2016 – 2017
        before 2015 or after 2018 = until 2014 or since 2019
        last year's birds = 2025 | birds
        in the last year = 14 Oct 2025 – 14 Oct 2026
        past 6 months = 14 Apr – 14 Oct 2026
        this month = Oct 2026
        yesterday = 13 Oct 2026
        last weekend = 10 Oct – 11 Oct 2026
        two years ago = 2024
        boats in June = June, any year | boats
        Christmas 2018 and 2019 = 24 Dec – 26 Dec 2018 or 24 Dec – 26 Dec 2019
        New Year's Eve 2019 = 31 Dec 2019 – 1 Jan 2020
        Easter 2021 = 2 Apr – 5 Apr 2021
        June or July 2019 = Jun 2019 or Jul 2019
        2016, 2017 and 2019 = 2016 or 2017 or 2019
    """)
    [summer] = read("summer 2018/19").parts[0].terms
    assert summer.southern == ((date(2018, 12, 1), date(2019, 2, 28)),)


def test_ratings_and_labels():
    check("""
        5 star portraits = 5 stars | portraits
        five stars = 5 stars
        rated 5 = 5 stars
        ★★★★ = 4 stars
        4+ stars = 4–5 stars
        at least 3 stars = 3–5 stars
        more than three stars = 4–5 stars
        2 stars or less = 0–2 stars
        3 or 4 stars = 3–4 stars
        4 stars over the sea = 4 stars | over the sea
        unrated cats = unrated | cats
        my favourites of 2019 = 4–5 stars EVEN; 2019
        best photos of cats = 4–5 stars EVEN | cats
        her favourite toy in 2019 = 2019 | her favourite toy
        not rejected = not rejected
        boats with the red label = red label | boats
        a five star hotel = 5 stars EVEN | hotel
    """)


def test_names():
    check("""
        Paris, France = Paris, France
        boats in Spain and Portugal = Spain or Portugal | boats
        in Munich = München
        dogs in the USA = United States | dogs
        X100V, before 2018 = FUJIFILM X100V; until 2017
        fuji xt4 = FUJIFILM X-T4
        shot on iPhone = Apple iPhone 8 / Apple iPhone 8 Plus
        iphone 8 = Apple iPhone 8
        5D mk III = Canon EOS 5D Mark III
        canon 5d3 = Canon EOS 5D Mark III
        Sony a7 III = SONY ILCE-7M3
        birds with the 50mm lens = EF50mm f/1.8 STM | birds
        24-70mm = 24.0-70.0 mm f/2.8
        Anna and Rose = Anna Hansen; Rose Miller
        anna or tom = Anna Hansen or Tom Berg
        Hansen's dog = Anna Hansen LIKELY | dog
        Okafor wedding cake = Okafor LIKELY | wedding cake
        Baker wedding cake = Baker LIKELY | wedding cake
        holiday boats = holiday LIKELY | boats
        beach boats = beach EVEN | boats
        boats tagged for print = for print | boats
    """)
    assert [read(text).parts[0].kind for text in ("with Tom", "by Tom")] == [Kind.PERSON, Kind.CREATOR]


def test_negations():
    check("""
        horse with no rider = not rider | horse
        not a circle = not circle
        animals but not dogs = not dogs | animals
        street without cars, vans or people in 2019 = not cars; not vans; not people; 2019 | street
        girl not wearing a hat = not wearing a hat | girl
        dog without a leash on the grass = not leash | dog on the grass
        room with nobody in it = not people | room
        horses with no one riding = not people | horses
        non-red cars = not red | cars
        dogs not in Spain or Portugal = not Spain or Portugal | dogs
        without Anna and Tom = not Anna Hansen; not Tom Berg
        cats except 2019 = not 2019 | cats
        no parking sign = not parking sign UNLIKELY | no parking sign
    """)


def test_folders_and_titles_of_ordinary_words():
    check("""
        boats on our honeymoon = honeymoon LIKELY | boats
        moving day sofa in 2015 = moving day LIKELY; 2015 | sofa
        Anna at the school play = Anna Hansen LIKELY; school play LIKELY
        spring fair cakes = spring fair LIKELY | cakes
        regatta boats = regatta EVEN | boats
        boats titled waiting for the tide = waiting for the tide LIKELY | boats
        boats in the honeymoon folder = honeymoon | boats
        boats not from our honeymoon = not honeymoon | boats
        sofas except moving day = not moving day | sofas
    """)
    for text in (
        "honeymoon",
        "old red car photos",
        "a boat on a sea",
        "library books",
        "cat waiting",
        "rainy day",
    ):
        assert read(text).parts == [], text


def test_a_date_that_is_also_a_person_and_a_year():
    check("""
        April 2021 = Apr 2021 or April Chen in 2021
        photos of April last year = Apr 2025 or April Chen in 2025
        dogs in April 2021 = Apr 2021 | dogs
        3 April 2021 = 3 Apr 2021
    """)


def test_a_list_may_name_what_the_collection_lacks():
    check("""
        dogs in Kenya or Spain = Kenya or Spain | dogs
        dogs in new zealand, Peru and france = new zealand or Peru or France | dogs
        dogs not in Spain or in china = not Spain or china | dogs
        with Anna or Zoltan = Anna Hansen or Zoltan
        X100V or D750 = FUJIFILM X100V or D750
        turkey or prosciutto = Turkey EVEN | prosciutto
        5 stars or tagged for print = 5 stars or for print
        boats in Spain or with Tom = Spain or Tom Berg | boats
        boats without beach or holiday = not beach; not holiday | boats
        boats with no beach or Anna = not beach; not Anna Hansen | boats
        in Spain, Labradors = Spain | Labradors
    """)


def test_a_word_that_may_be_either_and_plain_descriptions():
    check("""
        Turkey = Turkey EVEN
        dogs in turkey = Turkey LIKELY | dogs
        dogs in Turkey = Turkey | dogs
        a turkey = Turkey UNLIKELY | a turkey
        orange cat = Orange UNLIKELY | orange cat
        May = May, any year EVEN
        1984 = 1984 EVEN
        a red London bus = London EVEN | red bus
        two zebras in the spring grass = Spring, any year UNLIKELY | two zebras in the spring grass
        "Paris 2019" in 2020 = 2020 | "Paris 2019"
    """)
    for text in ("A man in a nice suit may be reading", "forget me not", "IMG_2019 INV-2019-3", "may-" * 500):
        assert read(text).parts == [], text
    sentence = read("Turkey in 2019")
    readings = readings_of(sentence, sentence.parts)
    assert [(len(each.parts), each.rest) for each in readings] == [(2, ""), (1, "Turkey")]
    assert [part.is_plain for part in read("dogs in Spain, 2019", ["in spain"]).parts] == [True, False]


WORDS = "no not without or and , - non- non-Nice in to the last May 31 2019 9999 0 ago years 999 before"
WORDS += " mid winter stars 5 + Nice Turkey Anna's a dog beach ' \" outside nobody 99/99/99 2019-00 0000s ²"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12), st.sampled_from([1, 100]))
def test_any_words_give_few_parts_that_do_not_overlap(words, repeats):
    sentence = read(" ".join(words * repeats))
    covered = [at for part in sentence.parts for at in part.span]
    assert covered == sorted(set(covered))
    assert len(sentence.parts) <= MOST_PARTS
    assert len(readings_of(sentence, sentence.parts)) <= MOST_READINGS
