"""Which things the busy photos of COCO (Lin et al. 2014) show, and how large."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from lookalike.arrays import Flags, Floats

FEWEST_PHOTOS = 5  # of all the photos, for a class to be scored
LARGE = 0.1  # of the frame


@dataclass(frozen=True, eq=False)
class Coco:
    files: list[Path]
    classes: list[str]
    sizes: Floats  # (classes, files): the share of the frame that the largest box covers, or 0

    def precision_and_recall(self, strong: Flags, *, with_person: bool = False) -> tuple[float, float]:
        """Of `strong` (classes, files). Recall is of large things. Every photo has a person."""
        rows = [with_person or name != "person" for name in self.classes]
        strong, sizes = strong[rows], self.sizes[rows]
        return float(np.mean(sizes[strong] > 0)), float(np.mean(strong[sizes > LARGE]))


def read_coco(folder: Path, split: str) -> Coco:
    def rows(name: str) -> list[dict[str, str]]:
        with (folder / name).open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))

    paths = sorted({row["path"] for row in rows("captions.csv") if row["split"] == split})
    areas: dict[str, dict[str, float]] = {}
    for box in rows("boxes.csv"):
        area = (float(box["right"]) - float(box["left"])) * (float(box["bottom"]) - float(box["top"]))
        of_class = areas.setdefault(box["label"], {})
        of_class[box["path"]] = max(of_class.get(box["path"], 1), area)
    classes = sorted(name for name in areas if len(areas[name]) >= FEWEST_PHOTOS)
    largest = np.array([[areas[name].get(path, 0) for path in paths] for name in classes])
    return Coco(
        [folder / path for path in paths], classes, largest / [_area(folder / path) for path in paths]
    )


def _area(file: Path) -> int:
    with Image.open(file) as picture:
        return picture.width * picture.height
