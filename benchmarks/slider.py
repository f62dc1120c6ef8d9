"""What the slider does after some words, a page of 30 and two picks.

    python -m benchmarks.slider [--train] [--cache FOLDER]

A searcher types the kind of a random target, and picks the two results that are most like it by DINOv2.
The constants were chosen with --train, which draws targets from Pascal's and Flowers-17's `train` rows. The
figures come from their `test` rows, and from COCO with a target's caption as the words and random picks.
"""

import argparse
import csv
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.datasets import datasets_folder
from benchmarks.feedback import SETS, Photos
from lookalike.ranking.feedback.classic import colour_distance
from lookalike.ranking.query import Mark, Method, Query, Round
from lookalike.ranking.rank import rank

POSITIONS = (0, 0.25, 0.5, 0.75, 1)
SEARCHES, PAGE, TOP = 100, 30, 15


class Coco(Photos):
    """Busy photos, with a caption each and no searcher's eyes."""

    def __init__(self, cache: Path | None) -> None:
        self.name, self.cache, self.eyes = "coco", cache, None
        with (datasets_folder() / "coco" / "captions.csv").open(newline="") as stream:
            self.rows = list({row["path"]: row for row in csv.DictReader(stream)}.values())
        self.train = np.array([row["split"] == "train" for row in self.rows])


def searches(photos: Photos, *, train: bool, picks: int = 2, mark: Mark = Mark.LIKE) -> Iterator[Query]:
    dice = np.random.default_rng(0)
    asking = cache(photos.asking)
    for target in dice.choice(np.flatnonzero(photos.train == train), SEARCHES, replace=False):
        row = photos.rows[target]
        query = replace(asking(row.get("label") or row["caption"]), method=Method.ADAPTIVE)
        page = rank(photos.index, query, limit=PAGE).ids
        liking = dice.random(PAGE) if photos.eyes is None else photos.eyes[page] @ photos.eyes[target]
        marks = dict.fromkeys(page[np.argsort(-liking)[:picks]].tolist(), mark)
        yield replace(query, rounds=[Round(page.tolist(), marks)])


def sweep(photos: Photos, query: Query) -> np.ndarray:
    """(2, positions): the top results' colour distance to the picks over `classic`'s, and content cosine."""
    index, picks = photos.index, list(query.rounds[0].marks)
    distances, cosines = (
        colour_distance(index, query),
        photos.embeddings @ photos.embeddings[picks].mean(axis=0),
    )
    best = distances[rank(index, replace(query, weight=0, method=Method.CLASSIC), limit=TOP).ids].mean()
    tops = [rank(index, replace(query, weight=weight), limit=TOP).ids for weight in POSITIONS]
    return np.array([[distances[top].mean() / best, cosines[top].mean()] for top in tops]).T


def show(title: str, sweeps: np.ndarray) -> None:
    print(f"  {title}: worst colour ratio at 0 is {sweeps[:, 0, 0].max():.2f}")
    for name, values in zip(("colour distance", "content cosine"), sweeps.transpose(1, 0, 2), strict=True):
        means = values.mean(axis=0)
        steps = np.diff(means) / (means[-1] - means[0])
        rising = np.mean(np.diff(values) >= 0)
        print(f"    {name:<16}", means.round(3), " steps", steps.round(2), f" not falling {rising:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--train", action="store_true")
    parser.add_argument("--cache", type=Path, help="a folder that keeps features for the next run")
    arguments = parser.parse_args()
    for photos in [Photos(name, arguments.cache) for name in SETS] + [Coco(arguments.cache)] * (
        not arguments.train
    ):
        print(photos.name)
        for title, options in {
            "Two picks": {},
            "Seven picks": {"picks": 7},
            "Two picks for their colours": {"mark": Mark.COLOUR},
        }.items():
            queries = searches(photos, train=arguments.train, **options)
            show(title, np.array([sweep(photos, query) for query in queries]))


if __name__ == "__main__":
    main()
