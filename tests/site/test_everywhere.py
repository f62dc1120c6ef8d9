"""Searching all collections. Indexing is the slow part, so each set of collections serves many checks."""

import base64
import html
import io
import re

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from apps.library.models import Collection, Image
from apps.search.models import Entry
from lookalike.ranking.ann import screen

TABLE = "path,City\n0.jpg,Hideaway\n"


def search(body, client=None):
    return (client or Client()).post("/api/v1/search", body, "application/json")


def paths(answer):
    return [each["path"] for each in answer.json()["results"]]


def tiles(page):
    return [int(pk) for pk in re.findall(r'<li class="tile [^>]*data-id="(\d+)"', page.text)]


def ids_in(*collections):
    return dict(Image.objects.filter(collection__in=collections).values_list("path", "pk"))


@pytest.fixture
def part(add, folder, photos):
    def add_part(name, numbers, more=None, **fields):
        files = {f"{number}.jpg": photos[number] for number in numbers} | (more or {})
        root = folder({f"{name}/{path}": data for path, data in files.items()}) / name
        return add(root, name, metadata=root / "table.csv" if "table.csv" in files else None, **fields)

    return add_part


def test_public_parts_answer_as_the_private_whole_does(part, api, photos, client, monkeypatch):
    whole = part("classified", range(12), {"table.csv": TABLE}, public=False, vocabulary=["dog", "zebra"])
    first = part("first", range(0, 12, 3), {"table.csv": TABLE}, vocabulary=["dog"])
    alone = client.post("/api/v1/collections/first/search", {"text": "a walk"}, "application/json").json()
    named = [each | {"collection": "first"} for each in alone["results"]]
    assert search({"text": "a walk"}).json() == alone | {"results": named}

    monkeypatch.setattr(screen, "SCREENED_FROM", 0)
    second = part("second", [each for each in range(12) if each % 3], vocabulary=["cat"], shows_location=True)
    ours, theirs = ids_in(first, second), ids_in(whole)

    def bodies(ids):
        shown = [ids[f"{number}.jpg"] for number in range(4)]
        rounds = [{"shown": shown, "marks": {shown[0]: "like", shown[1]: "unlike"}}]
        # "dog" is a concept in the first part, and free text in the second.
        yield from ({"text": text} for text in ("dog", "a walk", "7.jpg", "dog -7.jpg"))
        yield from ({"rounds": rounds, "lambda": weight} for weight in (0, 0.5, 1))
        yield {"text": "7.jpg", "rounds": rounds}
        yield {"palette": [{"colour": "blue"}], "filters": {"orientation": "landscape"}, "offset": 2}
        yield {
            "image": base64.b64encode(photos[20]).decode(),
            "examples": [{"id": shown[2], "mark": "colour"}],
        }

    def figures(answer):
        parts = [(each["score"], each["why"].get("content", 0)) for each in answer.json()["results"]]
        return [answer.json()["total"], *(figure for part in sorted(parts) for figure in part)]

    for body, same in zip(bodies(ours), bodies(theirs), strict=True):
        found = search(body | {"explain": True})
        expected = api.post(
            "/api/v1/collections/classified/search", same | {"explain": True}, "application/json"
        )
        assert figures(found) == pytest.approx(figures(expected), abs=0.02, rel=0.02), body
        assert paths(found)[0] == paths(expected)[0], body
        assert all(ours[each["path"]] == each["id"] for each in found.json()["results"])

    nothing_leaks(client, api, theirs["0.jpg"], first)
    the_page_goes_round(ours, photos, first, second)


def nothing_leaks(client, api, hidden, first):
    for body in (lambda pk: {"rounds": [{"marks": {pk: "like"}}]}, lambda pk: {"examples": [{"id": pk}]}):
        refused, absent = search(body(hidden)), search(body(9999))
        assert (refused.status_code, refused.text) == (422, absent.text.replace("9999", str(hidden)))
    assert search({"concepts": ["zebra"]}).json()["suggestions"] == ["cat", "dog"]
    page = client.get(f"/search/?round={hidden}l&example={hidden}-l&why=1")
    assert tiles(page) == tiles(client.get("/search/?round=9999l"))
    assert not re.search(f"classified|zebra|City|/images/{hidden}/", page.text)
    for address in (
        f"images/{hidden}/",
        f"images/{hidden}/more",
        f"examples/{hidden}-l/pick",
        f"images/{hidden}/original",
        f"examples/{hidden}-l",
    ):
        assert client.get(f"/search/{address}").status_code == 404

    def located(client):
        worded = search({"text": "hideaway", "explain": True}, client).json()["results"]
        filtered = search({"filters": {"fields": {"City": "Hide"}}}, client).json()["results"]
        return {each["collection"] for each in worded if each["strong"]}, {
            each["collection"] for each in filtered
        }

    assert located(client) == (set(), set())  # although the second collection shows its own locations
    assert located(api) == ({"classified", "first"},) * 2
    first.shows_location = True
    first.save()
    assert located(client) == ({"first"},) * 2


