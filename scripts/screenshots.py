"""Take the manual's pictures again: `python -m scripts.screenshots`. Needs Chromium and the `test` extra.

They show the real site and model, on the built-in sample, whose drawn scenes are ours to publish.
"""

import io
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.installation import Installation
from lookalike.sample import write_sample

PICTURES = Path(__file__).parents[1] / "docs/pictures"
WIDTH, QUALITY = 1280, 80


def add_collections(lookalike: Installation, scratch: Path) -> None:
    """They go in as archives, so that no page shows a path of this machine."""
    write_sample(sample := scratch / "Sample")
    write_sample(inbox := scratch / "Inbox", per_label=1, seed=1).unlink()
    (inbox / "web").mkdir()
    for file in sorted(inbox.glob("*.jpg"))[:2]:
        with Image.open(file) as picture:
            picture.reduce(2).save(inbox / "web" / file.name, quality=80)
        file.with_suffix(".txt").write_text("Drawn for the spring catalogue")
    (inbox / "cut-short.jpg").write_bytes((sample / "scene-001.jpg").read_bytes()[:9000])
    (inbox / "empty.png").touch()
    for folder in (sample, inbox):
        lookalike.run("add", shutil.make_archive(str(folder), "zip", folder), "--name", folder.name)


def shoot(page: Page, name: str, height: int) -> None:
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)  # for thumbnails and transitions
    Image.open(io.BytesIO(page.screenshot())).save(PICTURES / f"{name}.webp", quality=QUALITY, method=6)


def tour(page: Page) -> None:
    page.goto("/")
    shoot(page, "home", 570)

    page.goto("/c/Sample/?q=a sailboat at sunset")
    for number in (0, 2):
        page.locator(".tile [name=like]").nth(number).check()
    shoot(page, "search", 800)

    page.goto("/c/Sample/?q=blue on top, green below")
    page.get_by_label("Choose colours").click()
    for cell, colour in enumerate(["blue"] * 3 + [""] * 3 + ["green"] * 3):
        page.locator("[name=cell]").nth(cell).select_option(colour, force=True)
    shoot(page, "colours", 640)

    page.goto("/c/Sample/?q=a lighthouse")
    page.get_by_text("Save…").click()
    page.get_by_label("How many").fill("9")
    page.get_by_role("button", name="Add to my shortlist").click()
    page.goto("/c/Sample/saved/")
    page.locator(".cards a").click()
    expect(page.locator(".tile")).to_have_count(9)
    shoot(page, "shortlist", 634)

    page.goto("/c/Sample/metadata/")
    page.get_by_role("link", name="Preview").click()
    shoot(page, "metadata", 700)

    page.goto("/c/Inbox/files/?outcome=failed")
    shoot(page, "files", 470)

    page.goto("/c/Inbox/duplicates/")
    shoot(page, "duplicates", 620)


def main() -> None:
    with TemporaryDirectory() as scratch:
        lookalike = Installation(Path(scratch) / "data")
        add_collections(lookalike, Path(scratch))
        with lookalike.serve() as site, sync_playwright() as playwright:
            chromium = shutil.which(os.environ.get("LOOKALIKE_CHROMIUM", "chromium"))
            page = playwright.chromium.launch(executable_path=chromium).new_page(base_url=site.url)
            page.goto(site.link)
            tour(page)


if __name__ == "__main__":
    main()
