"""Sentences through the API, the page and the command line. What is seen comes from labels."""

import io
import re
from datetime import date
from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.management import call_command
from django.test import Client

from apps.indexing import publishing
from apps.library.metadata.precedence import layer, set_layers
from lookalike.metadata.details import Details

SPAIN, SYDNEY = {"town": "Madrid", "country": "Spain"}, {"town": "Sydney", "country": "Australia"}
# Each picture's label, date and details.
PICTURES = {
    "dog-a": ("dog", date(2019, 7, 1), SPAIN | {"rating": 5, "people": ("Anna Hansen", "Tom Berg")}),
    "dog-b": ("dog", date(2016, 12, 25), {"country": "Turkey", "camera": "FUJIFILM X100V"}),
    "dog-c": ("dog", date(2020, 1, 5), SYDNEY | {"rating": 4, "people": ("Anna Hansen",)}),
    "2019/dog-d": ("dog", None, {"creators": ("Anna Hansen",)}),
    "2019/dog-e": ("dog", date(2021, 3, 3), {"camera": "FUJIFILM X100V", "colour_label": "Red"}),
    "Okafor wedding/cake-a": ("cake", date(2019, 7, 2), SYDNEY),
    "cake-b": ("cake", date(2016, 7, 9), SPAIN),
    "bird-a": ("turkey", date(2011, 2, 3), SPAIN),
    "bird-b": ("turkey", date(2012, 5, 6), {}),
    "IMG_2012": ("cake", date(2013, 5, 6), {}),
}
DOGS = {name for name in PICTURES if "dog" in name}


@pytest.fixture
def library(add, folder, photos, untrained):
    def make(name="scenes", pictures=PICTURES, **fields):
        table = "path,label\n" + "".join(f"{path}.jpg,{label}\n" for path, (label, *_) in pictures.items())
        source = folder(
            {f"{path}.jpg": data for path, data in zip(pictures, photos, strict=False)} | {"m.csv": table}
        )
        collection, layers = add(source, name, metadata=source / "m.csv", **fields), {}
        for image in collection.images.all():
            _, day, about = pictures[image.path.removesuffix(".jpg")]
            layers[image.pk] = layer(date=day, details=Details(**about).stored)
        set_layers(collection, "embedded", layers)
        publishing.publish_some(collection)
        return collection

    return make


def found(client, text, url="/api/v1/collections/scenes/search", **more):
    """All the names in order, the strong ones, and the whole answer."""
    response = client.post(url, {"text": text, "explain": True, **more}, "application/json")
    assert response.status_code == 200, response.text
    results = [(each["path"].removesuffix(".jpg"), each.get("strong")) for each in response.json()["results"]]
    return [name for name, _ in results], {name for name, is_strong in results if is_strong}, response.json()


def chips(page):
    sentence = re.search(r'<div class="sentence".*?</div>', page.text, re.DOTALL)
    return list(map(unescape, re.findall(r'name="do" value="([^"]*)"', sentence[0]))) if sentence else []


