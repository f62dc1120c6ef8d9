"""Exact words, exclusions, colours, filters, duplicates and taught concepts."""

import csv
import datetime
import io
import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from apps.accounts.credentials import first_admin, issue_token
from apps.indexing.generations import live_generation
from apps.jobs.runner import work
from apps.search import browsing
from apps.search.keeping.shortlists import add_images
from lookalike.colour import is_monochrome
from lookalike.ranking.exact_matches import with_exact_words


def paths(response):
    assert response.status_code == 200, response.text
    return [result["path"] for result in response.json()["results"]]


@pytest.fixture
def catalogue(add, scenes):
    (scenes / "Köln").mkdir()
    (scenes / "scene-001.jpg").rename(scenes / "Köln" / "Dom_Süd.jpg")
    (scenes / "m.csv").write_text(
        "path;Inventar;Künstler;caption;keywords;date;label;split;2020\n"
        "scene-002.jpg;1923.45.a;Müller;;;1923-04-05;;\n"
        "scene-003.jpg;1923.45.b;Meier;A copy of 1923.45.c, with horses;;1950-01-01;;\n"
        "scene-004.jpg;45.1923.a;MÜLLER-Lüdenscheid;東京の夜;Straße;;secret;test;Ja\n"
    )
    return add(scenes, metadata=scenes / "m.csv")


def test_exact_words_find_names_and_metadata(catalogue, ask):
    for text, wanted in [
        ("1923.45.A", ["scene-002.jpg"]),
        ("1923.45.c", ["scene-003.jpg"]),
        ("scene-017.jpg", ["scene-017.jpg"]),
        ("dom_süd", ["Köln/Dom_Süd.jpg"]),
        ("Koeln", ["Köln/Dom_Süd.jpg"]),
        ("koln", ["Köln/Dom_Süd.jpg"]),
        ("müller", ["scene-002.jpg", "scene-004.jpg"]),
        ("STRASSE", ["scene-004.jpg"]),
        ("東京", ["scene-004.jpg"]),
        ("horse Meier", ["scene-003.jpg"]),
    ]:
        results = ask({"text": text, "explain": True}).json()["results"][: len(wanted)]
        assert sorted(each["path"] for each in results if each["strong"]) == wanted, text
    liked = [{"marks": {catalogue.images.get(path="scene-030.jpg").pk: "like"}}]
    body = {"text": "1923.45.a", "rounds": liked, "palette": [{"colour": "red"}], "lambda": 0}
    assert paths(ask(body | {"limit": 1})) == ["scene-002.jpg"]
    assert len({*paths(ask(body)), *paths(ask(body | {"offset": 30}))}) == 39
    assert ask({"text": "secret", "explain": True}).json()["strong_total"] == 0
    assert ask({"text": "\" OR * NEAR(a & b) ':*"}).status_code == 200


def test_a_query_with_no_answer_says_so(catalogue, client):
    assert "No clear match" in client.get("/c/scenes/?q=zzzz").text
    page = client.get("/c/scenes/?q=müller").text
    assert page.partition("Weaker matches")[0].count('class="tile') == 2


def test_merging_by_hand():
    seen, named = np.array([0.9, 0.2, 0.4, 0.0]), np.array([False, True, True, False])
    nobody = np.zeros(4, bool)
    assert with_exact_words(seen, 1, named, nobody) == pytest.approx([0.9, 0.6, 0.7, 0])
    assert with_exact_words(seen, 0, named, nobody) == pytest.approx([0.45, 0.6, 0.7, 0])
    assert with_exact_words(seen, 1, named, ~named & (seen == 0)).argmax() == 3


def test_excluded_words_push_their_pictures_down(labelled, ask):
    cars = {image.path for image in labelled.images.all() if image.training_labels == ["car"]}
    for method in ("adaptive", "classic"):
        assert not cars & set(paths(ask({"text": "car, tree -car", "method": method}))[:4])
        assert not cars & set(paths(ask({"text": '-"car"', "method": method})))


def test_colours_are_found_where_they_are_asked_for(add, tmp_path, ask):
    (tmp_path / "flags").mkdir()
    for name, top, bottom in [
        ("a", "blue", "green"),
        ("b", "green", "blue"),
        ("c", "red", "white"),
        ("d", "teal", "orange"),
    ]:
        flag = Image.new("RGB", (60, 60), top)
        flag.paste(bottom, (0, 30, 60, 60))
        flag.save(tmp_path / "flags" / f"{name}.png")
    add(tmp_path / "flags")
    assert paths(ask({"text": "Blue on top, green below"}))[0] == "a.png"
    assert paths(ask({"canvas": ["green"] * 3 + [None] * 6}))[0] == "b.png"
    assert paths(ask({"palette": [{"colour": "teal", "weight": 2}, {"colour": "#ffa500"}]}))[0] == "d.png"
    assert "colour" in ask({"palette": [{"colour": "puce"}]}).text


def test_sepia_is_monochrome_and_a_blue_sky_is_not():
    light = np.linspace(0, 1, 100)[:, None, None].repeat(50, axis=1)
    assert is_monochrome((light * [255, 255, 255]).astype(np.uint8))
    assert is_monochrome((light * [230, 210, 190]).astype(np.uint8))
    assert not is_monochrome((light * [90, 150, 250]).astype(np.uint8))


filter_sets = st.fixed_dictionaries(
    {},
    optional={
        "orientation": st.sampled_from(["landscape", "portrait", "square"]),
        "min_width": st.sampled_from([0, 500, 640]),
        "min_height": st.sampled_from([0, 480, 600]),
        "date_from": st.sampled_from(["1900-01-01", "1950-01-01"]),
        "folder": st.sampled_from(["Köln", "köln", "Kö", "scene-002.jpg"]),
        "tone": st.sampled_from(["colour", "monochrome"]),
        "fields": st.sampled_from(
            [
                {"Künstler": "müller"},
                {"Inventar": "45.", "Künstler": "er"},
                {"No": "x"},
                {"2020": "ja"},
                {"-1": "x"},
            ]
        ),
        "not_in_shortlist": st.just(True),
    },
)


