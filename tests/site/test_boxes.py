"""Where a result matched, marks that carry a box, and a picture's text, on the page and in the API."""

import csv
import io
import json
import re
from html import unescape
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext

from apps.search.keeping.keepers import take_over
from apps.search.models import SavedSearch
from apps.search.page.actions import act
from apps.search.page.specimens import Specimen, enclosing
from apps.search.page.state import read_state
from apps.search.query.boxes import place_of
from apps.search.query.schema import Question
from lookalike.location import is_position
from lookalike.metadata import read_sheet
from lookalike.ranking.query import Mark, Round
from lookalike.writing.terms import terms_of
from tests.site.test_written_words import FILES, write
from tests.written_pictures import lines

LAMP = (0.1, 0.2, 0.45, 0.8)
HOSTILE = ("=1+1 <script>", "Booking QX7P2L & co")


def test_a_box_goes_wherever_its_mark_goes():
    for form, address in [
        ("like=7&part=7-l-10-20-45-80&do=rank", "round=7l-10-20-45-80"),
        ("like=7&part=7-l-10-20-45-80&do=slide", "trial=7l-10-20-45-80"),
        ("trial=7n-10-20-45-80&like=8&do=rank", "round=7n-10-20-45-80.8l"),
        ("round=3.7c-10-20-45-80&do=undo", "undone=7&part=7-c-10-20-45-80&content=7"),
        ("round=3.7l-10-20-45-80&q=lamp&do=search", "q=lamp&round=7l-10-20-45-80"),
        ("round=7l-10-20-45-80&was=lamp&q=train&do=search", "q=train&earlier=7l-10-20-45-80"),
        ("earlier=7l-10-20-45-80&do=restore", "round=7l-10-20-45-80"),
        ("round=7l-10-20-45-80.8l-1-2-3-4&do=unpick:7", "round=8l-1-2-3-4"),
        ("like=7&like=8&part=7-l-1-2-3-4&part=8-l-5-6-7-8&do=unpick:7", "part=8-l-5-6-7-8&like=8"),
        # Another mark, or none, takes the box with it.
        ("unlike=7&part=7-l-10-20-45-80&do=rank", "round=7n"),
        ("part=7-l-10-20-45-80&do=", ""),
        ("trial=7l-10-20-45-80&like=7&do=rank", "round=7l"),
        ("round=7l-10-20-45-80&like=7&do=undo", "like=7"),
        ("trial=7l-10-20-45-80&like=7&part=7-l-1-2-3-4&do=slide", "trial=7l-1-2-3-4"),
        ("like=7&part=7-l-0-0-100-100&do=rank", "round=7l"),
    ]:
        state, notes = act(QueryDict(form))
        assert (state.query_string, notes) == (f"?{address}", []), form


def test_a_box_that_makes_no_sense_is_left_out_with_a_note():
    state, notes = read_state(QueryDict("round=3l.7l-50-0-40-100.8-1-2-3-4&like=9&part=9-l-0-0-101-5"))
    assert state.query_string == "?round=3l&like=9"
    assert [note.startswith("The part of a picture") for note in notes] == [True] * 3
    assert enclosing((0.07, 0.141, 0.29, 0.999), 0) == (0.07, 0.14, 0.29, 1)
    assert enclosing((1, 0, 1, 0)) == (0.99, 0, 1, 0.01)


def test_a_near_miss_in_writing_gives_way_to_the_region_of_a_strong_match():
    poster, sought = lines("Singing in the", "rain"), terms_of("train")
    assert place_of(poster, sought, LAMP, is_strong=True) == (LAMP, "")
    assert place_of(poster, sought, LAMP, is_strong=False).written.endswith("rain")
    assert place_of(lines("TRAIN"), sought, LAMP, is_strong=True) == ((0.1, 0.1, 0.2, 0.15), "TRAIN")


