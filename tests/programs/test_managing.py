"""The managing pages in a browser, where a person's work is in the page itself."""

import re

import pytest
from playwright.sync_api import expect

from tests.servers import wait_until

pytestmark = pytest.mark.usefixtures("migrated")


def test_two_cards_with_the_same_names_are_both_sent(lookalike, page, drawn_scenes, tmp_path):
    scenes = iter(sorted(drawn_scenes.glob("*.jpg")))
    for card in ("cardA", "cardB"):
        (tmp_path / card / "DCIM").mkdir(parents=True)
        for name in ("1.jpg", "2.jpg"):
            (tmp_path / card / "DCIM" / name).write_bytes(next(scenes).read_bytes())
    with lookalike.serve() as site:
        page.goto(site.link)
        for card, count in (("cardA", 2), ("cardB", 4), ("cardA", 4)):
            page.set_input_files("[webkitdirectory]", tmp_path / card / "DCIM")
            expect(page.get_by_text(f"{count} files,")).to_be_visible(timeout=10_000)
        page.get_by_role("button", name="Add and index").click()
        expect(page.get_by_text("4 pictures", exact=True)).to_be_visible()


def test_the_end_of_indexing_disturbs_no_upload_tick_or_mapping(lookalike, page, drawn_scenes):
    first, second = sorted(drawn_scenes.glob("*.jpg"))[:2]
    chunks, polls = [], []
    with lookalike.serve() as site:
        page.goto(site.link)
        page.set_input_files("#files", first)
        page.get_by_role("button", name="Add and index").click()
        expect(page.locator(".tile")).to_have_count(1)
        home = page.url

        def while_indexing(tab, address):
            """Opens a page during a run, whose end it does not hear of yet."""
            tab.route(re.compile("/status"), lambda route: polls.append(route))
            headers = {
                "X-CSRFToken": next(c["value"] for c in tab.context.cookies() if c["name"] == "csrftoken")
            }

            def is_busy():
                tab.request.post(f"{home}rescan", headers=headers)
                tab.goto(address)
                return tab.locator("#status[data-busy]").count()

            wait_until(is_busy)
            return tab

        page.goto(f"{home}metadata/")
        sheet = f"path,Notiz\n{first.name},Rex".encode()
        page.set_input_files("[name=metadata]", {"name": "m.csv", "mimeType": "text/csv", "buffer": sheet})
        page.get_by_role("button", name="Upload and preview").click()
        expect(page.get_by_label("Read Notiz as")).to_be_visible()
        mapping = while_indexing(page, page.url)
        mapping.get_by_label("Read Notiz as").evaluate("select => select.value = 'keywords'")
        ticks = while_indexing(page.context.new_page(), f"{home}manage/")
        ticks.get_by_label("Public").check()
        sender = while_indexing(page.context.new_page(), f"{home}add/")
        sender.route(re.compile(r"/uploads/\d+/"), lambda route: chunks.append(route))
        sender.set_input_files("#files", second)
        sender.get_by_role("button", name="Add and index").click()

        for tab in (mapping, ticks, sender):
            # As if the run had brought new pictures, which is what makes a page offer to refresh.
            tab.route(re.compile("/status"), lambda route: route.continue_(url=f"{home}status?seen=older"))
        for route in polls:
            route.continue_(url=f"{home}status?seen=older")
        for tab in (mapping, ticks, sender):
            expect(tab.get_by_text("Indexing has finished.")).to_be_visible(timeout=20_000)
            expect(tab.locator(".htmx-request, .htmx-settling")).to_have_count(0)
        expect(mapping.get_by_label("Read Notiz as")).to_have_value("keywords")
        expect(ticks.get_by_label("Public")).to_be_checked()
        chunks[0].continue_()
        expect(sender.get_by_text("2 pictures", exact=True)).to_be_visible()
