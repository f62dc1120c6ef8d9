"""Filters, sorting, the timeline and Browse by what files say, against plain Python over the rows."""

import datetime
import random
import re
from collections import Counter
from dataclasses import replace
from html import unescape

import numpy as np
import pytest

from apps.command import upgraded
from apps.indexing import publishing
from apps.indexing.facets import Facet
from apps.indexing.generations import live_generation
from apps.indexing.store import writer
from apps.indexing.store.reader import live_snapshot
from apps.library.metadata.precedence import layer, set_layers
from apps.library.models import Collection
from apps.library.removal import remove_images
from lookalike.metadata.details import Details

TOWNS = [("Köln", "Germany"), ("Paris", "France"), ("Paris", "United States"), ("Nice", "France"), ("", "")]
PEOPLE = ["Anna Hansen", "Tom Hansen", "Jo <b>"]


def plant(collection, images, dice):
    layers = {}
    for image in images:
        town, country = dice.choice(TOWNS)
        about = Details(
            people=tuple(dice.sample(PEOPLE, dice.randrange(3))),
            camera=dice.choice(["Fujifilm X100V", "FUJIFILM X100V", "Fujifilm X100", ""]),
            rating=dice.choice([None, -1, 0, 1, 3, 5]),
            time=dice.choice(["", "23:59:59", "08:00:00"]),
            town=town,
            country=country,
            position=(48.85, 2.29) if town else None,
        )
        date = datetime.date(dice.choice([1954, 2018, 2019]), dice.choice([1, 7, 12]), dice.choice([1, 31]))
        layers[image.pk] = layer(date=dice.random() < 0.85 and date, details=about.stored)
    set_layers(collection, "embedded", layers)
    publishing.publish_some(collection)


