"""Portmanteau vocabularies against the five other ways to use shape and colour, on both photo sets.

    LOOKALIKE_DATASETS=FOLDER python -m benchmarks.fusion

Each method learns and chooses its parameters on the `train` rows, and is scored on the `test` rows.
"""

import time
from pathlib import Path

import numpy as np

from benchmarks.datasets import datasets_folder, metadata_rows
from lookalike.arrays import Flags, Pixels
from lookalike.evaluation.fusion import compare_fusions
from lookalike.imaging.decoding import decode

PHOTO_SETS = ("flowers17", "pascal_sentences")


def labelled_photos(photo_set: Path) -> tuple[list[Pixels], Flags, Flags]:
    """The n pictures, their labels (n, c), and which of them (n,) are for training."""
    rows = metadata_rows(photo_set)
    names = np.array([row["label"] for row in rows])
    train = np.array([row["split"] == "train" for row in rows])
    return [decode(photo_set / row["path"]).pixels for row in rows], names[:, None] == np.unique(names), train


def main() -> None:
    for name in PHOTO_SETS:
        pictures, labels, train = labelled_photos(datasets_folder() / name)
        start = time.perf_counter()
        results = compare_fusions(pictures, labels, train)
        seconds = time.perf_counter() - start
        print(f"\n{name}: {train.sum()} to train on, {(~train).sum()} to test on, {seconds:.0f} s\n")
        print("| Method | Accuracy | mAP | Chosen |\n|---|---|---|---|")
        for row in sorted(results, key=lambda result: -result.accuracy):
            print(f"| {row.method} | {row.accuracy:.3f} | {row.mean_precision:.3f} | {row.parameters} |")


if __name__ == "__main__":
    main()
