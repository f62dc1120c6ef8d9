"""What the search form commits, and what a bad value costs."""

import html
import json
import re
from urllib.parse import parse_qs, urlencode

import pytest
from django.http import QueryDict

from apps.library.models import Collection
from apps.search.page.actions import act

PAGE = "listed=2.3.4.5.&reach=4"


def tiles(response):
    return [int(pk) for pk in re.findall(r'class="tile[^>]*data-id="(\d+)"', response.text)]


def said(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


def test_only_picks_or_none_of_these_make_a_round(client):
    Collection.objects.create(name="scenes", public=True)
    for sent, address in [
        (f"do=rank&round=1l&{PAGE}", "round=1l"),
        ("do=rank&round=1l&listed=2.3.&lambda=0", "round=1l&lambda=0"),  # the slider, without JavaScript
        (f"do=pass&{PAGE}", "round=2.3.4.5"),
        ("do=pass&round=1l&listed=2.3.&reach=0", "round=1l"),
        (f"do=slide&like=3&{PAGE}", "trial=2.3l.4.5"),
        (f"do=slide&like=3&undone=3&{PAGE}", "undone=3&like=3"),
        (f"do=slide&like=3&undone=3&colour=2&{PAGE}", "trial=2k.3.4.5&undone=3&like=3"),
        (f"do=rank&trial=7.8l&{PAGE}", "round=7.8l"),
        ("do=rank&trial=7.8l&like=3&listed=2.3.4.", "round=7.8l.2.3l"),
        ("do=undo&round=1l.6k&trial=7.8l&unlike=3&like=6", "undone=1&like=1&like=6&like=8&unlike=3"),
        ("do=unpick:8&trial=7.8l&like=3", "like=3"),
        ("do=restore&earlier=7.8l&earlier=9", "round=8l"),
    ]:
        led_to = client.get(f"/c/scenes/?was=boat&q=boat&{sent}").url.partition("?")[2]
        assert parse_qs(led_to) == parse_qs(f"q=boat&{address}"), sent


@pytest.mark.parametrize("words", ["q=boat&do=search", "concept=boat&do=search", "do=concept:boat"])
def test_the_first_words_bring_back_what_was_passed_over(client, words):
    Collection.objects.create(name="scenes", public=True)
    address = client.get(f"/c/scenes/?was=&round=7.8l&round=9&like=3&{words}&listed=2.3.").url
    assert "boat&round=8l&" in address
    assert not re.search("[279]", address)


def test_no_bad_value_costs_the_search(unlabelled, client):
    first, second, third = tiles(client.get("/c/scenes/?q=boat"))[:3]
    search = f"q=boat&round={first}l.{second}&like={third}&min_width=1"
    wanted = tiles(client.get(f"/c/scenes/?{search}"))
    for bad, note in [
        ("date_from=20245-01-01", "The start date “20245-01-01” was left out. It must be a date with a four"),
        ("min_height=-1", "The least height “-1” was left out"),
        ("lambda=nan", "The slider position “nan” was left out"),
        ("n=0", "results at a time “0” was left out"),
        ("pages=x", "number of pages “x” was left out"),
        ("paint=puce", "The colour “puce” was left out"),
        ("cell=%23f", "The painted colour “#f” was left out"),
        ("round=x", "The pick “x” was left out"),
        ("unlike=x", "The pick “x” was left out"),
        ("method=magic", "The way of matching “magic” was left out"),
        ("method=ris", "way of matching was left out"),
        ("label=zzz", "The label “zzz” was left out"),
        ("folder=zzz", "The folder “zzz” was left out"),
        ("concept=zzz", "The concept “zzz” was left out"),
        ("main_colour=puce", "The main colour “puce” was left out"),
        (f"field=a&value={'x' * 2001}", "The filter “a: xxx"),
        ("example=x", "The example “x” was left out"),
        (f"example={'0' * 32}-l&label=zzz&tone=loud", "An example was left out"),
    ]:
        for sent, headers in (("", {}), ("&was=boat", {}), ("&was=boat", {"HX-Request": "true"})):
            page = client.get(f"/c/scenes/?{search}&{bad}{sent}", headers=headers, follow=True)
            assert (page.status_code, tiles(page), note in said(page)) == (200, wanted, True), bad
            assert f'value="{third}" checked' in page.text
        assert parse_qs(page["HX-Push-Url"].partition("?")[2]) == parse_qs(search)
        kept = client.post(f"/c/scenes/keep?{search}&{bad}", {"as": "json", "count": 3})
        assert [row["id"] for row in json.loads(kept.getvalue())] == wanted[:3]

    for words, note in [
        ("boat " * 500, "after the first 2,000 characters"),
        ("boat" + "".join(f" -{letter}" for letter in "abcdefghijk"), "leave out your words"),
    ]:
        page = client.get(f"/c/scenes/?{urlencode({'q': words})}&round={first}l")
        assert (len(tiles(page)), note in said(page), words[:1999] in page.text) == (30, True, True)
        assert f"unpick:{first}" in page.text
    page = client.get(f"/c/scenes/?{search}&date_from=2020-01-01&date_to=2010-01-01")
    assert (f"unpick:{first}" in page.text, "end date “2010-01-01” was left out" in said(page)) == (
        True,
        True,
    )
    too_many = ".".join(f"{pk}n" for pk in range(10**6, 10**6 + 1000))
    page = client.get(f"/c/scenes/?q=boat&round={first}l&round={too_many}")
    assert (len(tiles(page)), "Picks after the first 1,000" in said(page)) == (30, True)


def test_the_page_says_what_has_no_effect_and_offers_only_what_works(labelled, client):
    pk = tiles(client.get("/c/scenes/"))[0]
    for address, note in [
        ("q=boat", "No effect until you pick a picture."),
        (f"q=boat&round={pk}c", "No effect until you pick a picture for colours."),
        (f"q=boat&undone={pk}&like={pk}", "No effect until you re-rank these picks."),
        (f"round={pk}l&method=qbse", "No effect with this way of matching."),
        (f"q=boat&round={pk}l&lambda=0", "Your words play no part at this end."),
        (f"paint=red&round={pk}c&lambda=0", "Your content picks play no part at this end."),
        ("q=boat&paint=red&lambda=1", "Your colours play no part at this end."),
        (f"q=boat&trial={pk}l&lambda=0.05", ""),
        (f"q=boat&round={pk}l&lambda=1", ""),
    ]:
        page = client.get(f"/c/scenes/?{address}")
        assert re.search('id="slider-note"[^>]*>(?:<span[^>]*>)?([^<]*)', page.text)[1] == note
        assert not re.search(r"(?i)\b(round \d|\d+ strong|marks?|like it|qbse|ris)\b", said(page))
    assert "1 clear match in" in said(client.get("/c/scenes/?q=scene-017.jpg+-zzzz"))
    page = client.get("/c/scenes/?q=boat&method=qbse&paint=red")
    assert (len(tiles(page)), "way of matching was left out" in said(page)) == (30, True)


def test_saving_offers_the_picks_when_no_strong_match_is_left(unlabelled, client):
    def offered(search):
        return int(
            re.search(r'name="count"[^>]*value="(\d+)"', client.get(f"/c/scenes/keep?{search}").text)[1]
        )

    pk = unlabelled.images.get(path="scene-017.jpg").pk
    other = tiles(client.get("/c/scenes/?q=zzzz"))[0]
    searches = ["q=scene-017.jpg", f"q=zzzz&round={other}l", f"round={pk}l", "q=zzzz&n=15", "n=15"]
    assert [offered(search) for search in searches] == [1, 0, 0, 15, 15]
    kept = client.post(f"/c/scenes/keep?round={pk}l", {"as": "json", "count": 0, "picks": "on"})
    assert [row["id"] for row in json.loads(kept.getvalue())] == [pk]
    assert re.findall(r'<option value="(adaptive|classic|qbse|ris)"', client.get("/c/scenes/").text) == [
        "adaptive",
        "classic",
    ]


@pytest.mark.parametrize(
    ("before", "after", "is_new"),
    [
        ("horse", "horses running", False),
        ("dog", "dogs -cat", False),
        ("dog -person", "train -person", True),
        ("dog", "cat -dog", True),
        ("car", "cardinal", True),
        ("2008_000075", "2008_004833", True),
    ],
)
def test_only_words_that_share_a_stem_go_on_with_the_rounds(before, after, is_new):
    state, _ = act(QueryDict(urlencode({"was": before, "q": after, "round": "1l.2", "do": "search"})))
    assert bool(state.rounds) != is_new
