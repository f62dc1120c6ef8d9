"""What the scan of regions costs in quality, on COCO hidden among other real photos.

    LOOKALIKE_DATASETS=FOLDER python -m benchmarks.hidden_things OTHER_PHOTOS [--keep FOLDER]

The others get the first look, and take up candidates. Nobody has labelled COCO's things in them, so mAP is
over COCO's photos alone. Class names go in as free text, since a concept's probabilities are always exact.
"""

import argparse
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import synthetic
from benchmarks.coco import read_coco
from benchmarks.datasets import datasets_folder
from benchmarks.installation import Installation
from lookalike.ranking.ann import screen
from lookalike.ranking.ann.estimates import roughly
from lookalike.rows import EVERY

MILLION = 1_000_000


def measure() -> None:
    from apps.indexing.generations import Generation
    from apps.indexing.store.reader import live_snapshot
    from apps.library.models import Collection

    collection, coco = Collection.objects.get(name="hidden"), read_coco(datasets_folder() / "coco")
    ids = dict(collection.images.values_list("path", "pk"))
    screened, exact = (Generation(live_snapshot(collection)) for _ in range(2))
    if not screened.index.screen:
        raise SystemExit(f"Fewer than {screen.SCREENED_FROM:,} pictures are always scored exactly.")
    exact.index = replace(exact.index, screen=None, vectors=exact.index.vectors[EVERY])
    rows = exact.index.rows([ids[f"coco/{file.name}"] for file in coco.files])
    few = round(len(exact) * screen.candidates_among(MILLION) / MILLION)
    for title, generation, count in (
        (f"All {len(exact):,} pictures exactly", exact, 0),
        (
            f"{screen.candidates_among(len(exact)):,} candidates",
            screened,
            screen.candidates_among(len(exact)),
        ),
        (f"{few} candidates, the share that a million get", screened, few),
    ):
        generation.match.cache_clear()
        with mock.patch.object(screen, "candidates_among", return_value=count):
            scores = np.array([roughly(generation.match(name).evidence)[rows] for name in coco.classes])
        print("{}: mAP {:.3f}, and {:.3f} for small things".format(title, *coco.mean_precisions(scores)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("others", type=Path, metavar="OTHER_PHOTOS", help="9,000 or more")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keeps the index for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, coco = options.keep or Path(scratch), datasets_folder() / "coco" / "images"
        lookalike = Installation(folder / "data")
        lookalike.run("add", coco, "--name", "coco")  # whose closer look the copies share
        for name, source in (("coco", coco), ("others", options.others)):
            shutil.copytree(source, folder / "hidden" / name, dirs_exist_ok=True)
        lookalike.run("add", folder / "hidden", "--name", "hidden", "--quick")
        synthetic.open_site(folder / "data")
        measure()


if __name__ == "__main__":
    main()
