import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.usefixtures("migrated")


def test_each_tab_keeps_to_its_shortlist_and_rejects_stay_off_it(lookalike, page, drawn_scenes):
    lookalike.run("add", drawn_scenes, "--name", "s")
    with lookalike.serve() as site:
        tabs = {"Boats": page, "Cats": page.context.new_page()}
        page.goto(site.link)
        for name, tab in tabs.items():
            tab.goto(f"{site.url}/c/s/saved/")
            tab.get_by_label("Name of a new shortlist").fill(name)
            tab.get_by_role("button", name="New shortlist").click()
            tab.goto(f"{site.url}/c/s/")

        page.get_by_role("combobox", name="Describe the picture").fill("a boat")
        page.keyboard.press("Enter")
        expect(page).to_have_url(re.compile("q=a"))
        expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)
        for place, key, starred in ((1, "x", 0), (0, "s", 1), (2, "Shift+S", 2)):
            page.locator(".tile [name=like]").nth(place).press(key)
            expect(page.locator(".star[aria-pressed=true]")).to_have_count(starred)
        page.get_by_role("link", name="Save…").click()
        page.get_by_label("How many").fill("3")
        page.get_by_role("button", name="Add to").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Boats")
        expect(page.locator(".tile")).to_have_count(3)
