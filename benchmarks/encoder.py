"""The encoder against the same model in float32: agreement, accuracy and speed.

    python -m benchmarks.encoder FOLDER [--model NAME] [--limit N]

FOLDER holds photos and a metadata.csv with the columns path and label, and optionally caption.
Times include the squash to the model's size but not decoding.
"""

import argparse
import csv
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image
from platformdirs import user_cache_path

from benchmarks.float32_encoder import float32_build
from lookalike.arrays import Floats, Pixels
from lookalike.encoder import DEFAULT_MODEL, Encoder, prepare

TIMED_ALONE = 30


def embed_photos(folder: Path, photos: list[Pixels], *, workers: int, threads: int) -> tuple[Floats, float]:
    """The embeddings, and images per second."""
    encoder = Encoder(folder, threads=threads)
    encoder.embed_image(photos[0])
    with ThreadPoolExecutor(workers) as pool:
        start = time.perf_counter()
        vectors = np.array(list(pool.map(encoder.embed_image, photos)))
        return vectors, len(photos) / (time.perf_counter() - start)


def measure(name: str, folder: Path, photos: list[Pixels], rows: list[dict[str, str]]) -> list[Floats]:
    """Print one build's figures and return its embeddings of the photos and of the texts."""
    cores = os.cpu_count() or 1
    images, side_by_side = embed_photos(folder, photos, workers=cores, threads=1)
    _, one_by_one = embed_photos(folder, photos[:TIMED_ALONE], workers=1, threads=cores)
    print(f"{name}: {side_by_side:.1f} images/s at one image per core, {one_by_one:.1f} at one on all cores")

    labels = sorted({row["label"] for row in rows})
    captions = [row["caption"].split(".")[0] for row in rows if "caption" in row]
    encoder = Encoder(folder, threads=2)
    start = time.perf_counter()
    encoder.embed_texts([""])
    loaded = time.perf_counter()
    texts = encoder.embed_texts([f"a photo of a {label}." for label in labels] + captions)
    each = (time.perf_counter() - loaded) / len(texts)
    print(f"  first text {loaded - start:.2f} s, then {each * 1000:.0f} ms each on two threads")

    guesses = np.take(labels, (images @ texts[: len(labels)].T).argmax(axis=1))
    print(f"  zero-shot accuracy {np.mean(guesses == [row['label'] for row in rows]):.3f}")
    if captions:
        found = (texts[len(labels) :] @ images.T).argmax(axis=1)
        print(f"  caption recall@1 {np.mean(found == np.arange(len(rows))):.3f}")
    return [images, texts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--limit", type=int, default=1000, help="the most photos to use, evenly spread")
    arguments = parser.parse_args()

    with (arguments.folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rows = [rows[i] for i in np.linspace(0, len(rows) - 1, min(arguments.limit, len(rows)), dtype=int)]
    photos = [np.asarray(Image.open(arguments.folder / row["path"]).convert("RGB")) for row in rows]
    cache = user_cache_path("lookalike")
    built = prepare(arguments.model, cache)

    print(f"{arguments.model}, {len(photos)} photos, {os.cpu_count()} cores")
    with float32_build(arguments.model, cache) as baseline:
        reference = measure("float32", baseline, photos, rows)
    vectors = measure(Encoder(built).identity, built, photos, rows)
    for kind, ours, theirs in zip(("images", "texts"), vectors, reference, strict=True):
        cosines = (ours * theirs).sum(axis=1)
        print(f"cosine to float32, {kind}: mean {cosines.mean():.4f}, worst {cosines.min():.4f}")
    encoder = Encoder(built, threads=2)
    cosines = np.array([encoder.view(photo, merging=False).embedding for photo in photos]) * reference[0]
    print(f"the same for the closer look: mean {cosines.sum(1).mean():.4f}, worst {cosines.sum(1).min():.4f}")


if __name__ == "__main__":
    main()
