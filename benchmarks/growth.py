"""What a change costs as a collection grows, and what a worker holds in memory.

    python -m benchmarks.growth [--images N ...] [--plain] [--cache FOLDER]

The files and thumbnails are a thousand tiny JPEGs over and over, and their descriptors are those of
`benchmarks.synthetic`, stored beforehand. Unless `--plain`, every picture has a caption and every other one a
label. So the first `add` does everything but decode and embed. It is stopped when it comes to Portmanteau,
which learns from 20,000 pictures at any size.

Then `serve` runs. Each change is timed from its making until a search through the API shows it. New pictures
are drawn, and go through the real model.
"""

import argparse
import hashlib
import json
import multiprocessing
import sqlite3
import subprocess
import time
import urllib.request
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from PIL import Image

from benchmarks import synthetic
from benchmarks.feedback import encoder
from benchmarks.installation import Installation, Site
from lookalike.sample import write_sample

NAME, TINY_FILES, REPEATS = "pictures", 1000, 5
PORTMANTEAU = "Learning shapes and colours"


def seed(data: Path, folder: Path, images: int, plain: bool, cache: Path | None) -> None:
    synthetic.open_site(data)
    from django.db import connection, transaction

    from apps.indexing.extract.descriptors import COLOURS, embeddings_by
    from apps.indexing.models import Descriptor
    from apps.library.files.renditions import rendition_path
    from apps.library.ingest.listing import Stamp
    from apps.library.ingest.sources import collection_for_folder

    collection, random, known = (
        collection_for_folder(folder),
        np.random.default_rng(0),
        synthetic.sources(cache),
    )
    embedding, tiny = embeddings_by(encoder().identity), [data / f"{n}.jpg" for n in range(TINY_FILES)]
    for file in tiny:
        Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8)).save(file)
    connection.cursor().execute("PRAGMA cache_size = -1000000")
    with transaction.atomic():
        for block, vectors, layouts in synthetic.mixtures(known, images):
            rows, descriptors, likest = [], [], (vectors @ known.embeddings.T).argmax(axis=1)
            for number, vector, layout, like in zip(
                range(images)[block], vectors, layouts, likest, strict=True
            ):
                path, source = f"{number // 1000}/IMG_{number}.jpg", tiny[number % TINY_FILES]
                digest = hashlib.sha256(content := source.read_bytes() + path.encode()).hexdigest()
                for file in (folder / path, thumbnail := rendition_path("thumbnail", digest)):
                    file.parent.mkdir(parents=True, exist_ok=True)
                thumbnail.hardlink_to(source)
                (folder / path).write_bytes(content)
                said = (
                    {}
                    if plain
                    else {"caption": known.captions[like], "labels": [known.labels[like]] * (number % 2)}
                )
                facts = {
                    **Stamp.of((folder / path).stat())._asdict(),
                    "width": 32,
                    "height": 32,
                    **said,
                    "edits": said,
                }
                rows.append(
                    collection.images.model(
                        collection=collection, path=path, digest=digest, changed=False, **facts
                    )
                )
                descriptors += [COLOURS.row(digest, layout), embedding.row(digest, vector)]
            collection.images.bulk_create(rows)
            Descriptor.objects.bulk_create(descriptors)


def query(lookalike: Installation, sql: str) -> list[tuple]:
    with closing(
        sqlite3.connect(lookalike.data / "lookalike.sqlite3", timeout=600, isolation_level=None)
    ) as database:
        return database.execute(sql).fetchall()


def add(lookalike: Installation, folder: Path) -> dict[str, tuple[float, float]]:
    """For each activity, its seconds and the workers' peak resident gigabytes."""
    figures: dict[str, tuple[float, float]] = {}
    running = "SELECT activity FROM jobs_job WHERE state = 'running'"
    with lookalike.start("add", folder, "--name", NAME, "--quick", stderr=subprocess.DEVNULL) as process:
        activity, last, asked = "Starting", time.perf_counter(), 0.0
        while process.poll() is None and activity != PORTMANTEAU:
            time.sleep(0.05)
            with suppress(psutil.NoSuchProcess):
                peak = max(
                    [0, *(each.memory_info().rss / 1e9 for each in psutil.Process(process.pid).children())]
                )
                seconds, highest = figures.get(activity, (0, 0))
                figures[activity] = seconds - last + (last := time.perf_counter()), max(highest, peak)
            if last > asked + 0.5:
                [(activity,), *_], asked = query(lookalike, running) or [(activity,)], last
        process.terminate()
    if activity != PORTMANTEAU and process.returncode:
        raise RuntimeError("lookalike add failed.")
    query(lookalike, "UPDATE jobs_run SET state = 'cancelled', ended = created WHERE state = 'running'")
    query(lookalike, "DELETE FROM jobs_job")
    return figures