def test_the_api_takes_a_mark_with_a_box_or_without(labelled, ask):
    first, second, third = labelled.images.order_by("pk").values_list("pk", flat=True)[:3]
    marks = {first: "colour", second: {"mark": "unlike", "box": LAMP}, third: {"box": [0, 0, 1, 1]}}
    body = {"rounds": [{"marks": marks}]}
    (turn,) = Question.model_validate(body).rounds
    kinds = {first: Mark.COLOUR, second: Mark.UNLIKE, third: Mark.LIKE}
    assert turn.as_round() == Round([], kinds, {second: LAMP})
    assert ask(body).json()["total"] == labelled.images.count() - 3
    boxes = [[0.5, 0, 0.5, 1], [0, 0, 1, 1.1], [0, 0, 1], [0, 0, "NaN", 1], None]
    for mark in ["love", None, {"mark": "like", "area": LAMP}, *({"box": box} for box in boxes)]:
        assert ask({"rounds": [{"marks": {first: mark}}]}).status_code == 422, mark


def test_the_grid_outlines_the_regions_that_the_api_gives(labelled, ask, client):
    pk = labelled.images.order_by("pk").first().pk
    results = ask({"examples": [{"id": pk, "box": LAMP}], "collapse": True}).json()["results"]
    boxes = {each["id"]: enclosing(each["box"]) for each in results if "box" in each}
    page = client.get(f"/c/scenes/?example={pk}-l-10-20-45-80").text
    drawn = {part.pk: part.box for part in map(Specimen.parse, re.findall('data-matched="(.*?)"', page))}
    assert drawn == {pk: box for pk, box in boxes.items() if box != (0, 0, 1, 1)} != {}


def test_picking_a_part_without_javascript_and_saving_the_search(labelled, admin):
    pk, keeper = labelled.images.order_by("pk").values_list("pk", flat=True)[:2]
    part = f"{pk}-l-10-20-45-80"
    opened = admin.get("/c/scenes/", {"q": "boat", "was": "boat", "do": f"open:{part}"}, follow=True).text
    accept = unescape(re.search('href="([^"]*)" data-pick=', opened)[1])
    assert admin.get(accept).url == f"/c/scenes/?q=boat&part={part}&like={pk}#i{pk}"

    drawn = {"left": 5, "top": 6, "right": 50, "bottom": 60, "mark": "n"}
    back = admin.post(f"/c/scenes/examples/{part}/crop?q=boat&n=60&part={part}&like={pk}", drawn).url
    assert urlsplit(back).query == f"q=boat&part={pk}-n-5-6-50-60&unlike={pk}&n=60"
    assert 'd="M5 6H50V60H5z"' in admin.get(back).text
    assert "must lie inside" in admin.post(f"/c/scenes/examples/{part}/crop", drawn | {"right": 5}).text
    assert admin.get(f"/c/scenes/examples/{10**9}-l/pick").status_code == 404
    more = admin.get(f"/c/scenes/images/{pk}/more?part={part}&like={pk}", follow=True)
    address = f"?round={pk}l-10-20-45-80"
    assert more.redirect_chain[0][0].endswith(address)
    assert f'<img src="/c/scenes/examples/{part}"' in more.text  # in the dock

    admin.post(f"/c/scenes/keep{address}", {"as": "search", "name": "Lamp"})
    assert SavedSearch.objects.get().query_string == address
    take_over(labelled, keeper, {pk})
    assert SavedSearch.objects.get().query_string == f"?round={keeper}l-10-20-45-80"


