"""What `lookalike add` costs as a collection grows: a rescan, ten more pictures, and the worker's memory.

    python -m benchmarks.growth [--images N ...] [--cache FOLDER]

The files are tiny, and their descriptors are those of `benchmarks.synthetic`, stored beforehand. So the first
`add` does everything but decode and embed. The ten more pictures are drawn, and go through the real model.
"""

import argparse
import multiprocessing
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from PIL import Image

from benchmarks import synthetic
from benchmarks.feedback import encoder
from benchmarks.installation import Installation
from lookalike.sample import write_sample


def seed(data: Path, folder: Path, images: int, cache: Path | None) -> None:
    synthetic.open_site(data)
    from django.db import transaction

    from apps.indexing.descriptors import COLOURS, embeddings_by
    from apps.indexing.models import Descriptor
    from apps.library.listing import file_digest
    from apps.library.sources import collection_for_folder

    collection, random = collection_for_folder(folder), np.random.default_rng(0)
    embedding = embeddings_by(encoder().identity)
    for block, vectors, layouts in synthetic.mixtures(synthetic.sources(cache), images):
        rows, descriptors = [], []
        for number, vector, layout in zip(range(images)[block], vectors, layouts, strict=True):
            (file := folder / f"{number // 1000}/{number}.bmp").parent.mkdir(exist_ok=True)
            Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8)).save(file)
            status, digest = file.stat(), file_digest(file)
            facts = {"size": status.st_size, "modified": status.st_mtime_ns, "width": 32, "height": 32}
            path = file.relative_to(folder).as_posix()
            rows.append(
                collection.images.model(
                    collection=collection, path=path, digest=digest, changed=False, **facts
                )
            )
            descriptors += [COLOURS.row(digest, layout), embedding.row(digest, vector)]
        with transaction.atomic():
            collection.images.bulk_create(rows)
            Descriptor.objects.bulk_create(descriptors)


def add(lookalike: Installation, folder: Path) -> str:
    """The seconds that it takes, and its worker's peak memory with and without mapped files."""
    began, peaks = time.perf_counter(), np.zeros(2)
    with lookalike.start("add", folder, "--name", folder.name, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                for memory in (child.memory_info() for child in psutil.Process(process.pid).children()):
                    peaks = np.maximum(peaks, (memory.rss, memory.rss - memory.shared))
            except psutil.NoSuchProcess:
                break
            time.sleep(0.1)
    if process.returncode:
        raise RuntimeError("lookalike add failed.")
    return "{:6.1f} s  {:.2f} GB, of which {:.2f} GB its own".format(
        time.perf_counter() - began, *peaks / 1e9
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--cache", type=Path, help="a folder that keeps the photos' features")
    options = parser.parse_args()
    for images in options.images:
        with TemporaryDirectory() as scratch:
            (folder := Path(scratch, "pictures")).mkdir()
            lookalike = Installation(Path(scratch, "data"))
            seeding = multiprocessing.get_context("spawn").Process(
                target=seed, args=(lookalike.data, folder, images, options.cache)
            )
            seeding.start()
            seeding.join()
            print(f"{images:,} images\n  first, without embedding {add(lookalike, folder)}")
            print(f"  unchanged rescan         {add(lookalike, folder)}")
            write_sample(Path(scratch, "drawn"), per_label=2)
            for file in sorted(Path(scratch, "drawn").glob("*.jpg"))[:10]:
                file.rename(folder / file.name)
            print(f"  ten more                 {add(lookalike, folder)}", flush=True)


if __name__ == "__main__":
    main()