@pytest.fixture
def library(unlabelled):
    """In several segments, with tombstones."""
    dice = random.Random(3)
    images = list(unlabelled.images.order_by("pk"))
    for share in (1, 3, 5):
        plant(unlabelled, dice.sample(images, len(images) // share), dice)
    remove_images(unlabelled, [image.pk for image in images[::9]])
    publishing.publish_some(unlabelled)
    segments = live_snapshot(unlabelled).manifest.segments
    assert len(segments) == 3
    assert segments[0].deleted
    return unlabelled


def found(api, collection, **question):
    answer = api.post(
        f"/api/v1/collections/{collection.name}/search", {"limit": 200} | question, "application/json"
    )
    assert answer.status_code == 200, answer.text
    return answer.json()


def ids(answer):
    return [each["id"] for each in answer["results"]]


def by_date(images, newest_first):
    dated = sorted((each for each in images if each.date), key=lambda each: each.pk)
    dated.sort(key=lambda each: (each.date, each.about.time or "00:00:00"), reverse=newest_first)
    return [each.pk for each in dated] + sorted(each.pk for each in images if not each.date)


def tiles(page):
    return [int(pk) for pk in re.findall(r'data-id="(\d+)"', page.text)]


FILTERS = [
    ({"year": 2018}, lambda i: i.date and i.date.year == 2018),
    ({"date_to": "2018-07-31"}, lambda i: i.date and i.date <= datetime.date(2018, 7, 31)),
    ({"date_from": "2018-12-31"}, lambda i: i.date and i.date >= datetime.date(2018, 12, 31)),
    ({"min_rating": 3}, lambda i: (i.about.rating or 0) >= 3),
    ({"place": "koln"}, lambda i: i.about.town == "Köln"),
    ({"place": "Paris"}, lambda i: i.about.town == "Paris"),
    ({"place": "paris, USA"}, lambda i: i.about.country == "United States"),
    ({"place": "France", "year": 2019}, lambda i: i.about.country == "France" and str(i.date)[:4] == "2019"),
    ({"camera": "x100v"}, lambda i: i.about.camera.endswith("V")),
    ({"camera": "Fujifilm X100"}, lambda i: i.about.camera == "Fujifilm X100"),
    ({"camera": "fujifilm"}, lambda i: i.about.camera),
    ({"person": "Hansen"}, lambda i: "Hansen" in "".join(i.about.people)),
    ({"person": "Jo <b>"}, lambda i: "Jo <b>" in i.about.people),
]


def test_filters_and_counts_are_those_of_the_rows_before_and_after_a_merge(library, api):
    images = list(library.images.readable())
    for _ in range(2):
        for filters, passes in FILTERS:
            wanted = sorted(image.pk for image in images if passes(image))
            assert 0 < len(wanted) < len(images)
            assert sorted(ids(found(api, library, filters=filters))) == wanted, filters
        facets = live_generation(library).facets
        people = facets.terms(Facet.PERSON).values()
        assert {each.name: each.pictures for each in people} == Counter(
            p for i in images for p in i.about.people
        )
        assert all(each.name in library.images.readable().get(pk=each.cover).about.people for each in people)
        publishing.tidy(library)
    assert "The nearest: “Anna Hansen”" in found(api, library, filters={"person": "Ana Hanson"})["note"]


def test_copies_count_once_for_each_name(library):
    generation = live_generation(library)
    groups, rows = np.arange(18) // 3, np.random.default_rng(0).permutation(len(generation))[:18]
    people = [library.images.get(pk=pk).about.people for pk in generation.index.ids[rows].tolist()]
    wanted = {}
    for name in PEOPLE:
        own = [group for group, names in zip(groups, people, strict=True) if name in names]
        wanted[name.lower()] = len(own) - len(set(own))
    assert any(wanted.values())
    assert generation.facets.surplus(Facet.PERSON, groups, rows) == wanted


def test_matches_sort_by_date_and_keep_their_scores(library, api):
    images = list(library.images.readable())
    for sort in ("newest", "oldest"):
        pages = [found(api, library, sort=sort, offset=at, limit=7) for at in range(0, len(images), 7)]
        assert [pk for page in pages for pk in ids(page)] == by_date(images, sort == "newest")
    assert ids(found(api, library, sort="newest", offset=10**30)) == []
    for text in (library.images.readable().first().path.split("/")[0], "a boat"):
        best = found(api, library, text=text, explain=True)["results"]
        scores = {each["id"]: each["score"] for each in best if each["strong"]}
        scores = scores or {each["id"]: each["score"] for each in best}
        newest = found(api, library, text=text, sort="newest")
        assert ids(newest) == by_date([image for image in images if image.pk in scores], True)
        assert [each["score"] for each in newest["results"]] == pytest.approx(
            [scores[pk] for pk in ids(newest)]
        )


def test_the_library_opens_newest_first_and_jumps_by_its_timeline(library, admin):
    images, page = list(library.images.readable()), library.get_absolute_url()
    newest = by_date(images, True)
    opened = admin.get(page, {"n": 100})
    assert tiles(opened) == newest
    assert re.findall('<li class="period"><h2>(.*?)<', opened.text) == ["2019", "2018", "1954", "No date"]
    jumps = re.findall(r'value="at:([-\d]*)" title="(\d+) pictures?"', opened.text)
    years = Counter(image.date.year for image in images if image.date)
    assert jumps[:3] == [
        ("", str(years[2019])),
        ("2018-12-01", str(years[2018])),
        ("1954-12-01", str(years[1954])),
    ]

    jumped = admin.get(page, {"was": "", "do": "at:2018-07-01", "n": 5, "like": newest[0]}, follow=True)
    later = sum(image.date > datetime.date(2018, 7, 31) for image in images if image.date)
    assert tiles(jumped)[:5] == newest[later : later + 5]
    assert f"{len(images)} pictures" in jumped.text
    assert f"like={newest[0]}" in jumped.redirect_chain[0][0]
    more = unescape(re.search('hx-get="([^"]*)" hx-target="#more"', jumped.text)[1])
    assert tiles(admin.get(page + more, headers={"HX-Target": "more"})) == newest[later + 5 : later + 10]

    picked = admin.get(
        page, {"was": "", "do": "rank", "like": newest[0], "sort": "oldest", "at": "2018-07-01"}
    )
    assert not re.search("sort=|at=", picked.url)


def test_a_thumbnail_size_outlasts_the_search(unlabelled, admin):
    page = unlabelled.get_absolute_url()
    assert 'class="grid large"' in admin.get(page, {"was": "", "size": "large"}, follow=True).text
    assert 'class="grid large"' in admin.get(page, {"q": "a boat", "size": '"><'}).text


def test_each_shelf_opens_as_many_pictures_as_it_says_and_visitors_see_no_place(library, admin, client, ask):
    page = library.get_absolute_url()
    shelves = re.findall(
        r'href="([^"]*\?(year|person|place|min_rating|camera)=[^"]*)".*?<small>(\d+)',
        admin.get(f"{page}browse/").text,
    )
    assert Counter(kind for _, kind, _ in shelves) == {
        "year": 3,
        "person": 3,
        "place": 7,
        "min_rating": 5,
        "camera": 2,
    }
    for address, _, count in shelves[::2]:
        assert len(tiles(admin.get(unescape(address) + "&n=100"))) == int(count), address

    pk = library.images.readable().filter(details__town="Nice").first().pk
    addresses = [page, f"{page}browse/", f"{page}browse/?by=towns", f"{page}images/{pk}/", "/search/"]
    addresses.append(f"/api/v1/collections/{library.name}/images")
    for shows in (True, False):
        Collection.objects.update(public=True, shows_location=shows)
        for address in addresses:
            assert bool(re.search(r"France|48\.85", client.get(address).text)) == shows, address
    real, invented = (ask({"filters": {"place": name}}).json() for name in ("France", "Francia Alta"))
    assert real == invented
    assert real["total"] == 0


def test_a_country_s_shelf_counts_pictures_that_only_their_position_puts_there(unlabelled, admin):
    first, second = unlabelled.images.values_list("pk", flat=True)[:2]
    places = {first: {"country": "Portugal"}, second: {"town": "Madrid", "other_places": ["Portugal"]}}
    set_layers(unlabelled, "embedded", {pk: layer(details=place) for pk, place in places.items()})
    publishing.publish_some(unlabelled)
    page = unlabelled.get_absolute_url()
    assert re.findall(r"Portugal</span> <small>(\d+)", admin.get(f"{page}browse/").text) == ["2"]
    assert len(tiles(admin.get(f"{page}?place=Portugal"))) == 2


def test_segments_of_format_3_gain_their_facets_in_place(library, api):
    live, wanted = live_snapshot(library), ids(found(api, library, filters={"year": 2018}))
    bare = [
        replace(each, layers={name: file for name, file in each.layers.items() if name != "facets"})
        for each in live.manifest.segments
    ]
    writer.commit(library, replace(live.manifest, segments=bare))
    library.images.absent().delete()
    upgraded.send(None)
    assert [each.name for each in live_snapshot(library).manifest.segments] == [each.name for each in bare]
    assert ids(found(api, library, filters={"year": 2018})) == wanted
