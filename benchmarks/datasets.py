"""The photo sets that the benchmarks read: folders of images with a metadata.csv."""

import csv
import os
import sys
from pathlib import Path


def datasets_folder() -> Path:
    if not (folder := os.environ.get("LOOKALIKE_DATASETS")):
        sys.exit("Set LOOKALIKE_DATASETS to the folder that holds the photo sets.")
    return Path(folder).resolve()


def metadata_rows(photo_set: Path) -> list[dict[str, str]]:
    with (photo_set / "metadata.csv").open(newline="") as stream:
        return list(csv.DictReader(stream))