def test_a_sentence_is_understood_alike_everywhere(library, api, admin):
    collection = library()
    for text, expected in {
        "December 2016": {"dog-b"},
        "X100V, before 2018": {"dog-b"},
        "4+ stars": {"dog-a", "dog-c"},
        "red label": {"2019/dog-e"},
        "Anna and Tom": {"dog-a"},
        "with Anna without Tom": {"dog-c"},
        "by Anna": {"2019/dog-d"},
        "Madrid, España in 2016 or 2011": {"cake-b", "bird-a"},
        "every Christmas": {"dog-b"},
    }.items():
        names, strong, _ = found(api, text)
        assert (set(names), strong) == (expected, expected), text
    for text, expected in {
        "dogs in 2019": {"dog-a", "2019/dog-d"},
        "dogs not in Spain": DOGS - {"dog-a"},
        "taken in summer": {"dog-a", "dog-c", "cake-b"},
        "Okafor wedding cake": {"Okafor wedding/cake-a"},
        "Turkey": {"dog-b", "bird-a", "bird-b"},
        "2012": {"bird-b", "IMG_2012"},
        "not a dog": PICTURES.keys() - DOGS,
    }.items():
        names, strong, _ = found(api, text)
        assert (set(names[: len(expected)]), strong) == (expected, expected), text
    assert found(api, "in 2016", sort="newest", offset=10**30)[0] == []
    assert "2019/dog-e" in found(api, "dogs in 2019")[0]
    assert not DOGS & {*found(api, "in 2016 without dogs", method="qbse")[0]}

    liked = [{"marks": {collection.images.get(path="dog-b.jpg").pk: "like"}}]
    for weight in (0, 1):
        names, _, whole = found(api, "dogs in Spain", rounds=liked, **{"lambda": weight})
        assert set(names) == {"dog-a", "cake-b", "bird-a"}
    part = {"words": "Spain", "kind": "place", "meaning": "Spain", "negated": False, "either": False}
    assert whole["sentence"] == {"parts": [part | {"plain": False}], "rest": "dogs"}
    assert found(api, "dogs in Spain", plain=["Spain"])[2]["total"] == len(PICTURES)
    assert found(api, "dogs before 1999")[2]["note"] == "No picture fits “before 1999” (until 1998)."
    assert found(api, "5 stars in 2016")[2]["note"] == "No picture fits all of “5 stars”, “2016”."

    call_command("search", "scenes", "X100V before 2018", "--json", stdout=(printed := io.StringIO()))
    assert re.findall(r'"path":"(.*?)"', printed.getvalue()) == ["dog-b.jpg"]

    def send(**form):
        address = admin.get("/c/scenes/", {"was": "dogs in 1999", "q": "dogs in 1999", **form}).url
        return parse_qs(urlsplit(address).query).get("plain"), admin.get(address)

    _, page = send()
    assert (chips(page), page.status_code) == (["plain:1999"], 200)
    assert "No picture fits “1999”" in page.text
    plain, page = send(do="plain:1999")
    assert (plain, chips(page), page.context["results"].total) == (["1999"], ["unplain:1999"], len(PICTURES))
    assert 'form="ask" name="plain" value="1999"' in page.text
    assert send(plain="1999", do="pass", listed="1.")[0] == ["1999"]
    assert send(plain="1999", do="slide", q="half typ")[0] == ["1999"]
    assert send(plain="1999", q="cake in 1999")[0] == ["1999"]
    assert send(plain="1999", q="dogs in 2019")[0] is None
    assert send(plain="1999", do="unplain:1999")[0] is None


def test_places_are_known_only_where_they_may_be_seen_and_no_model_is_needed(library):
    hidden, visitor = library(features="portmanteau"), Client()
    assert found(visitor, "dogs in 2016")[1] == {"dog-b"}
    assert found(visitor, "dog without a leash")[1] == DOGS
    names, strong, _ = found(visitor, "Okafor cake")
    assert ({*names[1:]}, strong) == ({"cake-b", "IMG_2012"}, {"Okafor wedding/cake-a"})
    for text in ("dog in Spain", "dog not in Spain", "dog Turkey"):
        parts = found(visitor, text)[2]["sentence"]["parts"]
        assert "place" not in [part["kind"] for part in parts], text
    assert found(visitor, "dog in Spain")[1] == found(visitor, "dog in Peru")[1] == DOGS
    assert chips(visitor.get("/c/scenes/", {"q": "dog in Spain"})) == []
    assert "dog-c" not in found(visitor, "taken in summer")[0]

    library("open", shows_location=True)
    for text, expected in {"in Spain": {"open": 3}, "not in Spain": {"open": 7, hidden.name: 10}}.items():
        owners = [each["collection"] for each in found(visitor, text, "/api/v1/search")[2]["results"]]
        assert {name: owners.count(name) for name in owners} == expected


def test_folders_namesakes_and_lists_lose_neither_reading(library, api):
    pictures = {
        "archive/2021-07 Honeymoon/a": ("dog", date(2021, 7, 1), {}),
        "archive/2021-07 Honeymoon/b": ("cake", date(2021, 7, 1), {}),
        "archive/Moving_day/c": ("dog", date(2021, 5, 2), {"country": "Kenya"}),
        "archive/dogs/d": ("dog", date(2021, 9, 3), {"people": ("May Miller",)}),
        "archive/e": ("cake", date(2019, 9, 3), {"people": ("May Miller",), "title": "Last orders"}),
        "archive/f": ("cake", None, {}),
    }
    library(pictures=pictures, features="portmanteau")
    for text, (clear, following) in {
        "dogs on our honeymoon": ("a", "bcd"),
        "moving day dog": ("c", "ad"),
        "last orders cake": ("e", "bf"),
        "dogs excluding honeymoon": ("cd", "ef"),
        "cake not from the honeymoon": ("ef", "cd"),
        "archive dogs": ("acd", "bef"),
        "May 2021": ("cd", ""),
        "in May 2021": ("c", ""),
        "the Millers": ("de", "abcf"),
        "in España or Kenya": ("c", ""),
    }.items():
        names, strong, _ = found(api, text)
        letters = [name[-1] for name in names]
        assert {*letters[: len(clear)]} == {name[-1] for name in strong} == {*clear}, text
        assert {*letters[len(clear) :]} == {*following}, text
    for text in ("archive dogs", "dogs on a beach"):
        assert found(api, text)[2]["sentence"]["parts"] == []


