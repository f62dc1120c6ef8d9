"""Whatever the docs point at exists, and so does whatever points at them."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = (
    "apps",
    "benchmarks",
    "lookalike",
    "retrieval_site",
    "scripts",
    "static",
    "templates",
    "tests",
    ".ci",
)
SOURCES = [
    file
    for files in (ROOT.glob("*"), *((ROOT / folder).rglob("*") for folder in FOLDERS))
    for file in files
    if file.suffix in (".py", ".js", ".html", ".yml", ".toml")
]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_relative_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []


@each_page
def test_named_source_paths_exist(page):
    """A file may be named by the end of its path."""
    text = page.read_text("utf-8")
    files = re.findall(r"\w[\w/]*\.(?:py|js|html)\b", text)
    files += [name.replace(".", "/") + ".py" for name in re.findall(r"python -m ([\w.]*\w)", text)]
    missing = [name for name in files if not any(file.as_posix().endswith(f"/{name}") for file in SOURCES)]
    paths = re.findall(rf"`((?:{'|'.join(FOLDERS)})/[\w./]*)`", text)
    assert missing + [path for path in paths if not (ROOT / path).exists()] == []


def test_pages_that_the_code_names_exist():
    named = {name for file in SOURCES for name in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert {name for name in named if not (ROOT / name).exists()} == set()
