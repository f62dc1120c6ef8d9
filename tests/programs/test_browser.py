import base64
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.programs.search_page import ranked, settled, shown


def test_a_newcomer_signs_in_and_tries_the_sample(lookalike, page):
    with lookalike.serve() as site:
        page.goto(site.link)
        page.get_by_role("button", name="Try the sample").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_text("160 pictures", exact=True)).to_be_visible()
        page.get_by_role("button", name="lighthouse").click()
        settled(page, "concept=lighthouse")
        expect(page.locator(".tile img").first).to_have_attribute("alt", re.compile("lighthouse"))


@pytest.mark.usefixtures("migrated")
def test_serving_a_folder_opens_on_its_pictures(lookalike, page, scenes):
    with lookalike.serve(scenes) as site:
        page.goto(site.link)
        expect(page.locator(".tile")).to_have_count(30)


@pytest.mark.usefixtures("migrated")
def test_an_import_that_fails_stops_promising_pictures(lookalike, page):
    with lookalike.serve() as site:
        page.goto(site.link)
        page.set_input_files("#files", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"words"})
        page.get_by_role("button", name="Add and index").click()
        expect(page.get_by_text("Indexing stopped.")).to_be_visible()
        expect(page.get_by_text("Getting ready")).to_be_hidden()


def test_the_whole_loop_without_a_reload(site, page):
    page.goto(f"{site.url}/c/s/")
    page.evaluate("window.sameDocument = true")
    page.keyboard.type("sail")
    expect(page.get_by_role("option", name="sailboat")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    settled(page, r"\?q=sailboat$")

    first, second = shown(page)[:2]
    page.check(f"#i{first} [name=like]")
    page.check(f"#i{second} [name=like]")
    expect(page.locator("#tray .pick")).to_have_count(2)
    page.get_by_role("button", name="Re-rank").click()
    settled(page, f"round={first}l.{second}l[.0-9]*$")
    assert shown(page) == ranked(site, page, text="sailboat")

    ends = []
    for key, weight in (("Home", 0), ("End", 1)):
        page.locator("#lambda").press(key)
        settled(page, f"lambda={weight}$")
        assert shown(page) == ranked(site, page, text="sailboat", **{"lambda": weight})
        ends.append(shown(page))
    assert ends[0] != ends[1]
    expect(page.locator("#lambda")).to_be_focused()

    page.check(f"#i{shown(page)[0]} [name=like]")
    page.get_by_role("button", name="Re-rank").click()
    settled(page, "round=.*round=")
    page.get_by_role("button", name="Undo").click()
    settled(page, f"sailboat&round={first}l.{second}l[.0-9]*&lambda=1&undone=[0-9]+&like=[0-9]+$")
    page.locator("#tray .fresh .remove").click()
    page.locator("#tray .remove").first.click()
    settled(page, f"round={second}l")
    assert shown(page) == ranked(site, page, text="sailboat", **{"lambda": 1})
    page.go_back()
    expect(page.locator("#tray .pick")).to_have_count(2)
    assert page.evaluate("window.sameDocument")


def test_more_ticks_and_the_place_survive_opening_a_picture(site, page):
    page.goto(f"{site.url}/c/s/?q=tent")
    page.get_by_text("View", exact=True).click()
    page.select_option("#page-size", "15")
    settled(page, "n=15")
    for count in (30, 40):
        page.get_by_role("link", name="Show more").click()
        expect(page.locator(".tile")).to_have_count(count)
        settled(page, "pages=")
    before = shown(page)
    page.check(f"#i{before[-1]} [name=like]")
    place = page.evaluate("scrollY")
    page.locator(f"#i{before[-1]} .open").click()
    expect(page.locator("#viewer h1")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="Not this").last.click()
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    assert page.evaluate("scrollY") == place
    page.reload()
    expect(page.locator(f"#i{before[-2]} [name=unlike]")).to_be_checked()
    expect(page.locator(f"#i{before[-1]} [name=like]")).to_be_checked()
    expect(page.locator(f"#i{before[-1]}")).to_be_in_viewport()
    assert (shown(page), place > 0) == (before, True)


def test_choosing_several_concepts(site, page):
    page.goto(f"{site.url}/c/s/")
    page.get_by_label("Choose concepts").click()
    for name in ("car", "tree"):
        page.check(f"[name=concept][value={name}]")
    page.get_by_role("button", name="Search for these").click()
    settled(page, "concept=car&concept=tree")
    assert shown(page) == ranked(site, concepts=["car", "tree"])


@pytest.mark.parametrize(
    "event",
    ["new DragEvent('drop', {dataTransfer})", "new ClipboardEvent('paste', {clipboardData: dataTransfer})"],
)
def test_dropping_or_pasting_an_example(site, page, drawn_scenes, event):
    image = base64.b64encode((drawn_scenes / "scene-011.jpg").read_bytes()).decode()
    page.goto(f"{site.url}/c/s/")
    page.evaluate(
        """image => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([Uint8Array.from(atob(image), c => c.charCodeAt(0))], "a.jpg"));
            document.dispatchEvent(EVENT);
        }""".replace("EVENT", event),
        image,
    )
    settled(page, "example=")
    assert shown(page) == ranked(site, image=image)


def test_the_loop_works_on_a_phone_without_javascript(site, browser):
    with browser.new_context(java_script_enabled=False, viewport={"width": 375, "height": 700}) as context:
        page = context.new_page()
        page.goto(f"{site.url}/c/s/")
        page.fill("#q", "house")
        page.press("#q", "Enter")
        expect(page).to_have_url(re.compile("q=house$"))
        pick = shown(page)[0]
        page.check(f"#i{pick} [name=like]")
        page.locator("#lambda").press("Home")
        page.get_by_role("button", name="Re-rank").click()
        expect(page).to_have_url(re.compile("lambda=0$"))
        assert shown(page) == ranked(site, page, text="house", **{"lambda": 0})
        assert page.evaluate("document.documentElement.scrollWidth") == 375

        page.get_by_label("Choose colours").click()
        expect(page.locator(".brushes")).to_be_hidden()  # they paint by script
        page.get_by_label("Top left").select_option("blue")
        page.get_by_role("button", name="Search with these colours").click()
        expect(page).to_have_url(re.compile("cell=blue"))


def test_a_whole_search_by_keyboard_alone(site, page):
    page.goto(site.lookalike.run("link", "--site", site.url).strip())
    page.goto(f"{site.url}/c/s/")
    page.keyboard.type("a red boat")
    page.keyboard.press("Enter")
    settled(page, "boat$")
    first, second, third, fourth = shown(page)[:4]
    for key in ("ArrowDown", "Space", "ArrowRight", "c", "Tab", "k", "ArrowRight", "l", "x", "Enter"):
        page.keyboard.press(key)
    settled(page, f"round={first}l.{second}c.{third}k.{fourth}n")
    page.keyboard.press("]")
    settled(page, "lambda=0.6$")
    page.keyboard.press("w")
    settled(page, "why=1")
    expect(page.locator(".why").first).to_contain_text(re.compile("Words.*Content.*Colour", re.S))
    assert shown(page) == ranked(site, page, text="a red boat", **{"lambda": 0.6})

    page.keyboard.press("o")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("s")
    expect(page.locator("#viewer [data-mark=star]")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Escape")
    expect(page.locator(".tile [name=like]").nth(1)).to_be_focused()
    page.keyboard.press("u")
    settled(page, "^(?!.*round=).*undone=")


def test_lightrooms_keys_and_the_list_of_keys(site, page):
    page.goto(f"{site.url}/c/s/?q=tent")
    page.keyboard.press("?")
    expect(page.get_by_text("Move among the results")).to_be_visible()
    for key in ("Escape", "/", "ArrowDown", "p", "e"):
        page.keyboard.press(key)
    expect(page.locator("#viewer [data-mark=like]")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("e")
    expect(page.locator("#viewer")).to_be_hidden()
    settled(page, f"tent&like={shown(page)[0]}$")


def test_a_new_token_can_be_copied(site, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(site.lookalike.run("link", "--site", site.url).strip())
    page.goto(f"{site.url}/account/")
    page.get_by_label("What is it for?").fill("notebook")
    page.get_by_role("button", name="Make a token").click()
    page.wait_for_load_state()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text("#token")


def drag(page, area, start, end):
    box = page.locator(area).bounding_box()
    points = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
    page.mouse.move(*points[0])
    page.mouse.down()
    page.mouse.move(*points[1], steps=6)
    page.mouse.up()


def test_painting_the_canvas_and_drawing_a_box(site, page):
    page.goto(f"{site.url}/c/s/")
    page.get_by_label("Choose colours").click()
    drag(page, ".canvas", (0.1, 0.1), (0.9, 0.1))
    page.get_by_role("button", name="Search with these colours").click()
    settled(page, "cell=blue")
    canvas = ["blue"] * 3 + [None] * 6
    assert shown(page) == ranked(site, canvas=canvas)

    pk = shown(page)[0]
    page.locator(".tile .open").first.click()
    page.get_by_role("link", name="Search for a part").click()
    drag(page, ".surface", (0.795, 0.695), (0.205, 0.105))
    page.get_by_role("button", name="Search for this part").click()
    settled(page, f"example={pk}-l-20-10-80-70")
    assert shown(page) == ranked(site, canvas=canvas, examples=[{"id": pk, "box": [0.2, 0.1, 0.8, 0.7]}])


def test_a_refused_example_leaves_the_search_as_it_was(site, page):
    page.goto(f"{site.url}/c/s/?q=tent")
    page.check(f"#i{shown(page)[0]} [name=like]")
    page.set_input_files("#picture-file", {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"words"})
    expect(page.get_by_text("Not a picture")).to_be_visible()
    settled(page, r"/c/s/\?q=tent&like=\d+$")


def test_touch_reaches_every_mark(site, browser):
    with browser.new_context(
        has_touch=True, is_mobile=True, viewport={"width": 375, "height": 700}
    ) as context:
        page = context.new_page()
        page.goto(f"{site.url}/c/s/?q=tent")
        page.locator(".tile [name=like]").first.tap()
        page.locator(".tile [name=colour]").first.tap()
        expect(page.locator("#rerank")).to_be_in_viewport(ratio=1)
        assert page.evaluate("innerWidth") == 375
        expect(page).to_have_url(re.compile(r"tent&colour=\d+$"))

        page.locator(".tile .open").first.tap()
        picture = page.locator("#viewer figure")
        for event, x in (("touchstart", 300), ("touchend", 100)):
            finger = [{"identifier": 0, "clientX": x, "clientY": 200}]
            picture.dispatch_event(event, {"touches": finger, "changedTouches": finger})
        expect(page).to_have_url(re.compile(f"#view-{shown(page)[1]}$"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(site, browser, scheme):
    link = site.lookalike.run("link", "--site", site.url).strip()
    with browser.new_context(color_scheme=scheme, bypass_csp=True) as context:
        page = context.new_page()
        page.goto(link)
        pk = ranked(site)[0]
        own = [f"?q=tent&round={pk}k&why=1&tone=colour", f"images/{pk}/", "browse/", "saved/", "keep?q=tent"]
        own += ["duplicates/", "manage/", "add/", "files/", "metadata/", "concepts/", "evaluate/"]
        own += ["delete", f"remove?image={pk}"]
        common = ["/", "/search/?q=tent", "/upload/", "/jobs/", "/users/", "/account/"]
        for address in [*common, *(f"/c/s/{each}" for each in own)]:
            assert page.goto(site.url + address).ok
            serious = [
                each
                for each in Axe().run(page).response["violations"]
                if each["impact"] in ("serious", "critical")
            ]
            assert not [(address, each["id"], each["nodes"][0]["html"]) for each in serious]