class Changes:
    """Each method makes a change, and returns a test of whether search shows it."""

    def __init__(self, site: Site, token: str, folder: Path, drawn: list[Path]) -> None:
        self.site, self.token, self.folder, self.drawn = site, token, folder, drawn
        self.ids = [
            pk
            for (pk,) in query(
                site.lookalike, "SELECT id FROM library_image WHERE presence = 'present' LIMIT 900"
            )
        ]
        self.labels = self.call("GET", "")["concepts"]

    def call(self, method: str, path: str, body: Any = None) -> Any:
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.token}"}
        url = f"{self.site.url}/api/v1/collections/{NAME}{path}"
        request = urllib.request.Request(url, body and json.dumps(body).encode(), headers, method=method)
        with urllib.request.urlopen(request) as response:
            return json.loads(response.read() or "null")

    def found(self, text: str) -> list[dict[str, Any]]:
        return [
            each
            for each in self.call("POST", "/search", {"text": text, "limit": 15, "explain": True})["results"]
            if each["strong"]
        ]

    def add_pictures(self, count: int) -> Callable[[], bool]:
        word = fresh_word()
        for number in range(count):
            (self.folder / f"0/{word}-{number}.txt").write_text(f"A drawing of {word}")
            (self.folder / f"0/{word}-{number}.jpg").write_bytes(
                self.drawn.pop().read_bytes() + word.encode()
            )
        return lambda: time.sleep(0.1) or sum(word in each["path"] for each in self.found(word)) == count

    def delete_one(self) -> Callable[[], bool]:
        before = self.call("POST", "/search", {"limit": 1})["total"]
        self.began = time.perf_counter()
        self.call("DELETE", f"/images/{self.ids.pop()}")
        return lambda: self.call("POST", "/search", {"text": self.labels[0], "limit": 15})["total"] < before

    def edit(self, field: str) -> Callable[[], bool]:
        word, pk = fresh_word(), self.ids.pop()
        self.call(
            "PATCH",
            f"/images/{pk}",
            {"labels": [self.labels[0], word]} if field == "label" else {"caption": word},
        )
        return lambda: any(each["id"] == pk for each in self.found(word))

    def seconds(self, change: Callable[[], Callable[[], bool]]) -> float:
        times = []
        for _ in range(REPEATS + 1):
            while query(
                self.site.lookalike, "SELECT 1 FROM jobs_run WHERE state = 'running' AND NOT background"
            ):
                time.sleep(0.2)
            self.began = time.perf_counter()
            is_shown = change()
            while not is_shown():
                pass
            times.append(time.perf_counter() - self.began)
        return float(np.median(times[1:]))  # the first loads the model


def fresh_word() -> str:
    return uuid.uuid4().hex[:12].translate(str.maketrans("0123456789", "ghijklmnop")) + "q"


def grow(home: Path, images: int, plain: bool, cache: Path | None) -> dict[str, float]:
    folder, lookalike = home / NAME, Installation(home / "data")
    if not (record := home / "first.json").exists():
        if not folder.exists():
            folder.mkdir(parents=True)
            context = multiprocessing.get_context("spawn")
            (
                seeding := context.Process(target=seed, args=(lookalike.data, folder, images, plain, cache))
            ).start()
            seeding.join()
        record.write_text(json.dumps(add(lookalike, folder)))
    first = json.loads(record.read_text())
    print(f"{images:,} images, first import")
    for activity, (seconds, peak) in first.items():
        print(f"  {activity:<30}{seconds:8.1f} s  {peak:.2f} GB", flush=True)
    return {"worker's peak, GB": max(peak for _, peak in first.values())}


def change(home: Path) -> dict[str, float]:
    lookalike = Installation(home / "data", {"LOOKALIKE_WATCH": "1", "LOOKALIKE_CLOSER_LOOK": "0"})
    synthetic.read_through(lookalike.data)
    with TemporaryDirectory() as scratch, lookalike.serve(stderr=subprocess.DEVNULL) as site:
        drawn = sorted(write_sample(Path(scratch), per_label=10).parent.glob("*.jpg"))
        changes = Changes(site, lookalike.run("token").split()[-1], home / NAME, drawn)
        kinds = {
            "ten pictures dropped, s": lambda: changes.add_pictures(10),
            "one picture dropped, s": lambda: changes.add_pictures(1),
            "one deleted, s": changes.delete_one,
            "a label edited, s": lambda: changes.edit("label"),
            "a caption edited, s": lambda: changes.edit("caption"),
        }
        return {name: changes.seconds(make) for name, make in kinds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--plain", action="store_true", help="without labels and captions")
    parser.add_argument("--cache", type=Path, help="a folder that keeps features and collections")
    parser.add_argument("--import-only", action="store_true")
    options, table = parser.parse_args(), {}
    for images in options.images:
        with TemporaryDirectory() as scratch:
            home = (options.cache or Path(scratch)).resolve() / f"growth-{images}{'-plain' * options.plain}"
            table[images] = grow(home, images, options.plain, options.cache)
            table[images] |= {} if options.import_only else change(home)
    print(" " * 26, *(f"{images:>10,}" for images in table))
    for name in table[options.images[0]]:
        print(f"{name:<26}", *(f"{figures[name]:10.3f}" for figures in table.values()))


if __name__ == "__main__":
    main()
