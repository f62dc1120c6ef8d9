"""The order of a shortlist."""

import re

import pytest

from apps.accounts.credentials import first_admin
from apps.library.models import Collection, Presence
from apps.search.keeping.keepers import _take_stars
from apps.search.keeping.shortlists import add_images, share
from apps.search.views import shortlists


@pytest.fixture
def listed():
    """A shortlist of a to e, and the ids of a to g. Arranging needs neither files nor an index."""
    collection = Collection.objects.create(name="scenes", public=True)
    row = {"size": 1, "modified": 1, "width": 4, "height": 3, "digest": "0" * 64}
    ids = {name: collection.images.create(path=name, **row).pk for name in "gfedcba"}
    shortlist = collection.shortlists.create(owner=first_admin(), name="Best")
    add_images(shortlist, [ids[name] for name in "abcde"])
    return shortlist, ids


def order(shortlist):
    return "".join(image.path for image in shortlist.images)


def test_moves_from_the_page_even_a_stale_one(listed, admin, client, monkeypatch):
    shortlist, ids = listed
    address = f"{shortlist.get_absolute_url()}arrange"

    def move(name, **form):
        form = {key: ids.get(value, value) for key, value in {"move": name, **form}.items()}
        return admin.post(address, form, follow=True).text

    assert order(shortlist) == "abcde"
    entries = dict(shortlist.entries.values_list("image", "pk"))
    for form, expected in [
        ({"before": "b"}, "adbce"),
        ({"before": "b"}, "adbce"),
        ({"after": "e"}, "abced"),
        ({"position": 1}, "dabce"),
        ({"position": 3}, "abdce"),
        ({"position": 99}, "abced"),
    ]:
        move("d", **form)
        assert order(shortlist) == expected
    assert dict(shortlist.entries.values_list("image", "pk")) == entries  # by which `until_entry` goes

    add_images(shortlist, [ids["f"], ids["a"]])
    admin.post(shortlist.get_absolute_url(), {"remove": ids["b"]})
    assert "no longer on the shortlist" in move("e", before="b")
    assert "whole number" in move("e", position="x")
    assert client.post(address, {"move": ids["e"], "position": 1}).url.startswith("/sign-in/")
    move("e", before="a")
    assert order(shortlist) == "eacdf"

    share(shortlist)
    shared = f"/s/{shortlist.link}/"
    assert re.findall(r'alt="(\w)"', client.get(shared).text) == list("eacdf")
    assert client.get(f"{shared}?download=paths").text == "e\na\nc\nd\nf"
    assert re.findall(r"\n\d+,(\w),", client.get(f"{shared}?download=csv").getvalue().decode()) == [*"eacdf"]

    monkeypatch.setattr(shortlists, "PAGE", 2)
    neighbours = re.findall(r'name="(?:before|after)" value="(\d*)"', admin.get(f"{address}?page=2").text)
    assert neighbours == [str(ids[name]) for name in "adcf"]


def test_the_api_arranges_around_the_trash_and_a_kept_copy(listed, api):
    shortlist, ids = listed
    images = shortlist.collection.images

    def change(names, **more):
        body = {"order": [ids[name] for name in names], **more}
        return api.patch(f"/api/v1/collections/scenes/shortlists/{shortlist.pk}", body, "application/json")

    images.filter(path="b").update(presence=Presence.REMOVED)
    assert change("edca").json()["images"] == [ids[name] for name in "edca"]
    images.filter(path="b").update(presence=Presence.PRESENT)
    assert order(shortlist) == "ebdca"
    change("fe", add=[ids["f"]])
    assert [change(names, name="Other").status_code for names in ("aa", "ag")] == [422, 422]
    shortlist.refresh_from_db()
    assert (shortlist.name, order(shortlist)) == ("Best", "fbdcae")

    _take_stars(ids["g"], {ids["a"], ids["d"]})
    assert order(shortlist) == "fbgdcae"