def passes(image, wish, listed):
    ratio = image.width / image.height
    return all(
        [
            wish.get("orientation")
            in (None, "landscape" if ratio > 1.05 else "portrait" if ratio < 1 / 1.05 else "square"),
            image.width >= wish.get("min_width", 0) and image.height >= wish.get("min_height", 0),
            "date_from" not in wish or (image.date or datetime.date.min).isoformat() >= wish["date_from"],
            "folder" not in wish or image.path.lower().startswith(wish["folder"].lower() + "/"),
            wish.get("tone") in (None, "monochrome" if image.monochrome else "colour"),
            all(
                text.lower() in image.fields.get(name, "").lower()
                for name, text in wish.get("fields", {}).items()
            ),
            "not_in_shortlist" not in wish or image.pk not in listed,
        ]
    )


def test_no_result_breaks_a_filter_and_paging_returns_each_other_once(catalogue, ask):
    images = list(catalogue.images.order_by("pk"))
    shortlist = catalogue.shortlists.create(owner=first_admin(), name="Mine")
    add_images(shortlist, listed := [image.pk for image in images[::3]])
    token = {"Authorization": f"Bearer {issue_token(first_admin(), 'test')}"}

    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(filter_sets, st.sampled_from(["adaptive", "classic"]), st.integers(7, 40), st.integers(0, 12))
    def check(wish, method, limit, shown):
        seen = [image.pk for image in images[20 : 20 + shown]]
        filters = wish | ({"not_in_shortlist": shortlist.pk} if "not_in_shortlist" in wish else {})
        rounds = [{"shown": seen, "marks": dict.fromkeys(seen[:2], "like")}]
        body = {"text": "a boat", "method": method, "filters": filters, "rounds": rounds, "limit": limit}
        pages = [ask(body | {"offset": offset}, **token).json() for offset in range(0, 41, limit)]
        wanted = [image.pk for image in images if passes(image, wish, listed) and image.pk not in seen]
        assert sorted(each["id"] for page in pages for each in page["results"]) == wanted
        assert {page["total"] for page in pages} == {len(wanted)}

    check()
    assert "not yours" in ask({"filters": {"not_in_shortlist": shortlist.pk}}).text


def test_browsing_counts_match_the_searches_they_lead_to(labelled, ask, client):

    generation = live_generation(labelled)
    for key, shelves in (("label", browsing.by_concept), ("main_colour", browsing.by_colour)):
        assert (found := shelves(labelled, generation))
        assert [ask({"filters": {key: each.name}}).json()["total"] for each in found] == [
            each.count for each in found
        ]
    assert "?label=tent" in client.get("/c/scenes/browse/").text


def test_copies_collapse_to_one_result_unless_an_admin_disagrees(add, scenes, ask, admin):
    original = Image.open(scenes / "scene-005.jpg")
    original.crop((12, 8, original.width - 20, original.height)).reduce(2).save(
        scenes / "small.jpg", quality=60
    )
    shutil.copy(scenes / "scene-009.jpg", scenes / "twin.jpg")
    collection = add(scenes)
    groups = admin.get("/api/v1/collections/scenes/duplicates").json()["groups"]
    assert groups == [["scene-005.jpg", "small.jpg"], ["scene-009.jpg", "twin.jpg"]]
    collapsed = ask({"collapse": True, "limit": 100}).json()["results"]
    assert (len(collapsed), [each["path"] for each in collapsed if each["copies"]]) == (
        40,
        ["scene-005.jpg", "scene-009.jpg"],
    )
    assert paths(ask({"collapse": True, "text": "small.jpg"}))[0] == "small.jpg"
    assert ask({}).json()["total"] == 42
    assert "×2" in admin.get("/c/scenes/").text

    pair = collection.images.filter(path__in=groups[0]).values_list("pk", flat=True)
    admin.post("/c/scenes/duplicates/decide", {"image": list(pair), "digest": ["", ""], "part": pair[0]})
    work(until_idle=True)
    assert "1 group of duplicates" in admin.get("/c/scenes/duplicates/").text


def test_marks_become_a_concept_that_labels_later_uploads_apart_from_people(add, sync, scenes, admin, client):
    for number in range(5):
        Image.new("RGB", (80, 60), (250, 10 * number, 250)).save(scenes / f"pink-{number}.png")
    collection = add(scenes)
    first, second, third = collection.images.filter(path__startswith="pink").order_by("path")[:3]
    teach = (
        f"/c/scenes/keep?round={first.pk}l.{second.pk}c&unlike={third.pk}",
        {"as": "concept", "name": "Very pink"},
    )
    assert client.post(*teach).url == "/sign-in/"
    admin.post(*teach)
    Image.new("RGB", (80, 60), (250, 5, 250)).save(scenes / "later.png")
    sync(collection)

    rows = {
        row["path"]: row
        for row in csv.DictReader(
            io.StringIO(admin.get("/c/scenes/labels.csv").getvalue().decode("utf-8-sig"))
        )
    }
    assert {path for path, row in rows.items() if row["labels"] == "Very pink"} == {first.path, second.path}
    guessed = {path for path, row in rows.items() if "Very pink" in row["machine_labels"]}
    assert "later.png" in guessed
    assert not guessed & {first.path, third.path, "scene-001.jpg"}
    assert "zero-shot" in rows["later.png"]["machine_model"]
