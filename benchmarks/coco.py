"""Which things the busy photos of COCO (Lin et al. 2014) show, and how large."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike.arrays import Flags, Floats
from lookalike.evaluation.metrics import average_precision

FEWEST_PHOTOS = 5  # of all the photos, for a class to be scored
SMALL, LARGE = 0.02, 0.1  # of the frame


@dataclass(frozen=True, eq=False)
class Coco:
    files: list[Path]
    classes: list[str]
    sizes: Floats  # (classes, files): the share of the frame that the largest box covers, or 0
    boxes: dict[tuple[str, str], Floats]  # (k, 4) from 0 to 1, by class and file name
    captions: list[str]  # each file's first

    def mean_precisions(self, scores: Floats, fewest: int = FEWEST_PHOTOS) -> tuple[float, float]:
        """mAP of `scores` (classes, files) for all things but people, and for the SMALL ones.

        For those, photos that show the thing larger are left out, and a class must still have `fewest`.
        """
        everything, small = [], []
        for name, own, sizes in zip(self.classes, scores, self.sizes, strict=True):
            for found, kept, least in ((everything, sizes >= 0, 1), (small, sizes < SMALL, fewest)):
                if name != "person" and np.count_nonzero(sizes[kept]) >= least:
                    found.append(average_precision(own[kept], sizes[kept] > 0))
        return float(np.mean(everything)), float(np.mean(small))

    def precision_and_recall(self, strong: Flags, *, with_person: bool = False) -> tuple[float, float]:
        """Of `strong` (classes, files). Recall is of large things. Every photo has a person."""
        rows = [with_person or name != "person" for name in self.classes]
        strong, sizes = strong[rows], self.sizes[rows]
        return float(np.mean(sizes[strong] > 0)), float(np.mean(strong[sizes > LARGE]))


def read_coco(folder: Path, split: str | None = None) -> Coco:
    def rows(name: str) -> list[dict[str, str]]:
        with (folder / name).open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))

    paths = sorted({row["path"] for row in rows("captions.csv") if split in (None, row["split"])})
    captions = {row["path"]: row["caption"] for row in reversed(rows("captions.csv"))}
    frames = {path: _size(folder / path) * 2 for path in paths}
    holders, found = defaultdict(set), defaultdict(list)
    for row in rows("boxes.csv"):
        holders[row["label"]].add(path := row["path"])
        if path in frames:
            corners = [float(row[side]) for side in ("left", "top", "right", "bottom")]
            found[row["label"], Path(path).name].append(np.divide(corners, frames[path]))
    classes = sorted(name for name in holders if len(holders[name]) >= FEWEST_PHOTOS)
    files, boxes = [folder / path for path in paths], {key: np.array(own) for key, own in found.items()}
    largest = {key: max(areas(own).max(), 1e-9) for key, own in boxes.items()}
    sizes = np.array([[largest.get((name, file.name), 0) for file in files] for name in classes])
    return Coco(files, classes, sizes, boxes, [captions[path] for path in paths])


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def _size(file: Path) -> tuple[int, int]:
    with Image.open(file) as picture:
        return picture.size
