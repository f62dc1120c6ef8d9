"""What only a real pipe or a browser shows of the way back to the editor."""

import subprocess

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


@pytest.mark.usefixtures("migrated")
def test_a_new_folder_is_searched_and_a_closed_pipe_is_no_error(lookalike, drawn_scenes, tmp_path):
    (picture := tmp_path / "new" / "a.jpg").parent.mkdir()
    picture.write_bytes((drawn_scenes / "scene-001.jpg").read_bytes())
    assert lookalike.run("search", picture.parent, "a boat") == f"{picture}\n"
    with lookalike.start("list", stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_paths_are_copied_on_plain_http_and_a_shortlist_is_arranged(site, page, drawn_scenes):
    def copied(button):
        page.get_by_role("button", name=button).or_(page.get_by_role("link", name=button)).click()
        expect(page.locator(".toast.done")).to_contain_text("Copied")
        page.evaluate("document.querySelector('.toast.done').remove()")
        page.locator("[name=q], [name=name]").first.fill("")
        page.keyboard.press("ControlOrMeta+V")
        return page.locator("[name=q], [name=name]").first.input_value().split()

    def saved_order():
        expect(page.locator("#arranged[aria-busy=false]")).to_be_attached()
        shown = page.locator("#arranged img").evaluate_all("images => images.map((each) => each.alt)")
        stored = page.request.get(page.url).text()
        assert sorted(shown, key=lambda alt: stored.index(f'alt="{alt}"')) == shown
        return page.locator("#arranged li").evaluate_all("cards => cards.map((card) => card.dataset.id)")

    page.add_init_script("delete Navigator.prototype.clipboard")  # as on any address but this machine's
    page.goto(site.lookalike.run("link", "--site", site.url).strip())
    page.goto(f"{site.url}/c/s/saved/")
    page.get_by_label("Name of a new shortlist").fill("Arranged")
    page.get_by_role("button", name="New shortlist").click()
    page.goto(f"{site.url}/c/s/?q=scene-007.jpg")
    page.locator(".tile [name=like]").first.check()
    assert copied("Copy the paths of the picks") == [str(drawn_scenes / "scene-007.jpg")]
    assert len(copied("Copy these results")) == page.locator(".tile").count()

    page.goto(f"{site.url}/c/s/keep?q=boat")
    page.get_by_label("How many").fill("4")
    page.get_by_role("button", name="Add to").click()
    shortlist = page.url
    page.get_by_role("link", name="Arrange").click()
    page.wait_for_load_state()
    a, b, c, d = page.locator("#arranged li").evaluate_all("cards => cards.map((card) => card.dataset.id)")
    page.locator(f"#i{a} img").drag_to(page.locator(f"#i{c}"))
    assert saved_order() == [b, c, a, d]
    page.locator(f"#i{d} .handle").press("Home")
    page.keyboard.press("ArrowRight")
    assert saved_order() == [b, d, c, a]
    expect(page.locator(f"#i{d} .handle")).to_be_focused()
    page.locator(f"#i{b} [name=position]").fill("4")
    page.keyboard.press("Enter")
    assert saved_order() == [d, c, a, b]
    assert Axe().run(page).response["violations"] == []
    page.goto(shortlist)
    page.get_by_text("Delete this shortlist").click()
    page.get_by_role("button", name="Move it to the trash").click()
