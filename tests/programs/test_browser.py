import base64
import re

import pytest
from playwright.sync_api import expect

from benchmarks.installation import Installation


def shown(page):
    return page.locator("[name=pick]").evaluate_all("boxes => boxes.map(box => Number(box.value))")


def settled(page, address):
    expect(page).to_have_url(re.compile(address))
    expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)


@pytest.fixture(scope="module")
def site(tmp_path_factory, drawn_scenes, tiny_model, model_cache):
    environment = {"LOOKALIKE_MODEL": str(tiny_model), "LOOKALIKE_CACHE": str(model_cache)}
    lookalike = Installation(tmp_path_factory.mktemp("data"), environment)
    lookalike.run("add", drawn_scenes, "--name", "s", "--metadata", drawn_scenes / "metadata.csv", "--public")
    with lookalike.serve() as site:
        yield site


def ranked(site, picks, **body):
    answer = site.search("s", {"rounds": [{"marks": dict.fromkeys(picks, "like")}], **body})
    return [result["id"] for result in answer["results"]]


def test_a_newcomer_signs_in_and_tries_the_sample(lookalike, page):
    with lookalike.serve() as site:
        page.goto(site.link)
        page.get_by_role("button", name="Try the sample").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_text("160 pictures", exact=True)).to_be_visible()
        page.get_by_role("link", name="lighthouse").click()
        settled(page, "concept=lighthouse")
        expect(page.locator(".tile img").first).to_have_attribute("alt", re.compile("lighthouse"))


def test_serving_a_folder_opens_on_its_pictures(lookalike, page, scenes):
    with lookalike.serve(scenes) as site:
        page.goto(site.link)
        expect(page.locator(".tile")).to_have_count(30)


def test_the_whole_loop_without_a_reload(site, page):
    page.goto(f"{site.url}/c/s/")
    page.evaluate("window.sameDocument = true")
    page.keyboard.type("sail")
    expect(page.get_by_role("option", name="sailboat")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    settled(page, r"\?q=sailboat$")

    first, second = shown(page)[:2]
    page.check(f"#i{first} input")
    page.check(f"#i{second} input")
    expect(page.locator("#tray .pick")).to_have_count(2)
    page.get_by_role("button", name="Re-rank").click()
    settled(page, f"round={first}.{second}$")
    assert shown(page) == ranked(site, [first, second], text="sailboat")

    ends = []
    for key, weight in (("Home", 0), ("End", 1)):
        page.locator("#lambda").press(key)
        settled(page, f"lambda={weight}$")
        assert shown(page) == ranked(site, [first, second], text="sailboat", **{"lambda": weight})
        ends.append(shown(page))
    assert ends[0] != ends[1]
    expect(page.locator("#lambda")).to_be_focused()

    page.check(f"#i{shown(page)[0]} input")
    page.get_by_role("button", name="Re-rank").click()
    expect(page.get_by_text("Round 3")).to_be_visible()
    settled(page, "round=.*round=")
    page.get_by_role("link", name="Undo").click()
    settled(page, f"sailboat&round={first}.{second}&lambda=1$")
    page.locator("#tray .pick").first.click()
    settled(page, f"round={second}&")
    assert shown(page) == ranked(site, [second], text="sailboat", **{"lambda": 1})
    page.go_back()
    expect(page.locator("#tray .pick")).to_have_count(2)
    assert page.evaluate("window.sameDocument")


def test_more_ticks_and_the_place_survive_opening_a_picture(site, page):
    page.goto(f"{site.url}/c/s/?q=tent")
    page.select_option("#page-size", "15")
    settled(page, "n=15")
    for count in (30, 40):
        page.get_by_role("link", name="Show more").click()
        expect(page.locator(".tile")).to_have_count(count)
        settled(page, "pages=")
    before = shown(page)
    page.check(f"#i{before[-1]} input")
    place = page.evaluate("scrollY")
    page.locator(f"#i{before[-1]} .open").click()
    expect(page.get_by_role("heading", name="Nearest by content")).to_be_visible()
    page.go_back()
    expect(page.locator(f"#i{before[-1]} input")).to_be_checked()
    expect(page.locator(f"#i{before[-1]}")).to_be_in_viewport()
    assert (shown(page), place > 0) == (before, True)


def test_choosing_several_concepts(site, page):
    page.goto(f"{site.url}/c/s/")
    page.get_by_label("Choose concepts").click()
    for name in ("car", "tree"):
        page.check(f"[name=concept][value={name}]")
    page.get_by_role("button", name="Search for these").click()
    settled(page, "concept=car&concept=tree")
    assert shown(page) == ranked(site, [], concepts=["car", "tree"])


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
    assert shown(page) == ranked(site, [], image=image)


def test_the_loop_works_on_a_phone_without_javascript(site, browser):
    with browser.new_context(java_script_enabled=False, viewport={"width": 375, "height": 700}) as context:
        page = context.new_page()
        page.goto(f"{site.url}/c/s/")
        page.fill("#q", "house")
        page.press("#q", "Enter")
        expect(page).to_have_url(re.compile("q=house$"))
        pick = shown(page)[0]
        page.check(f"#i{pick} input")
        page.locator("#lambda").press("Home")
        page.get_by_role("button", name="Re-rank").click()
        expect(page).to_have_url(re.compile("lambda=0$"))
        assert shown(page) == ranked(site, [pick], text="house", **{"lambda": 0})
        assert page.evaluate("document.documentElement.scrollWidth") == 375