def the_page_goes_round(ids, photos, first, second):
    client = Client()
    client.force_login(User.objects.create(username="outsider"))
    assert 'role="search" action="/search/"' in client.get("/").text
    picks = {"like": ids["0.jpg"], "listed": f"{ids['0.jpg']}.", "was": "", "do": "rank", "n": 4, "why": 1}
    page = client.get("/search/", picks, follow=True)
    ranked = search({"rounds": [{"shown": [ids["0.jpg"]], "marks": {ids["0.jpg"]: "like"}}]}).json()
    more = client.get(page.request["PATH_INFO"] + "?" + page.request["QUERY_STRING"] + "&pages=3")
    assert tiles(more) == [each["id"] for each in ranked["results"]]
    assert tiles(page) == tiles(more)[:4]

    page = client.post("/search/", {"picture": io.BytesIO(photos[5])}, follow=True)
    assert tiles(page)[0] == ids["5.jpg"]
    opened = client.get(f"/search/images/{ids['5.jpg']}/?{page.request['QUERY_STRING']}")
    for address in set(re.findall(r'(?:href|src)="(/(?:search|c)/[^"]*)"', page.text + opened.text)):
        if "/images/" not in address or f"/images/{ids['5.jpg']}/" in address:
            linked = client.get(html.unescape(address), follow=True)
            assert (linked.status_code, b"was left out" in linked.getvalue()) == (200, False), address

    hidden = Image.objects.filter(collection__public=False).first().pk
    client.post("/search/shortlists/star", {"image": [ids["0.jpg"], ids["1.jpg"], ids["2.jpg"], hidden]})
    client.post("/search/shortlists/star", {"remove": ids["2.jpg"]})
    starred = {(first.pk, ids["0.jpg"]), (second.pk, ids["1.jpg"])}
    assert set(Entry.objects.values_list("shortlist__collection", "image")) == starred
    stars = re.findall(r'name="remove" value="(\d+)"', client.get("/search/").text)
    assert set(map(int, stars)) == {pk for _, pk in starred}


def test_collections_that_differ_take_part_as_far_as_they_can(part, photos, client):
    assert search({"text": "dog"}).json() == {"results": [], "total": 0}
    Collection.objects.create(name="empty", public=True)
    assert "No searchable pictures" in client.get("/search/?q=dog").text
    modelled = part("modelled", range(4), {"trips/9.jpg": photos[9]}, vocabulary=["cat"])
    labels = "path,label\n" + "".join(f"{n}.jpg,{'dog' if n < 6 else 'boat'}\n" for n in range(4, 8))
    plain = part("plain", range(4, 8), {"table.csv": labels, "twin.jpg": photos[2]}, features="portmanteau")
    ids = ids_in(modelled, plain)

    for text in ("dog", "a dog asleep"):  # the other collection's best match is no dog
        found = search({"text": text}).json()
        assert {"4.jpg", "5.jpg"} <= set(paths(search({"text": text}))[:3])
        assert max(each["score"] for each in found["results"] if each["collection"] == "modelled") < -2
    for body in ({"text": "a walk"}, {"concepts": ["cat"]}, {"filters": {"folder": "trips"}}):
        found = search(body).json()
        assert {each["collection"] for each in found["results"]} == {"modelled"}
        assert list(found["left_out"]) == ["empty", "plain"]
    assert (
        "“plain” is left out. This collection has no concept “a walk”."
        in client.get("/search/?q=a+walk").text
    )
    assert search({"concepts": ["dgo"]}).json()["detail"].startswith("No collection has the concept “dgo”.")
    assert "“trips”" in search({"filters": {"folder": "trps"}}).json()["note"]

    for marked, twin in (
        ("2.jpg", "twin.jpg"),
        ("twin.jpg", "2.jpg"),
    ):  # which another encoder describes anew
        body = {"rounds": [{"marks": {ids[marked]: "content"}}], "explain": True}
        (best,) = [each for each in search(body).json()["results"][:2] if each["path"] == twin]
        assert (best["why"]["pick"], best["why"]["content"] > 0.8) == (ids[marked], True)
    paged = [path for at in range(0, 12, 2) for path in paths(search(body | {"offset": at, "limit": 2}))]
    assert (paged, set(paged)) == (paths(search(body)), set(ids) - {"twin.jpg"})

    twins, once = {"2.jpg", "twin.jpg"}, {"collapse": True, "text": "twin.jpg"}
    paged = [path for at in range(10) for path in paths(search(once | {"offset": at, "limit": 1}))]
    assert (paged[0], sorted(paged)) == ("twin.jpg", sorted(set(ids) - {"2.jpg"}))
    assert search(once).json()["total"] == len(tiles(client.get("/search/"))) == len(ids) - 1
    assert set(paths(search(body | {"collapse": True}))) == set(ids) - twins
    assert paths(search(once | {"rounds": [{"shown": [ids["2.jpg"]]}]}))[0] == "twin.jpg"

    call_command(
        "search", "--all", "--like", str(plain.root / "twin.jpg"), "--lambda=0", stdout=(out := io.StringIO())
    )
    assert out.getvalue().splitlines()[0] == str(modelled.root / "2.jpg")
    call_command("search", "--all", "7.jpg", "--top=1", stdout=(out := io.StringIO()))
    assert out.getvalue() == f"{plain.root / '7.jpg'}\n"

    part("blind", [], {"again.jpg": photos[3]}, features="portmanteau")  # which knows only colours
    for mark, weight, place in (("content", 0.5, -1), ("like", 1, -1), ("colour", 0.5, 0)):
        found = search({"rounds": [{"marks": {ids["3.jpg"]: mark}}], "lambda": weight})
        assert paths(found)[place] == "again.jpg"
    nothing = client.get("/search/?round=9999k&min_width=9999")
    assert "Nothing is left to show" in nothing.text
