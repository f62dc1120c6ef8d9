"""Three people's work in the browser, each from import to export."""

import csv
import io
import json
import re
import shutil
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.programs.search_page import settled, shown

pytestmark = pytest.mark.usefixtures("migrated")


def upload(page, site, files, metadata=None):
    page.goto(site.link)
    page.set_input_files("[webkitdirectory]" if files.is_dir() else "#files", files)
    if metadata:
        page.get_by_text("Name, labels and access").click()
        page.get_by_label("Labels and captions").set_input_files(metadata)
    page.get_by_role("button", name="Add and index").click()
    expect(page.locator(".tile").first).to_be_visible()
    expect(page.locator("#status progress")).to_have_count(0)
    page.reload()


def search(page, text):
    page.fill("#q", text)
    page.press("#q", "Enter")
    expect(page).to_have_title(re.compile(f"^{re.escape(text)} ·"))
    settled(page, "q=")


def mark(page, place, how):
    tile = page.locator(".tile").nth(place)
    tile.hover()
    tile.locator(f"[name={how}]").check()


def rerank(page):
    page.get_by_role("button", name="Re-rank").click()
    settled(page, "round=")


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


@pytest.mark.slow
def test_a_picture_editor_delivers_large_portraits_in_teal_and_orange(lookalike, page, scenes, browser):
    portraits = [
        file
        for file in sorted(scenes.glob("*.jpg"))
        if Image.open(file).height > 1.1 * Image.open(file).width
    ]
    for file in portraits[:4]:
        Image.open(file).resize((2400, 3600)).save(file)
    with lookalike.serve() as site:
        upload(page, site, scenes)
        search(page, "a lone sailboat")
        page.get_by_label("Choose colours").click()
        for paint in ("teal", "orange"):
            page.check(f"[name=paint][value={paint}]")
        page.get_by_role("button", name="Search with these colours").click()
        settled(page, "paint=teal")
        page.get_by_label("Filters", exact=True).click()
        page.get_by_label("Shape").select_option("portrait")
        page.get_by_label("Least height").fill("3500")
        page.get_by_role("button", name="Apply filters").click()
        expect(page.get_by_text("at least 3,500 px high")).to_be_visible()
        expect(page.locator(".tile")).to_have_count(4)
        settled(page, "min_height")

        for place, keys in ((0, []), (2, ["Shift"])):
            page.locator(".tile").nth(place).hover()
            page.locator(".star").nth(place).click(modifiers=keys)
            expect(page.locator(".star[aria-pressed=true]")).to_have_count(place + 1)
        page.get_by_role("link", name="Saved", exact=True).click()
        page.get_by_role("link", name="Shortlist", exact=True).click()
        page.get_by_role("button", name="Share by link").click()
        with browser.new_context() as elsewhere:
            designer = elsewhere.new_page()
            designer.goto(page.locator("#link").inner_text())
            archive = zipfile.ZipFile(
                io.BytesIO(downloaded(designer, designer.get_by_text("Download originals")))
            )
        delivered = rows(archive.read("metadata.csv"))
        assert [row["height"] for row in delivered] == ["3600"] * 3
        assert all(
            archive.read(row["path"]) == (scenes.parent / row["path"]).read_bytes() for row in delivered
        )


@pytest.mark.slow
def test_a_curator_traces_a_motif_over_several_days(lookalike, page, drawn_scenes, tmp_path):
    (tmp_path / "Bestand").mkdir()
    lines = ["Graphische Sammlung;;;", "", "Datei;Inventarnummer;Titel;Künstler"]
    for number, file in enumerate(sorted(drawn_scenes.glob("*.jpg"))):
        Image.open(file).save(tmp_path / "Bestand" / f"{number:04}.tif")
        title = "Leuchtturm am Meer" if number % 5 == 0 else "Blatt ohne Titel"
        lines.append(f"{number:04}.tif;1923.{number}.a;{title};{'Müller' if number % 2 else '=Schäfer'}")
    (tmp_path / "Katalog.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
    with lookalike.serve() as site:
        upload(page, site, tmp_path / "Bestand", tmp_path / "Katalog.csv")
        search(page, "1923.17.a")
        page.locator(".tile .open").first.click()
        expect(page.locator("#viewer h1")).to_have_text("0017.tif")
        expect(page.locator("#viewer")).to_contain_text("Müller")
        page.keyboard.press("Escape")
        search(page, "Leuchtturm")
        mark(page, 0, "content")
        mark(page, 1, "unlike")
        rerank(page)
        left_at = shown(page)
        page.get_by_role("link", name="Save…").click()
        page.get_by_role("button", name="Save the search").click()

    with lookalike.serve() as site:  # another day
        page.goto(site.link)
        page.goto(f"{site.url}/c/Bestand/saved/")
        page.get_by_role("link", name="Leuchtturm").click()
        expect(page.locator("#tray .pick")).to_have_count(2)
        assert shown(page) == left_at
        page.get_by_label("Filters", exact=True).click()
        page.locator("select[name=field]").select_option("Künstler")
        page.get_by_label("Contains").fill("schäfer")
        page.get_by_role("button", name="Apply filters").click()
        settled(page, "field=")
        page.get_by_role("link", name="Save…").click()
        page.get_by_label("How many").fill("3")
        page.get_by_label("And my picks").uncheck()
        exported = rows(downloaded(page, page.get_by_role("button", name="Download CSV")))
        assert [row["Künstler"] for row in exported] == ["'=Schäfer"] * 3
        assert all(re.fullmatch(r"1923\.\d*[02468]\.a", row["Inventarnummer"]) for row in exported)


@pytest.mark.slow
def test_a_researcher_mines_rare_examples_and_compares_methods(lookalike, page, scenes, tmp_path):
    for number in range(7):
        Image.new("RGB", (160, 120), (250, 6 * number, 250)).save(scenes / f"rare-{number}.png")
    shutil.make_archive(tmp_path / "Field", "gztar", scenes)
    with lookalike.serve() as site:
        upload(page, site, tmp_path / "Field.tar.gz")
        page.set_input_files("#picture-file", scenes / "rare-0.png")
        settled(page, "example=")
        for place in range(3):
            expect(page.locator(".tile img").nth(place)).to_have_attribute("alt", re.compile("rare"))
            mark(page, place, "like")
        rerank(page)
        page.get_by_role("link", name="Save…").click()
        page.get_by_label("Name of the concept").fill("anomaly")
        page.get_by_role("button", name="Teach the concept").click()
        page.goto(f"{site.url}/c/Field/")
        expect(page.locator("#status progress")).to_have_count(0)
        page.goto(f"{site.url}/c/Field/saved/")
        labels = json.loads(downloaded(page, page.get_by_role("link", name="JSON")))
        by_people, by_machine = (
            {row["path"] for row in labels if "anomaly" in row[key]} for key in ("labels", "machine_labels")
        )
        assert (len(by_people), by_people | by_machine) == (3, {f"rare-{number}.png" for number in range(7)})

        page.goto(f"{site.url}/c/Field/evaluate/")
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("heading", name="Finding one picture")).to_be_visible()
        figures = rows(downloaded(page, page.get_by_role("link", name="CSV")))
        assert {"QBSE", "TTI", "RIS", "Scrolling"} <= {row["method"] for row in figures}
