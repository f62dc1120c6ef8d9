"""Whole requests to a real server on loopback, and commands, over synthetic collections of several sizes.

    python -m benchmarks.serving [--images N ...] [--load] [--json] [--cache FOLDER [--destroy]]

Times are median milliseconds as an admin. A page's first visit is given apart from its later ones.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks import errands, synthetic
from benchmarks.installation import Installation, Site
from benchmarks.visitor import SEARCH, Figures, Visitor
from lookalike.sample import write_sample

SUBJECTS = ("a dog", "two cyclists", "a yellow flower", "an old train", "a small boat", "a sleeping cat")
PLACES = ("at night", "by the sea", "in a garden", "on a street", "in the snow", "indoors", "from above")
SCENES = [f"{subject} {place}" for place in PLACES for subject in SUBJECTS]
PAGES = {
    "home": "/",
    "collection": SEARCH,
    "concept": f"{SEARCH}?q=horse",
    "a thing among regions": f"{SEARCH}?q=red+helmet",
    "exact words": f"{SEARCH}?q=IMG_512.jpg",
    "a common word": f"{SEARCH}?q=archive",
    "palette": f"{SEARCH}?paint=red&paint=blue",
    "orientation filter": f"{SEARCH}?q=horse&orientation=portrait",
    "folder filter": f"{SEARCH}?q=horse&folder=2000/roll+0",
    "date filter": f"{SEARCH}?q=horse&date_from=2020-01-01",
    "year filter": f"{SEARCH}?q=horse&year=2001",
    "place filter": f"{SEARCH}?q=horse&place=Portugal",
    "camera filter": f"{SEARCH}?q=horse&camera=X1",
    "person filter": f"{SEARCH}?q=horse&person=Person+7",
    "rating filter": f"{SEARCH}?q=horse&min_rating=4",
    "oldest first": f"{SEARCH}?sort=oldest",
    "a jump on the timeline": f"{SEARCH}?at=2012-06-01",
    "matches by date": f"{SEARCH}?q=horse&sort=newest",
    "a sentence": f"{SEARCH}?q=4+star+horse+from+Portugal+before+2018",
    "a sentence of filters": f"{SEARCH}?q=X1,+summer+2012",
    "a sentence with two readings": f"{SEARCH}?q=turkey",
    "a negation": f"{SEARCH}?q=horse+with+no+rider",
    "browse people": f"{SEARCH}browse/?by=people",
    "field filter": f"{SEARCH}?q=horse&field=creator&value=vogel",
    "colour filter": f"{SEARCH}?q=horse&main_colour=green",
    "page 30": f"{SEARCH}?q=horse&pages=30",
    "image": f"{SEARCH}images/512/",
    "browse": f"{SEARCH}browse/",
    "browse a folder": f"{SEARCH}browse/?folder=2000",
    "duplicates": f"{SEARCH}duplicates/",
    "files": f"{SEARCH}files/",
    "files, duplicates": f"{SEARCH}files/?outcome=duplicate",
    "files, last page": f"{SEARCH}files/?page=999999",
}
SEARCHES = 12
SEARCHERS, LOAD_SECONDS = 20, 20


def alone(visitor: Visitor) -> Figures:
    random = np.random.default_rng(0)
    times = np.array([visitor.search(text, random) for text in SCENES[:SEARCHES]])
    figures = {"first text": times[0, 0], "later text": np.median(times[1:, 0])}
    figures["re-rank"] = np.median(times[:, 1:])
    for name, address in PAGES.items():
        figures |= visitor.revisit(name, address)
    return figures


def crowd(visitor: Visitor, name: str) -> Figures:
    """SEARCHERS people at once for LOAD_SECONDS. Each search has words that the site has not seen."""
    end = time.monotonic() + LOAD_SECONDS

    def person(number: int) -> tuple[list[float], int]:
        random, times, errors = np.random.default_rng(number), [], 0
        while time.monotonic() < end:
            text = f"{random.choice(SCENES)}, {random.choice(SCENES)} {name}"
            try:
                times += visitor.search(text, random, thinking=True)
            except OSError:
                errors += 1
        return times, errors

    with ThreadPoolExecutor(SEARCHERS) as pool:
        times, errors = zip(*pool.map(person, range(SEARCHERS)), strict=True)
    every = np.concatenate(times)
    return {
        f"{name} p95": np.percentile(every, 95),
        f"{name} pages": len(every),
        f"{name} errors": sum(errors),
    }


def under_load(site: Site, visitor: Visitor) -> Figures:
    """Idle, and then while the server's own worker imports drawings into another collection."""
    figures = crowd(visitor, "idle")
    with TemporaryDirectory() as folder:
        write_sample(Path(folder), per_label=100, seed=time.time_ns())
        shell = ("shell", "--no-imports", "-c")
        imports = (
            "from pathlib import Path; from apps.library import sources; "
            "from apps.indexing import deleting, pipeline"
        )
        collection = f"sources.collection_for_folder(Path({folder!r}))"
        site.lookalike.run(*shell, f"{imports}; pipeline.start_import({collection})")
        time.sleep(5)  # for the worker to load the model
        workers = psutil.Process(site.process.pid).children()
        before = sum(worker.cpu_times().user for worker in workers)
        figures |= crowd(visitor, "indexing")
        figures["worker's CPU seconds"] = sum(worker.cpu_times().user for worker in workers) - before
        site.lookalike.run(*shell, f"{imports}; deleting.delete_collection({collection})")
    return figures


def measure(images: int, cache: Path | None, *, load: bool, destroy: bool) -> Figures:
    with synthetic.data_folder(images, cache, regions=True) as data:
        options = ["--images", str(images), "--regions", *(["--cache", str(cache)] if cache else [])]
        subprocess.run([sys.executable, "-m", "benchmarks.synthetic", str(data), *options], check=True)
        synthetic.read_through(data)
        began = time.perf_counter()
        with Installation(data).serve() as site:
            figures = {"start-up": 1000 * (time.perf_counter() - began)}  # until it takes requests
            time.sleep(3)  # the worker starts beside the server, and would share its cores
            visitor = Visitor(site)
            figures |= alone(visitor) | (under_load(site, visitor) if load else {})
            figures |= errands.api(visitor, images) | errands.exports(visitor)
            figures["resident MB"] = psutil.Process(site.process.pid).memory_info().rss / 1e6
            figures |= errands.commands(site.lookalike)
            if destroy:
                figures |= errands.destruction(visitor, data, images)
        if destroy:
            shutil.rmtree(data)  # which may be half cleared
    return {name: round(float(value), 1) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, nargs="+", default=[1000, 40_000, 1_000_000])
    parser.add_argument("--load", action="store_true", help=f"also simulate {SEARCHERS} searchers at once")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--cache", type=Path, help="a folder that keeps features and collections")
    parser.add_argument("--destroy", action="store_true", help="time edits and deleting on those too")
    arguments = parser.parse_args()
    options = {"load": arguments.load, "destroy": arguments.destroy or not arguments.cache}
    sizes = {images: measure(images, arguments.cache, **options) for images in arguments.images}
    if arguments.json:
        print(json.dumps(sizes))
        return
    print(f"{'images':<32}", *(f"{images:>10,}" for images in sizes))
    for name in sizes[arguments.images[0]]:
        print(f"{name:<32}", *(f"{figures[name]:>10.1f}" for figures in sizes.values()))


if __name__ == "__main__":
    main()
