"""The viewer, the dock and the colours, with a mouse, a finger, and no JavaScript."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.programs.search_page import docked, ranked, rounds_of, settled, shown

TOO_SMALL = """() => [...(document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button, input, select, summary")]
    .filter((each) => each.checkVisibility({visibilityProperty: true}) && !each.matches(".skip"))
    .map((each) => (each.matches("[type=checkbox], [type=radio]") && each.closest("label")) || each)
    .filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 44)
    .map((each) => each.outerHTML.slice(0, 90))"""  # noqa: E501


@pytest.fixture(scope="module")
def signed_in(site, browser):
    """The cookies of a new user, whose stars other tests do not meet."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site.lookalike.run("link", "--site", site.url).strip())
        page.goto(f"{site.url}/users/")
        page.fill("[name=username]", "picker")
        page.get_by_role("button", name="Add and get a link").click()
        page.goto(page.inner_text("#link"))
        with page.expect_navigation():
            page.get_by_role("button", name="Continue").click()
        page.goto(f"{site.url}/c/s/saved/")
        page.get_by_label("Name of a new shortlist").fill("A rather long name")
        with page.expect_navigation():
            page.get_by_role("button", name="New shortlist").click()
        return context.cookies()


def test_a_pick_in_the_viewer_survives_every_way_out(site, page):
    page.goto(f"{site.url}/c/s/?q=tent")
    picks = []
    for way_out, *way_back in [
        ("Its neighbours", "Back to the search"),
        ("Find more like this",),
    ]:
        picks.append(shown(page)[len(picks)])
        page.click(f"#i{picks[-1]} .open")
        expect(page.locator("#viewer h1")).to_be_visible()
        page.click("#viewer [data-mark=like]")
        for link in (way_out, *way_back):
            with page.expect_navigation():
                page.get_by_role("link", name=link).click()
        assert docked(page) == sorted(picks), way_out

    page.click(f"#i{(last := shown(page)[0])} .open")
    page.click("#viewer [data-mark=unlike]")
    with page.expect_navigation():
        page.locator("#viewer .odds a").first.click()  # another search
    page.go_back()
    page.get_by_role("button", name="Close").click()
    settled(page, f"unlike={last}$")
    page.reload()
    assert docked(page) == sorted([*picks, last])


def test_a_part_is_picked_by_keys_kept_by_the_address_and_dropped_with_its_mark(site, page):
    page.goto(f"{site.url}/c/s/?q=tent")
    pk = shown(page)[0]
    page.locator(f"#i{pk} [name=like]").press("b")
    for side, value in {"Left": "10", "Top": "20", "Right": "40", "Bottom": "60"}.items():
        page.get_by_label(f"{side} %").fill(value)
    page.locator(".drawing").focus()
    for key in ("ArrowRight", "Shift+ArrowDown", "Enter"):
        page.keyboard.press(key)
    settled(page, f"part={pk}-l-12-20-42-62&like={pk}#view-{pk}$")
    page.keyboard.press("b")
    page.get_by_role("button", name="Not this part").click()
    settled(page, f"tent&part={pk}-n-12-20-42-62&unlike={pk}#")
    page.keyboard.press("c")
    settled(page, f"tent&content={pk}#")
    for key in ("b", "Enter", "b", "ArrowUp", "Escape", "Escape"):  # the first Escape leaves the viewer open
        page.keyboard.press(key)
    settled(page, f"part={pk}-l-12-20-42-62&like={pk}$")
    page.reload()
    picture, drawn = (page.locator(f"#i{pk} {each}").first for each in ("img", ".picked"))
    picture, drawn = (each.evaluate("each => each.getBoundingClientRect()") for each in (picture, drawn))
    assert (drawn["left"] - picture["left"]) / picture["width"] == pytest.approx(0.12, abs=0.01)
    assert (drawn["bottom"] - picture["top"]) / picture["height"] == pytest.approx(0.62, abs=0.01)
    page.click("#rerank")
    settled(page, f"round={pk}l-12-20-42-62")
    assert shown(page) == ranked(site, page, text="tent")
    expect(page.locator("#tray .part img:visible")).to_have_attribute("src", re.compile("-12-20-42-62$"))
    page.locator("#tray .open").click()
    page.get_by_role("link", name="Use the whole picture").click()
    settled(page, f"&like={pk}#")
    expect(page.locator("#tray .part")).to_have_count(0)


def test_a_pick_opens_from_the_dock_to_be_starred_and_downloaded(site, page, signed_in):
    page.context.add_cookies(signed_in)
    first, second = ranked(site)[-2:]
    page.goto(f"{site.url}/c/s/?round={first}l.{second}k")
    page.locator("#tray img:visible").first.click()
    settled(page, f"round={first}l.{second}k.*#view-{first}$")
    page.keyboard.press("ArrowRight")
    settled(page, f"#view-{second}$")
    page.click("#viewer [data-mark=star]")
    expect(page.locator("#viewer [data-mark=star]")).to_have_attribute("aria-pressed", "true")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    expect(page.locator("#viewer h1")).to_have_text(download.value.suggested_filename)
    page.reload()
    expect(page.locator("#viewer [data-mark=star]")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Escape")
    settled(page, "^[^#]*$")
    page.get_by_role("button", name="Remove the pick").first.click()
    settled(page, f"round={second}k")


def test_closing_the_viewer_shows_its_picture_and_only_what_was_seen_is_passed_over(site, page):
    page.goto(f"{site.url}/c/s/?q=tent")
    before = shown(page)
    page.click(f"#i{before[0]} .open")
    for key in [*["ArrowRight"] * 26, "p", "Escape"]:
        page.keyboard.press(key)
    expect(page.locator(f"#i{before[26]}")).to_be_in_viewport(ratio=1, timeout=10_000)
    page.click("#rerank")
    settled(page, "round=")
    page.click("#undo-round")  # lands on the same long page, from its foot
    settled(page, "like=")
    page.locator("#tray .remove").click()
    page.check(f"#i{before[0]} [name=like]")
    page.click("#rerank")
    settled(page, "round=")
    assert set(rounds_of(page)[0].shown) <= set(before[:20])


def test_any_colour_can_be_chosen(site, page):
    page.goto(f"{site.url}/c/s/")
    page.get_by_label("Choose colours").click()
    page.get_by_label("Paint with your own colour").fill("#123456")
    page.locator(".canvas").click(position={"x": 5, "y": 5})
    expect(page.locator(".canvas rect").first).to_have_attribute("fill", "#123456")
    page.get_by_label("Your own colour, anywhere").fill("#fedcba")
    page.get_by_role("button", name="Search with these colours").click()
    settled(page, "paint=%23fedcba")
    page.locator("#lambda").press("Home")  # which sends the form as the server wrote it
    settled(page, "paint=%23fedcba.*cell=%23123456.*lambda=0")
    assert shown(page) == ranked(site, palette=[{"colour": "#fedcba"}], canvas=["#123456", *[None] * 8])


def test_without_javascript_opening_a_picture_keeps_the_ticks(site, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site.url}/c/s/?q=tent")
        first, second = shown(page)[:2]
        page.check(f"#i{first} [name=like]")
        page.locator(f"#i{second}").get_by_role("button", name="Open").click()
        expect(page).to_have_url(re.compile(f"/images/{second}/"))
        page.get_by_role("link", name="Back to the search").click()
        expect(page.locator(f"#i{first} [name=like]")).to_be_checked()


@pytest.mark.parametrize(("width", "height"), [(375, 667), (667, 375)])
def test_a_phone_has_room_for_results_and_fingers(site, browser, signed_in, width, height):
    phone = {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone, bypass_csp=True) as context:
        context.add_cookies(signed_in)
        page = context.new_page()
        page.goto(f"{site.url}/c/s/?q=tent&like={ranked(site)[-1]}")
        top, bottom = (page.locator(each).bounding_box()["y"] for each in (".grid", ".dock"))
        assert bottom - top > height * (0.55 if width > height else 0.45)
        page.locator(".tile [name=like]").first.tap()
        assert page.evaluate(TOO_SMALL) == []
        page.get_by_label("Choose colours").tap()
        for part in (".brushes", ".brushes [value='']"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        assert page.evaluate(TOO_SMALL) == []
        assert Axe().run(page, ".box, .dock, .tile").response["violations"] == []
        page.get_by_label("Filters").tap()
        assert page.evaluate(TOO_SMALL) == []
        page.keyboard.press("Escape")
        page.locator(".tile .open").first.tap()
        expect(page.locator("#viewer h1")).to_be_visible()
        assert page.evaluate(TOO_SMALL) == []
        assert page.evaluate("document.documentElement.scrollWidth") == width