def test_a_minus_goes_by_the_record_and_a_whole_title_comes_first(library, api):
    extra = {"dog-f": ("dog", None, {"town": "New York", "title": "Not in Spain"})}
    library(pictures=PICTURES | extra, features="portmanteau")
    everything = {*PICTURES, *extra}
    for text, gone in {
        "-Spain": {"dog-a", "cake-b", "bird-a"},
        "dog -New York": {"dog-f"},
        "dog -Turkey": {"dog-b"},
        "dog -turkey": {"dog-b", "bird-a", "bird-b"},
        "dog -Anna Hansen -Fujifilm": {"dog-a", "dog-c", "dog-b", "2019/dog-e"},
        "dog -2016 -2020": {"dog-b", "cake-b", "dog-c"},
        "dog -July 2016": {"cake-b"},
        "cake -Okafor wedding": {"Okafor wedding/cake-a"},
        "dog at -40": set(),
    }.items():
        assert everything - {*found(api, text)[0]} == gone, text
    assert {*found(api, "2011 -2012")[0]} == {"bird-a", "bird-b"}
    assert everything - {*found(Client(), "dog -2020")[0]} == {"dog-c"}
    for place in ("Madrid", "Lima"):  # a visitor cannot tell which of them the collection has
        asked = Client().post("/api/v1/collections/scenes/search", {"text": f"-{place}"}, "application/json")
        assert f"no concept “{place}”" in asked.json()["detail"]
    assert found(api, "not in Spain")[0][0] == "dog-f"


def test_a_title_that_is_typed_out_beats_better_matches(library, api):
    pictures = {
        "a": ("dog", None, {"title": "The cake of the dog"}),
        "b": ("cake", None, {"title": "The dog"}),
        "c": ("dog", None, {}),
        "d": ("turkey", None, {"title": "Late again. The dog!"}),
        "e": ("cake", None, {"title": "Dog"}),
    }
    library(pictures=pictures, features="portmanteau")
    assert {*found(api, "the dog")[0][:2]} == {"b", "d"}
    assert found(api, "dog")[0][0] in {"a", "c"}


def test_a_doubtful_place_leads_unless_a_picture_shows_both_things(library, api):
    pictures = {
        "a": ("dog", None, SPAIN),
        "b": ("dog", None, {"country": "Turkey"}),
        "c": ("turkey", None, SPAIN),
        "d": ("cake", None, {"country": "Turkey"}),
        "e": ("cake;turkey", None, SPAIN),
    }
    library(pictures=pictures, features="portmanteau")
    names = found(api, "dog turkey")[0]
    assert (names[0], {*names}) == ("b", {*pictures})
    assert found(api, "cake turkey")[0][:2] == ["e", "d"]


def test_a_partial_date_passes_only_a_time_that_holds_its_whole_period(library, api):
    collection = library()
    vague = {"dog-a": (date(1987, 1, 1), "year"), "dog-b": (date(1988, 2, 1), "month")}
    layers = {
        collection.images.get(path=f"{name}.jpg").pk: layer(date=day, details={"precision": precision})
        for name, (day, precision) in vague.items()
    }
    set_layers(collection, "embedded", layers)
    publishing.publish_some(collection)
    for text, (surely, perhaps) in {
        "in 1987": ({"dog-a"}, set()),
        "before 1990": ({"dog-a", "dog-b"}, set()),
        "January 1987": (set(), {"dog-a"}),
        "taken in February": ({"dog-b", "bird-a"}, {"dog-a"}),
        "29 February 1988": (set(), {"dog-b"}),
        "1 March 1988": (set(), set()),
    }.items():
        names, strong, _ = found(api, text)
        assert (strong, set(names) - strong) == (surely, perhaps), text