def test_written_words_are_shown_where_they_matched_and_stay_text(add, folder, ask, admin, api):
    collection = add(folder(FILES))
    write(collection, {"b.jpg": lines(*HOSTILE), "c.jpg": lines("Exit")})
    pk, text = collection.images.get(path="b.jpg").pk, "\n".join(HOSTILE)
    best, *others = ask({"text": "qx7p2l", "explain": True}).json()["results"]
    assert best["box"] == pytest.approx([0.26, 0.15, 0.38, 0.2], abs=0.002)
    assert best["why"]["written"] == "QX7P2L"
    assert not [each for each in others if "written" in each["why"]]
    assert not [each for each in ask({"palette": [{"colour": "red"}]}).json()["results"] if "box" in each]
    call_command("search", "scenes", "qx7p2l", "--json", stdout=(printed := io.StringIO()))
    assert json.loads(printed.getvalue())["results"][0]["box"] == best["box"]

    page = admin.get("/c/scenes/?q=qx7p2l&why=1").text
    assert f'data-matched="{pk}-l-25-14-39-21"' in page
    assert ">QX7P2L</dd>" in page
    own = admin.get(f"/c/scenes/images/{pk}/?q=qx7p2l+-booking").text
    assert ">=1+1 &lt;script&gt;\nBooking <mark>QX7P2L</mark> &amp; co</p>" in own
    drawn = re.search(r'class="words" d="M(\S+) (\S+)H(\S+)V(\S+)H', own).groups()
    assert [float(side) / 100 for side in drawn] == pytest.approx(best["box"])

    with CaptureQueriesContext(connection) as queries:
        listed = api.get("/api/v1/collections/scenes/images").json()["results"]
    assert {each["path"]: each["text"] for each in listed if each["text"]} == {"b.jpg": text, "c.jpg": "Exit"}
    assert sum("indexing_descriptor" in query["sql"] for query in queries) == 1
    exports = {
        kind: admin.post("/c/scenes/keep?q=qx7p2l", {"as": kind, "count": 1}).getvalue()
        for kind in ("csv", "json")
    }
    assert json.loads(exports["json"])[0]["text"] == text
    assert next(csv.DictReader(io.StringIO(exports["csv"].decode())))["machine_text"] == f"'{text}"
    for kind, data in exports.items():  # read back, it is nobody's caption or field
        sheet = read_sheet(data, f"results.{kind}")
        assert {role for name, role in sheet.roles.items() if "text" in name} <= {"ignore"}
        assert "title" in sheet.roles


def test_a_boxed_pick_is_not_explained_by_its_whole_picture_and_leaves_the_slider_idle(add, folder, client):
    root = folder({f"{'ab'[number % 2]}/{name}": data for number, (name, data) in enumerate(FILES.items())})
    first, _ = (add(root / name, name, vocabulary=["dog"]) for name in "ab")
    pk = first.images.first().pk
    body = {"rounds": [{"shown": [pk], "marks": {pk: {"box": LAMP}}}], "explain": True}
    for address, count in (("/api/v1/search", 5), ("/api/v1/collections/a/search", 2)):
        results = client.post(address, body, "application/json").json()["results"]
        assert [each["why"] for each in results] == [{}] * count
    idle = "No effect until you pick a picture for colours."
    assert idle in client.get(f"/c/a/?round={pk}l-10-20-45-80&why=1").text
    assert idle not in client.get(f"/c/a/?round={pk}l").text


def test_coordinates_that_are_stamped_on_a_picture_are_location(add, folder, ask, client, admin, api):
    stamps = [
        "Lat 48.858370° Long 2.294481°",
        "Longitude:2.2944",
        "N48.85837",
        "48°51'30\"N",
        "V75V+8Q Paris",
    ]
    assert all(map(is_position, stamps))
    assert not any(map(is_position, ["TOTAL 174.90 S", "Long 2.50", "Flat 12.500", "21.5°C", "2+2"]))
    collection = add(folder(FILES), vocabulary=["dog"])
    write(collection, {"b.jpg": lines("Booking QX7P2L", stamps[0])})
    pk = collection.images.get(path="b.jpg").pk
    for address, member in ((f"/c/scenes/images/{pk}/", admin), ("/api/v1/collections/scenes/images", api)):
        hidden, shown = client.get(address).text, member.get(address).text
        assert ("QX7P2L" in hidden, "48.858" in hidden, "48.858" in shown) == (True, False, True)
    counts = [
        ask({"text": text, "explain": True}).json()["strong_total"] for text in ("QX7P2L", '"48.858370"')
    ]
    assert counts == [1, 0]
