"""What `lookalike add` costs as a collection grows: a rescan, small changes, and the worker's memory.

    python -m benchmarks.growth [--images N ...] [--drawn N] [--cache FOLDER]

The files and thumbnails are links to a thousand tiny JPEGs, and their descriptors are those of
`benchmarks.synthetic`, stored beforehand. So the first `add` does everything but decode and embed. The ten
more pictures are drawn, and go through the real model, as do all those of `--drawn`.
"""

import argparse
import hashlib
import multiprocessing
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from PIL import Image

from benchmarks import synthetic
from benchmarks.feedback import encoder
from benchmarks.installation import Installation
from lookalike.sample import LABELS, write_sample

TINY_FILES = 1000


def seed(data: Path, folder: Path, images: int, cache: Path | None) -> None:
    synthetic.open_site(data)
    from django.db import connection, transaction

    from apps.indexing.extract.descriptors import COLOURS, embeddings_by
    from apps.indexing.models import Descriptor
    from apps.library.files.renditions import rendition_path
    from apps.library.ingest.listing import Stamp
    from apps.library.ingest.sources import collection_for_folder

    collection, random = collection_for_folder(folder), np.random.default_rng(0)
    embedding, tiny = embeddings_by(encoder().identity), [data / f"{n}.jpg" for n in range(TINY_FILES)]
    for file in tiny:
        Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8)).save(file)
    connection.cursor().execute("PRAGMA cache_size = -1000000")
    with transaction.atomic():
        for block, vectors, layouts in synthetic.mixtures(synthetic.sources(cache), images):
            rows, descriptors = [], []
            for number, vector, layout in zip(range(images)[block], vectors, layouts, strict=True):
                path, source = f"{number // 1000}/{number}.jpg", tiny[number % TINY_FILES]
                digest = hashlib.sha256(content := source.read_bytes() + path.encode()).hexdigest()
                for file in (folder / path, thumbnail := rendition_path("thumbnail", digest)):
                    file.parent.mkdir(parents=True, exist_ok=True)
                thumbnail.hardlink_to(source)
                (folder / path).write_bytes(content)
                facts = {**Stamp.of((folder / path).stat())._asdict(), "width": 32, "height": 32}
                rows.append(
                    collection.images.model(
                        collection=collection, path=path, digest=digest, changed=False, **facts
                    )
                )
                descriptors += [COLOURS.row(digest, layout), embedding.row(digest, vector)]
            collection.images.bulk_create(rows)
            Descriptor.objects.bulk_create(descriptors)


def add(title: str, lookalike: Installation, folder: Path) -> float:
    """The seconds that it takes, printed with its worker's peak resident memory."""
    began, peak = time.perf_counter(), 0
    with lookalike.start("add", folder, "--name", folder.name, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(
                    [peak, *(child.memory_info().rss for child in psutil.Process(process.pid).children())]
                )
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError("lookalike add failed.")
    seconds = time.perf_counter() - began
    print(f"  {title:<26}{seconds:7.1f} s  {peak / 1e9:.2f} GB", flush=True)
    return seconds


def grow(scratch: Path, images: int, cache: Path | None) -> float:
    """The median seconds for ten more pictures."""
    (folder := scratch / "pictures").mkdir()
    lookalike = Installation(scratch / "data")
    seeding = multiprocessing.get_context("spawn").Process(
        target=seed, args=(lookalike.data, folder, images, cache)
    )
    seeding.start()
    seeding.join()
    print(f"{images:,} images")
    add("first, without embedding", lookalike, folder)
    add("unchanged rescan", lookalike, folder)
    drawn, times = sorted(write_sample(scratch / "drawn", per_label=4).parent.glob("*.jpg")), []
    for start in (0, 10, 20):
        for file in drawn[start : start + 10]:
            file.rename(folder / file.name)
        times.append(add("ten more", lookalike, folder))
    (folder / "0/0.jpg").unlink()
    add("the oldest deleted", lookalike, folder)
    return float(np.median(times))


def rescan(scratch: Path, images: int) -> None:
    folder, lookalike = scratch / "pictures", Installation(scratch / "data")
    write_sample(folder, per_label=images // len(LABELS))
    print(f"{images:,} drawn pictures")
    first = add("first", lookalike, folder)
    print(f"A rescan costs {add('unchanged rescan', lookalike, folder) / first:.2%} of the first import.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, nargs="*", default=[1000, 100_000])
    parser.add_argument("--drawn", type=int, metavar="N", help="also import and rescan N pictures in full")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the photos' features")
    options, times = parser.parse_args(), []
    for images in options.images:
        with TemporaryDirectory() as scratch:
            times.append(grow(Path(scratch), images, options.cache))
        print(f"Ten more cost {times[-1] / times[0]:.2f} times what they do at {options.images[0]:,}.")
    if options.drawn:
        with TemporaryDirectory() as scratch:
            rescan(Path(scratch), options.drawn)


if __name__ == "__main__":
    main()
