"""Words that are written in pictures, from the one search box. The lines are given, as a reader would."""

import random

import numpy as np
import pytest

from apps.indexing import publishing
from apps.indexing.extract import closer_looks
from apps.indexing.extract.writing import WRITING, text_in
from apps.indexing.generations import live_generation
from apps.indexing.learning import start_learning
from apps.search.query.finding import Search, find
from lookalike.writing.lines import packed
from tests.drawings import jpeg, photo, resized
from tests.written_pictures import lines

RECEIPTS = {
    "a.jpg": lines("THREE STOOGES", "T0TAL 174.90", "03/03/2019", "THANKYOU", "REF 199258579655"),
    "b.jpg": lines("Booking QX7P2L", "you thank", "TOTAL 17.49", "文明施工中"),
    "c.jpg": lines("Booking QX7P2K", "REF 199258579656", "Paris Baguette"),
}
FILES = {f"{name}.jpg": jpeg(photo(seed, (96, 64))) for seed, name in enumerate("abcdef")}


def write(collection, texts):
    for path, own in texts.items():
        digest = collection.images.get(path=path).digest
        row = WRITING.row(digest, np.frombuffer(packed(own), np.uint8))
        closer_looks.save(collection, digest, [row], None, replaces=True)
    publishing.publish(collection)


@pytest.fixture
def clear(ask):
    """The strong matches, which must come first and be counted rightly."""

    def paths(text):
        response = ask({"text": text, "explain": True, "limit": 100})
        assert response.status_code == 200, response.text
        results, count = response.json()["results"], response.json()["strong_total"]
        assert [each["strong"] for each in results] == [True] * count + [False] * (len(results) - count)
        return [each["path"] for each in results[:count]]

    return paths


@pytest.fixture
def ranked(ask):
    return lambda text: [each["path"] for each in ask({"text": text, "limit": 100}).json()["results"]]


@pytest.mark.parametrize("features", ["auto", "portmanteau"])
def test_the_box_finds_codes_numbers_and_phrases(add, folder, clear, ranked, features):
    collection = add(folder(FILES), features=features)
    write(collection, RECEIPTS)
    for text in ("qx7p2l", "QX7P2L", "booking QX7P2L", "my ticket QX7P2L", '"施工"', "17.49"):
        assert clear(text)[0] == "b.jpg", text
    assert clear("QX7P2L") == ["b.jpg"]
    assert ranked("QX7P2L")[:2] == ["b.jpg", "c.jpg"]
    assert clear("199258579655") == clear("174.90") == clear("03/03/2019") == ["a.jpg"]
    assert clear('"thank you"') == clear('"three stooges"') == ["a.jpg"]
    assert clear('"total"') == ["b.jpg", "a.jpg"]
    assert ranked("TOTAL 2019")[0] == "a.jpg"
    assert "c.jpg" in clear("baguette paris")
    assert ranked("QX7P2L -baguette")[0] == "b.jpg"
    assert "c.jpg" not in ranked("QX7P2L -baguette")
    assert text_in(collection.images.get(path="c.jpg").digest).endswith("656\nParis Baguette")
    sought = find(collection, live_generation(collection), Search("my ticket QX7P2L")).wanted.sought
    assert [term.text for term in sought] == ["QX7P2L"]


def test_a_thing_comes_before_its_name_unless_that_is_quoted(labelled, clear, ranked):
    concept = live_generation(labelled).concepts[0]
    showing, (*others, nearly, saying) = clear(concept), ranked(concept)
    assert showing
    write(labelled, {saying: lines(f"1 {concept.upper()} 3.50"), nearly: lines(concept[:-1] + "x")})
    assert clear(concept) == [*showing, saying]
    assert ranked(concept) == [*showing, saying, *others[len(showing) :], nearly]
    write(labelled, {saying: lines("Fresh coffee")})
    assert clear(concept) == showing
    assert clear('"coffee"') == [saying]


def test_a_name_comes_before_the_same_code_in_writing(add, folder, clear):
    collection = add(folder(FILES | {"QX7P2L.jpg": jpeg(photo(9, (96, 64)))}))
    write(collection, RECEIPTS)
    assert clear("QX7P2L") == ["QX7P2L.jpg", "b.jpg"]


def test_text_survives_merging_and_rebuilding_and_is_found_in_every_collection(add, folder, clear, api):
    collection = add(source := folder(FILES))
    for path, own in RECEIPTS.items():
        write(collection, {path: own})
    for change in (publishing.tidy, publishing.rebuild):
        change(collection)
        assert clear('"booking"') in (["b.jpg", "c.jpg"], ["c.jpg", "b.jpg"])
    add(source, name="again")
    answer = api.post("/api/v1/search", {"text": "QX7P2L", "explain": True}, "application/json").json()
    found = {(each["collection"], each["path"]) for each in answer["results"] if each["strong"]}
    assert found == {("scenes", "b.jpg"), ("again", "b.jpg")}


def test_different_text_parts_copies_when_it_arrives(add, folder, admin, settle):
    def groups():
        return [sorted(each) for each in admin.get("/api/v1/collections/scenes/duplicates").json()["groups"]]

    files = {"a.jpg": jpeg(photo()), "b.jpg": jpeg(photo(), 70), "small.jpg": jpeg(resized(photo(), 0.6))}
    collection = add(folder(files))
    assert groups() == [["a.jpg", "b.jpg", "small.jpg"]]
    sums = {"a.jpg": ("438.20", 100), "b.jpg": ("488.20", 100)}
    texts = {
        path: lines("INVOICE", f"Total {total}", confidence=sure) for path, (total, sure) in sums.items()
    }
    write(collection, texts | {"small.jpg": lines("INVOlCE", "Tota 433.20", confidence=80)})
    start_learning(collection, at_once=True)
    settle()
    assert groups() in ([["a.jpg", "small.jpg"]], [["b.jpg", "small.jpg"]])


def test_any_text_gets_an_answer_with_sound_scores(add, folder, ask):
    write(add(folder(FILES)), RECEIPTS)
    draw = random.Random(0)
    words = [
        '"',
        "-",
        ",",
        "TOTAL",
        "total",
        "2019",
        "no",
        "QX7P2L",
        "施",
        "ﬃ",
        "½",
        "\u0301",
        "x" * 150,
        "a.jpg",
        "17.49",
    ]
    for _ in range(40):
        text = draw.choice(["", " "]).join(draw.choices(words, k=draw.randint(1, 5)))
        response = ask({"text": text, "explain": True})
        assert response.status_code == 200, text
        assert np.isfinite([each["score"] for each in response.json()["results"]]).all(), text
