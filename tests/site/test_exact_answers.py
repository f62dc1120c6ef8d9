"""Exclusions that exclude, names that are matched exactly, and counts that hold."""

import re

import pytest
from PIL import Image

from apps.indexing.generations import live_generation
from apps.indexing.models import LiveIndex
from apps.indexing.publishing import rebuild
from apps.library.models import Words
from lookalike.ranking.ann import screen

NAMES = [
    "2008_000075.jpg",
    "2008_000076.jpg",
    "2009/x_001234.jpg",
    "DSC01273.jpg",
    "IMG_0042.jpg",
    "P1050871.jpg",
    "SummerInKelderby2014.jpg",
    "Trip -final.jpg",
    "grandma.jpg",
]


@pytest.fixture
def answer(ask):
    """The paths that some words find, the strong ones among them, and the whole answer."""

    def post(text, **more):
        response = ask({"text": text, "explain": True, "limit": 100, **more})
        assert response.status_code == 200, response.text
        results = response.json()["results"]
        paths = [each["path"] for each in results]
        return paths, [each["path"] for each in results if each.get("strong")], response.json()

    return post


@pytest.fixture
def few(add, folder, photos):
    """Cars and trees by label, three kites by their words, and a folder of copies."""
    files = {f"{number}.jpg": photos[number] for number in range(10)}
    copies = {
        "a/one.jpg": photos[0],
        "a/again.jpg": photos[0],
        "a/two.jpg": photos[1],
        "a/new.jpg": photos[10],
    }
    rows = ["0.jpg,car,,", "1.jpg,car,,", "2.jpg,tree,,", "3.jpg,tree,A red kite,", "4.jpg,tree,,kite"]
    table = "\n".join(["path,label,caption,keywords", *rows, "5.jpg,,A kite in red,"])
    source = folder(files | copies | {"m.csv": table})
    return add(source, metadata=source / "m.csv")


def test_what_is_excluded_leaves_the_results_and_the_counts(few, answer, monkeypatch):
    ids, cars, trees = dict(few.images.values_list("path", "pk")), {*answer("car")[1]}, {*answer("tree")[1]}
    picked = [{"marks": {ids["0.jpg"]: "like"}}]
    assert {"0.jpg", "1.jpg"} <= cars
    for is_screened in (False, True):
        assert bool(live_generation(few).index.screen) == is_screened
        for method in ("adaptive", "classic"):
            for more in ({}, {"lambda": 0, "rounds": picked}, {"lambda": 1, "rounds": picked}):
                paths, strong, whole = answer("tree -car -kite", method=method, **more)
                assert not {*paths} & {*cars, "3.jpg", "4.jpg", "5.jpg"}
                assert "2.jpg" in strong
                assert (whole["total"], whole["strong_total"]) == (len(paths), len(trees & {*paths}))
        assert {*ids} - {*answer('-"red kite"')[0]} == {"3.jpg"}
        monkeypatch.setattr(screen, "SCREENED_FROM", 0)
        monkeypatch.setattr(screen, "FEWEST_CANDIDATES", 4)
        rebuild(few)


def test_names_numbers_and_colours_are_read_exactly(add, folder, photos, answer, client, sync):
    table = "path,caption,number\ngrandma.jpg,A red barn,45.1923.a\nIMG_0042.jpg,The barn is red with 2 dogs,"
    source = folder(dict(zip(NAMES, photos, strict=False)) | {"m.csv": table, "twin_07.jpg": photos[0]})
    for name, paint in (("tan", "#c8a27a"), ("orange", "#ffaa00")):
        Image.new("RGB", (64, 48), paint).save(source / f"plain-{name}.png")
    collection = add(source, metadata=source / "m.csv")
    ids = dict(collection.images.values_list("path", "pk"))
    Words.objects.update(text="as an earlier release cut them")
    LiveIndex.objects.all().delete()  # as its upgrade does
    sync(collection)

    passed_over = [
        {"shown": [*ids.values()], "marks": {ids["IMG_0042.jpg"]: "unlike", ids[NAMES[0]]: "like"}}
    ]
    for text, path in {
        "000075": "2008_000075.jpg",
        '"2008_000075.JPG"': "2008_000075.jpg",
        "TWIN_07": "twin_07.jpg",
        "1273": "DSC01273.jpg",
        "img_0042": "IMG_0042.jpg",
        "'IMG_0042'": "IMG_0042.jpg",
        "42": "IMG_0042.jpg",
        "0871": "P1050871.jpg",
        "Trip -final.jpg": "Trip -final.jpg",
        "grandma": "grandma.jpg",
        "“red barn”": "grandma.jpg",
    }.items():
        for rounds in ([], passed_over):
            paths, strong, whole = answer(text, rounds=rounds, collapse=True)
            assert (paths[:1], strong, whole["strong_total"]) == ([path], [path], 1), text
    assert answer("kelderby")[1] == ["SummerInKelderby2014.jpg"]
    assert answer("dogs 2")[1] == ["IMG_0042.jpg"]

    for missing in ("2009_001234", "1923.45.a", "2008_000075.png", "IMG_004"):
        assert answer(missing)[2]["strong_total"] == 0, missing
    assert "No picture has that name" in client.get("/c/scenes/?q=2009_001234").text

    assert {*answer("2008_000075 2008_000076")[1]} == {*NAMES[:2]}
    assert answer("kelderby 2008_000075")[1] == [NAMES[0], "SummerInKelderby2014.jpg"]
    assert answer("kelderby 0800")[1] == ["SummerInKelderby2014.jpg"]
    for unwanted, path in (("2008_000076", NAMES[1]), ("000076", NAMES[1]), ("#fa0", "plain-orange.png")):
        paths, strong, _ = answer(f"kelderby -{unwanted}")
        assert (path in paths, strong) == (False, ["SummerInKelderby2014.jpg"])

    assert answer("#C8A27A")[0][0] == "plain-tan.png"
    assert answer("plain #fa0")[0][0] == "plain-orange.png"
    assert answer("plain, #c8a27a")[1] == ["plain-tan.png", "plain-orange.png"]


def test_browse_counts_copies_once_as_its_pages_do(few, client, ask):
    shelf = r'<a href="[^"?]*\?(folder|label|main_colour)=([^"&]+)[^"]*"><img.*?<small>(\d+)'
    shelves = re.findall(shelf, client.get("/c/scenes/browse/").text)
    assert ("folder", "a", "3") in shelves
    assert {key for key, *_ in shelves} == {"folder", "label", "main_colour"}
    for key, name, count in shelves:
        body = {"filters": {key: name}, "collapse": True}
        assert ask(body).json()["total"] == int(count), name
    generation = live_generation(few)
    for name, count in zip(generation.concepts, generation.concept_counts, strict=True):
        assert ask({"concepts": [name], "collapse": True, "explain": True}).json()["strong_total"] == count
