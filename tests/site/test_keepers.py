"""Keeping one copy of a picture, and telling copies apart."""

import datetime
import io
import re

import pytest
from PIL import Image

from apps.accounts.credentials import first_admin
from apps.library.models import Removal
from apps.search.keeping.shortlists import add_images

DECIDE = "/c/scenes/duplicates/decide"
TABLE = """path,label,caption,keywords,date,Owner,Shelf
large.jpg,boat,At sea,,2001-02-03,Museum,
small.jpg,sail,Regatta,wind|water,2004-05-06,Archive,7
"""

pytestmark = pytest.mark.usefixtures("untrained")


def shrunk(data, scale):
    picture = Image.open(io.BytesIO(data))
    picture.resize([round(side * scale) for side in picture.size]).save(
        stream := io.BytesIO(), "JPEG", quality=90
    )
    return stream.getvalue()


def form_of(client):
    page = client.get("/c/scenes/duplicates/").text
    return {name: re.findall(f'name="{name}" value="(\\w+)"', page) for name in ("image", "digest")}


@pytest.fixture
def group(upload, photos):
    """The collection, its three copies by size, and another picture."""
    files = {
        "large.jpg": photos[0],
        "medium.jpg": shrunk(photos[0], 0.8),
        "small.jpg": shrunk(photos[0], 0.6),
    }
    collection = upload(files | {"other.jpg": photos[9], "metadata.csv": TABLE})
    return collection, *(collection.images.get(path=path) for path in [*files, "other.jpg"])


def test_the_keeper_takes_everything_over_and_gives_the_words_back(group, admin, settle, sync, ask):
    collection, _, medium, small, other = group
    add_images(
        shortlist := collection.shortlists.create(owner=first_admin(), name="Best"), [small.pk, other.pk]
    )
    asked = "?example={0}-l&round={0}l.{1}n"
    search = collection.saved_searches.create(
        owner=first_admin(), query_string=asked.format(small.pk, other.pk)
    )
    concept = collection.taught.create(name="mine", positives=[small.pk, other.pk], negatives=[])
    page = admin.get("/c/scenes/duplicates/").text
    assert all(
        words in page
        for words in ("Regatta", "wind, water", "Archive", "1 shortlist", "1 saved search", "mine")
    )

    answer = admin.post(DECIDE, form_of(admin) | {"keeper": medium.pk}, follow=True)
    assert "No groups" in answer.text
    sync(collection)
    for row in (medium, search, concept):
        row.refresh_from_db()
    assert (medium.labels, medium.caption, medium.keywords) == (
        ["boat", "sail"],
        "At sea\nRegatta",
        ["wind", "water"],
    )
    assert medium.date == datetime.date(2001, 2, 3)
    assert medium.fields == {
        "Owner": "Museum; Archive",
        "Shelf": "7",
        "Date of a copy": "2004-05-06",
        "date": "2001-02-03; 2004-05-06",
    }
    assert list(shortlist.images) == [medium, other]
    assert (search.query_string, medium.pk in concept.positives) == (asked.format(medium.pk, other.pk), True)
    assert admin.get(search.get_absolute_url()).status_code == 200
    assert ask({"text": "Regatta"}).json()["results"][0]["path"] == "medium.jpg"

    admin.post("/trash/", {"do": "restore", "removal": Removal.with_trashed.get(image=small).pk})
    settle()
    assert dict(collection.images.present().values_list("path", "caption")) == {
        "medium.jpg": "At sea",
        "small.jpg": "Regatta",
        "other.jpg": "",
    }
    assert small in shortlist.images


def test_an_edit_can_take_back_what_a_keeper_took_over(group, admin):
    _, large, *_ = group
    admin.post(DECIDE, form_of(admin) | {"keeper": large.pk})
    admin.post(f"{large.get_absolute_url()}edit", {"labels": "boat", "caption": "At sea"})
    large.refresh_from_db()
    assert (large.labels, large.caption, large.keywords) == (["boat"], "At sea", ["wind", "water"])


@pytest.mark.parametrize("meanwhile", ["removed", "kept another", "lost", "parted", "not a copy"])
def test_a_stale_page_removes_nothing(group, admin, meanwhile):
    collection, large, _, small, other = group
    stale = form_of(admin) | {"keeper": large.pk}
    match meanwhile:
        case "removed":
            admin.post(f"/c/scenes/remove?image={large.pk}")
        case "kept another":
            admin.post(DECIDE, stale | {"keeper": small.pk})
        case "lost":
            large.file.unlink()
        case "parted":
            admin.post(DECIDE, stale | {"part": small.pk})
        case "not a copy":
            stale["image"].append(other.pk)
            stale["digest"].append(other.digest)
    before = set(collection.images.present())
    assert "nothing was removed" in admin.post(DECIDE, stale, follow=True).text
    assert set(collection.images.present()) == before


def test_one_picture_is_parted_from_its_group_and_can_rejoin(group, admin, api, settle):
    _, large, medium, small, _ = group

    def groups():
        settle()
        return api.get("/api/v1/collections/scenes/duplicates").json()["groups"]

    admin.post(DECIDE, form_of(admin) | {"keeper": large.pk, "part": medium.pk})
    assert form_of(admin)["image"] == [str(large.pk), str(small.pk)]
    assert groups() == [["large.jpg", "small.jpg"]]
    assert f'name="rejoin" value="{medium.pk}"' in admin.get("/c/scenes/duplicates/").text
    admin.post(DECIDE, {"rejoin": medium.pk})
    assert groups() == [["large.jpg", "medium.jpg", "small.jpg"]]


def test_a_copys_corrected_row_corrects_the_keeper_and_its_deleted_row_does_not(group, admin, upload):
    _, large, *_ = group
    admin.post(DECIDE, form_of(admin) | {"keeper": large.pk})
    for table in (TABLE.replace("Archive,7", ",8"), TABLE.partition("small.jpg")[0]):
        upload({"metadata.csv": table})
        large.refresh_from_db()
        assert (large.fields["Owner"], large.fields["Shelf"]) == ("Museum", "8")
