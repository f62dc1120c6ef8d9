"""Searching Pascal Sentences as three collections, against the same photos as one.

    python -m benchmarks.everywhere DATA_FOLDER [--targets N]

The split is uneven, and each collection lacks a third of the classes. In the mixed split a class's name is
a concept in the first collection, free text in the second, and a label or a concept in the third.
"""

import argparse
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.datasets import datasets_folder, metadata_rows
from lookalike.evaluation.metrics import mean_average_precision
from lookalike.evaluation.rivals import PAGE, System
from lookalike.evaluation.searcher import simulate
from lookalike.ranking import federated
from lookalike.ranking.index import Index
from lookalike.ranking.query import Query, Round
from lookalike.ranking.rank import Ranking
from retrieval_site.console import set_up

PHOTOS = "pascal_sentences"
SHARES = ((0.9, 0.1, 0), (0.8, 0, 0.2), (0, 0.7, 0.3))  # of a class in each collection, for classes in turn
NAMES = {"diningtable": "dining table", "pottedplant": "potted plant", "tvmonitor": "television"}
WORDINGS = {"name": "{}", "sentence": "a snapshot that shows a {}"}
FEW_CANDIDATES = 30  # so that the candidates are a small part of a collection, as they are in a large one
ROUNDS = 5

Rows = list[dict[str, str]]


class Layout:
    """Collections that hold each photo once. Photos are known by their place in the metadata."""

    def __init__(self, rows: Rows, collections: list[Any]) -> None:
        from apps.indexing.generations import live_generation
        from apps.search.query.corpus import Corpus, Member

        self.corpus = Corpus(Member(each, live_generation(each)) for each in collections)
        ids = {image.path: image.pk for each in collections for image in each.images.all()}
        self.ids = [ids[Path(row["path"]).name] for row in rows]
        self.places = {pk: place for place, pk in enumerate(self.ids)}
        self.seconds: list[float] = []

    def find(self, **search: Any) -> Ranking:
        from apps.search.query.finding import Search, find_in

        began, ranking = time.perf_counter(), find_in(self.corpus, Search(**search)).ranking
        self.seconds.append(time.perf_counter() - began)
        return replace(ranking, ids=np.array([self.places[pk] for pk in ranking.ids.tolist()]))

    def system(self, candidates: int) -> System:
        def page(_: Index, query: Query) -> Ranking:
            rounds = [
                Round([self.ids[at] for at in turn.shown], {self.ids[at]: m for at, m in turn.marks.items()})
                for turn in query.rounds
            ]
            with patch.object(federated, "CANDIDATES", candidates):
                return self.find(rounds=rounds, limit=PAGE)

        return page


def indexed(data: Path, name: str, rows: Rows, *, labelled: bool = False, **settings: Any) -> Any:
    from django.core.management import call_command

    from apps.library.models import Collection

    if not (folder := data.with_name(f"{data.name}-photos") / name).exists():
        folder.mkdir(parents=True)
        for row in rows:
            shutil.copy(datasets_folder() / PHOTOS / row["path"], folder)
        if labelled:
            lines = [f"{Path(row['path']).name},{row['label']},{row['split']}" for row in rows]
            (folder / "metadata.csv").write_text("\n".join(["path,label,split", *lines]))
        Collection.objects.create(name=name, folder=str(folder), public=True, **settings)
        call_command(
            "add", folder, name=name, quick=True, metadata=folder / "metadata.csv" if labelled else None
        )
    return Collection.objects.get(name=name)


def layouts(data: Path, rows: Rows) -> dict[str, Layout]:
    random, classes = np.random.default_rng(0), sorted({row["label"] for row in rows})
    homes = [random.choice(3, p=SHARES[classes.index(row["label"]) % 3]) for row in rows]
    parts = [[row for row, home in zip(rows, homes, strict=True) if home == each] for each in range(3)]
    print("Pictures in each collection:", *map(len, parts))
    plain = [indexed(data, f"part {number}", part) for number, part in enumerate(parts, 1)]
    wordless = indexed(data, "few concepts", parts[1], vocabulary=["indoors", "outdoors"])
    labelled = indexed(data, "labelled", parts[2], labelled=True)
    splits = {"one": [indexed(data, "whole", rows)], "three": plain, "mixed": [plain[0], wordless, labelled]}
    return {name: Layout(rows, collections) for name, collections in splits.items()}


def text_figures(layout: Layout, labels: list[str], wording: Callable[[str], str]) -> str:
    found = np.array(
        [
            np.equal(labels, label)[layout.find(text=wording(label), limit=len(labels)).ids]
            for label in sorted(set(labels))
        ]
    )
    precision, mean = found[:, :30].mean(), mean_average_precision(-np.indices(found.shape)[1], found)
    return f"precision at 30 {precision:.3f}, mAP {mean:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data folder, which later runs reuse. Photos go beside it")
    parser.add_argument("--targets", type=int, default=500)
    options = parser.parse_args()
    os.environ["LOOKALIKE_DATA"] = str(data := options.data.resolve())
    set_up()
    from apps.command import prepare_database

    prepare_database()
    rows = metadata_rows(datasets_folder() / PHOTOS)
    rows = [row | {"label": NAMES.get(row["label"], row["label"])} for row in rows]
    splits = layouts(data, rows)
    for kind, wording in WORDINGS.items():
        for name, layout in splits.items():
            print(f"By {kind}, {name}:", text_figures(layout, [row["label"] for row in rows], wording.format))

    with np.load(datasets_folder() / "searchers" / f"{PHOTOS}.npz") as searcher:
        by_path = dict(zip(searcher["paths"], searcher["vectors"], strict=True))
    eyes, (whole,) = np.array([by_path[row["path"]] for row in rows]), splits["one"].corpus
    numbering = replace(whole.generation.index, ids=np.arange(len(rows)))
    for name, candidates in (("one", 0), ("three", federated.CANDIDATES), ("three", FEW_CANDIDATES)):
        splits[name].seconds.clear()
        systems = {name: splits[name].system(candidates)}
        (curve,) = simulate(numbering, eyes, targets=options.targets, rounds=ROUNDS, systems=systems).curves
        found, ms = " ".join(f"{share:.3f}" for share in curve.found), 1000 * np.median(splits[name].seconds)
        print(f"Found by round, {name}, {candidates or 'all'} candidates: {found} ({ms:.0f} ms a round)")


if __name__ == "__main__":
    main()
