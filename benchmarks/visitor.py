"""An admin at a site that serves the synthetic collection, with a stopwatch."""

import json
import re
import time
import urllib.request
from typing import Any
from urllib.parse import urlencode

import numpy as np

from benchmarks import synthetic
from benchmarks.installation import Site

SEARCH = f"/c/{synthetic.NAME}/"
API = f"/api/v1/collections/{synthetic.NAME}"
ROUNDS = 5
THINKING = (0.5, 1.5)  # seconds between one searcher's pages
NEW_TOKEN = "from apps.accounts.credentials import *; print(issue_token(first_admin(), 'benchmark'))"

Figures = dict[str, Any]


class Visitor:
    def __init__(self, site: Site) -> None:
        self.url, self.cookies = site.url, urllib.request.HTTPCookieProcessor()
        self.token = site.lookalike.run("shell", "--no-imports", "-c", NEW_TOKEN).strip()
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), self.cookies)
        self.opener.open(site.link).close()

    def get(self, address: str) -> tuple[float, str]:
        """The milliseconds that a page takes, and its text."""
        return self.send("GET", address)

    def send(self, method: str, address: str, body: dict[str, Any] | None = None) -> tuple[float, str]:
        """`body` goes to the API as JSON, and elsewhere as a form."""
        if address.startswith("/api/"):
            encode, headers = json.dumps, {"Authorization": f"Bearer {self.token}"}
            headers["Content-Type"] = "application/json"
        else:
            cookies = {cookie.name: cookie.value for cookie in self.cookies.cookiejar}
            encode, headers = urlencode, {"X-CSRFToken": cookies.get("csrftoken") or ""}
        data = None if body is None else encode(body).encode()
        request = urllib.request.Request(self.url + address, data, headers, method=method)
        began = time.perf_counter()
        with self.opener.open(request, timeout=120) as response:
            page = response.read()
        return 1000 * (time.perf_counter() - began), page.decode(errors="replace")

    def revisit(self, name: str, address: str, body: dict[str, Any] | None = None) -> Figures:
        """The time of a first request, and the median of three more."""
        first, *later = (self.send("POST" if body else "GET", address, body)[0] for _ in range(4))
        return {f"{name}, first": first, name: np.median(later)}

    def search(self, text: str, random: np.random.Generator, *, thinking: bool = False) -> list[float]:
        """The times of ROUNDS pages: the words, and then two more picks on each."""
        asked, times = [("q", text)], []
        for _ in range(ROUNDS):
            time.sleep(random.uniform(*THINKING) if thinking else 0)
            taken, page = self.get(f"{SEARCH}?{urlencode(asked)}")
            times.append(taken)
            shown = list(dict.fromkeys(re.findall(r'name="like" value="(\d+)"', page)))
            liked = random.choice(shown, 2, replace=False)
            asked.append(("round", ".".join(f"{image}{'l' * (image in liked)}" for image in shown)))
        return times
