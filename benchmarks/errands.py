"""What people do besides searching: the API, exports, commands, edits and deleting. `serving` runs these.

The synthetic images have no files or descriptor rows, so a zip, a backup and a deletion are spared those.
"""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import synthetic
from benchmarks.installation import Installation
from benchmarks.visitor import API, SEARCH, Figures, Visitor

EXPORTED = 1000
WATCHED_SECONDS = 20  # of the minutes in which a worker clears away a million images
COMMANDS = {
    "--help": ["--help"],
    "list": ["list"],
    "search, a concept": ["search", synthetic.NAME, "horse"],
    "search, a text": ["search", synthetic.NAME, "a red boat at dusk"],
    "duplicates": ["duplicates", synthetic.NAME],
}


def api(visitor: Visitor, images: int) -> Figures:
    calls = {
        "collections": ("/api/v1/collections",),
        "search": (f"{API}/search", {"text": "horse"}),
        "search, last page": (f"{API}/search", {"text": "horse", "offset": images - 30}),
        "images": (f"{API}/images",),
        "images, last page": (f"{API}/images?offset={images - 100}",),
        "one image": (f"{API}/images/512",),
        "job": (f"{API}/job",),
        "duplicates": (f"{API}/duplicates",),
    }
    figures: Figures = {}
    for name, call in calls.items():
        figures |= visitor.revisit(f"API {name}", *call)
    return figures


def exports(visitor: Visitor) -> Figures:
    """EXPORTED results, as a table and through a shortlist, and then the whole collection."""
    made = visitor.send("POST", f"{API}/shortlists", {"name": "Benchmark"})[1]
    shortlist, keep = f"shortlists/{json.loads(made)['id']}", f"{SEARCH}keep?q=horse"
    figures = {
        "export results": visitor.send("POST", keep, {"as": "csv", "count": EXPORTED})[0],
        "shortlist results": visitor.send("POST", keep, {"as": "shortlist", "count": EXPORTED})[0],
        "export shortlist": visitor.get(f"{SEARCH}{shortlist}/?download=zip")[0],
        "export everything": visitor.get(f"{SEARCH}labels.csv")[0],
    }
    visitor.send("DELETE", f"{API}/{shortlist}")
    return figures


def commands(lookalike: Installation) -> Figures:
    figures = {}
    with TemporaryDirectory() as folder:
        for name, arguments in (COMMANDS | {"backup": ["backup", Path(folder, "backup.tar")]}).items():
            began = time.perf_counter()
            lookalike.run(*arguments)
            figures[f"lookalike {name}"] = 1000 * (time.perf_counter() - began)
    return figures


def destruction(visitor: Visitor, data: Path, images: int) -> Figures:
    """Edits, and then deleting the collection while someone keeps asking for the home page."""
    renaming = {"form": "rename", "old": synthetic.LABELS[0], "new": "ship"}
    figures = {
        "edit an image": visitor.send("PATCH", f"{API}/images/511", {"caption": "A harbour"})[0],
        "remove an image": visitor.send("DELETE", f"{API}/images/512")[0],
        "rename a label": visitor.send("POST", f"{SEARCH}concepts/", renaming)[0],
    }
    began = time.perf_counter()
    figures["delete"], meanwhile = visitor.send("DELETE", API)[0], [visitor.get("/")[0]]
    while any(data.glob("derived/indexes/*")) and time.perf_counter() < began + WATCHED_SECONDS:
        time.sleep(0.2)
        meanwhile.append(visitor.get("/")[0])
    with closing(sqlite3.connect(data / "lookalike.sqlite3", timeout=60)) as database:
        (left,) = database.execute("SELECT count(*) FROM library_image").fetchone()
    figures["delete, images cleared a second"] = (images - left) / (time.perf_counter() - began)
    return figures | {"home meanwhile, p95": np.percentile(meanwhile, 95)}
