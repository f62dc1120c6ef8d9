"""Which pictures form a group, which comes first, and what a person's verdict does."""

import numpy as np
import pytest

from tests.drawings import invoice, jpeg, logo, opened, photo, png, resized


@pytest.fixture
def groups(admin):
    return lambda name="scenes": admin.get(f"/api/v1/collections/{name}/duplicates").json()["groups"]


@pytest.fixture
def decide(admin, settle):
    def post(collection, verdict, path):
        ids = dict(collection.images.values_list("path", "pk"))
        digests = list(collection.images.values_list("digest", flat=True))
        form = {"image": list(ids.values()), "digest": digests, verdict: ids[path]}
        assert admin.post(f"/c/{collection}/duplicates/decide", form).status_code == 302
        settle()

    return post


def test_invoices_that_differ_in_one_digit_group_with_their_own_copies_alone(add, folder, groups):
    files = {f"{digit}.png": png(invoice(f"4{digit}8.20")) for digit in "3568"}
    files |= {
        "3-mailed.jpg": jpeg(resized(invoice("438.20"), 0.6), 70),
        "8-mailed.jpg": jpeg(invoice("488.20"), 50),
    }
    add(folder(files))
    assert groups() == [["3.png", "3-mailed.jpg"], ["8.png", "8-mailed.jpg"]]


def test_a_black_and_white_edit_is_no_copy(add, folder, groups):
    add(folder({"colour.jpg": jpeg(photo()), "grey.jpg": jpeg(photo().convert("L"))}))
    assert groups() == []


def test_white_logos_show_and_stay_apart(add, folder, groups, admin, ask):
    collection = add(folder({f"{corners}.png": png(logo(corners)) for corners in (3, 4)}))
    for image in collection.images.all():
        for url in (image.thumbnail_url, image.preview_url):
            grey = np.asarray(opened(admin.get(url).getvalue()).convert("L"), int)
            assert grey[150, 150] - grey[0, 0] > 150
    assert groups() == []


def test_a_chain_of_crops_is_no_group(add, folder, groups):
    """Each is a light crop of the one before, and the last is a detail of the first."""
    margins = {"a.png": 0, "b.png": 60, "c.png": 105}
    add(folder({name: png(photo().crop((edge, 0, 480 - edge, 360))) for name, edge in margins.items()}))
    assert groups() in ([["a.png", "b.png"]], [["b.png", "c.png"]])


def test_the_original_comes_first_and_is_what_search_shows(add, folder, groups, ask):
    image = opened(original := jpeg(photo(), 85))
    files = {
        "crop.png": png(resized(image.crop((10, 10, 470, 350)), 1.5)),
        "enlarged.jpg": jpeg(resized(image, 2), 95),
        "heavier.jpg": jpeg(image, 100),
        "lossless.png": png(image),
        "original.jpg": original,
    }
    add(folder(files))
    [group] = groups()
    assert (group[0], group[-1], len(group)) == ("original.jpg", "crop.png", 5)
    assert [each["path"] for each in ask({"collapse": True}).json()["results"]] == ["original.jpg"]


def test_a_parting_holds_in_its_collection_whatever_arrives_until_it_is_undone(
    add, sync, folder, groups, decide
):
    sizes = {"a.jpg": 1, "b.jpg": 0.8, "c.jpg": 0.6}
    root = folder({name: jpeg(resized(photo(), scale)) for name, scale in sizes.items()})
    collection, other = add(root), add(root, name="other")
    decide(collection, "part", "a.jpg")
    assert groups() == [["b.jpg", "c.jpg"]]
    folder({"d.jpg": jpeg(resized(photo(), 0.5))})
    sync(collection), sync(other)
    assert groups() == [["b.jpg", "c.jpg", "d.jpg"]]
    assert groups("other") == [["a.jpg", "b.jpg", "c.jpg", "d.jpg"]]
    decide(collection, "rejoin", "a.jpg")
    assert groups() == groups("other")
