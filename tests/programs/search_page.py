"""Reading the search page in a browser."""

import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from apps.search.page.rounds import parse_round, picks_in


def shown(page):
    return page.locator(".tile [name=like]").evaluate_all("boxes => boxes.map(box => Number(box.value))")


def docked(page):
    sources = page.locator("#tray img:visible").evaluate_all("images => images.map(image => image.src)")
    return sorted(int(re.search(r"/images/(\d+)/", source)[1]) for source in sources)


def settled(page, address="."):
    expect(page).to_have_url(re.compile(address))
    expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)


def rounds_of(page):
    return [parse_round(text) for text in parse_qs(urlsplit(page.url).query).get("round", [])]


def ranked(site, page=None, then=None, **body):
    """What the API answers to the rounds in the page's address, `then` some more marks, and `body`."""
    rounds = [
        {
            "shown": turn.shown,
            "marks": {pk: {"mark": mark, "box": box} for pk, (mark, box) in picks_in(turn).items()},
        }
        for turn in (rounds_of(page) if page else [])
    ]
    rounds += [{"marks": then}] if then else []
    return [result["id"] for result in site.search("s", {"rounds": rounds, **body})["results"]]
