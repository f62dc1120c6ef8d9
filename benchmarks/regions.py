"""Finding small things in COCO's busy photos, through the served API, and what whole scenes pay for it.

    LOOKALIKE_DATASETS=FOLDER python -m benchmarks.regions [PART ...] [--keep FOLDER] [--quick] [--split test]

Lookalike gets all 1,000 photos, with no label or caption. A box is on the thing if its centre is.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import retrieval
from benchmarks.coco import SMALL, Coco, areas, read_coco
from benchmarks.datasets import datasets_folder, metadata_rows
from benchmarks.feedback import encoder
from benchmarks.installation import Installation, Site
from lookalike.arrays import Floats
from lookalike.evaluation.metrics import average_precision
from lookalike.imaging import decode
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.zero_shot import concept_vectors

TOP, PAGE, ROUNDS = 10, 15, 2


class Trial:
    def __init__(self, site: Site, coco: Coco) -> None:
        self.site, self.coco = site, coco
        self.places = {file.name: place for place, file in enumerate(coco.files)}
        self.things = [row for row, name in enumerate(coco.classes) if name != "person"]

    def results(self, **body: Any) -> list[dict[str, Any]]:
        found = self.site.search("coco", {"limit": 1000} | body)["results"]
        return [each for each in found if each["path"] in self.places]

    def scores(self, results: list[dict[str, Any]]) -> Floats:
        scores = np.full(len(self.places), -np.inf)
        scores[[self.places[each["path"]] for each in results]] = -np.arange(len(results))
        return scores

    def largest(self, row: int, path: str) -> list[float]:
        own = self.coco.boxes[self.coco.classes[row], path]
        return own[areas(own).argmax()].clip(0, 1).tolist()

    def precision(self, row: int, results: list[dict[str, Any]]) -> float:
        """Among those pictures alone. NaN if none of them shows the thing."""
        truth = np.array([self.coco.sizes[row, self.places[each["path"]]] > 0 for each in results])
        return average_precision(-np.arange(len(truth), dtype=float), truth) if truth.any() else np.nan

    @cached_property
    def by_name(self) -> list[list[dict[str, Any]]]:
        return [self.results(text=name, explain=True) for name in self.coco.classes]

    def names(self) -> None:
        everything, small = self.coco.mean_precisions(scores := np.array([*map(self.scores, self.by_name)]))
        print(f"Class names: mAP {everything:.3f}, and {small:.3f} for things under {SMALL:.0%} of the frame")
        print(f"With the classes that have fewer such photos: {self.coco.mean_precisions(scores, 1)[1]:.3f}")
        strong = np.array([self.scores([each for each in own if each["strong"]]) for own in self.by_name])
        precision, recall = self.coco.precision_and_recall(np.isfinite(strong))
        print(f"Strong matches: precision {precision:.3f}, large things found {recall:.3f}")
        centred, overlaps = [], []
        for row in self.things:
            for each in self.by_name[row][:TOP]:
                if (true := self.coco.boxes.get((self.coco.classes[row], each["path"]))) is not None:
                    box = np.array(each.get("box") or (-1, -1, -1, -1))
                    centre = (box[:2] + box[2:]) / 2
                    centred.append(((true[:, :2] <= centre) & (centre <= true[:, 2:])).all(axis=1).any())
                    shared = areas(np.hstack([np.maximum(true, box)[:, :2], np.minimum(true, box)[:, 2:]]))
                    overlaps.append((shared / (areas(true) + areas(box) - shared)).max())
        print(f"The box is on the thing for {np.mean(centred):.1%} of {len(centred)} in the top {TOP}.")
        print(f"Their median intersection over union is {np.median(overlaps):.2f}.")

    def captions(self) -> None:
        found = [self.results(text=caption, limit=1) for caption in self.coco.captions]
        hits = [
            bool(own) and own[0]["path"] == file.name
            for own, file in zip(found, self.coco.files, strict=True)
        ]
        print(f"COCO's first captions: recall at 1 {np.mean(hits):.3f}")

    def pascal(self) -> None:
        rows = metadata_rows(datasets_folder() / "pascal_sentences")
        named = [row | {"path": Path(row["path"]).name} for row in rows]
        for figure, value in retrieval.measure(self.site, "pascal", named).items():
            print(f"Pascal Sentences, {figure}: {value:.3f}")
        people = self.site.search("pascal", {"text": "person", "limit": 1, "explain": True})["strong_total"]
        print(f"Pascal Sentences, clear matches for people: {people}")

    def parts(self) -> None:
        """Each class's last photo is the example, and its largest box the part."""
        precisions = []
        for row in self.things:
            if own := [each for each in self.by_name[row] if self.coco.sizes[row, self.places[each["path"]]]]:
                source = max(own, key=lambda each: each["path"])
                box = self.largest(row, source["path"])
                asked = (
                    {"examples": [{"id": source["id"]}]},
                    {"examples": [{"id": source["id"], "box": box}]},
                    {"rounds": [{"marks": {source["id"]: {"box": box}}}]},
                )
                others = (
                    [each for each in self.results(**body) if each["id"] != source["id"]] for body in asked
                )
                precisions.append([self.precision(row, results) for results in others])
        whole, cut_out, marked = np.nanmean(precisions, axis=0)
        print(f"From one photo, mAP: whole {whole:.3f}, a part {cut_out:.3f}, a mark with a box {marked:.3f}")

    def feedback(self) -> None:
        """Every true result of a page is liked. The words alone are measured on the same unseen photos."""
        hardest = sorted(
            self.things, key=lambda row: np.nan_to_num(self.precision(row, self.by_name[row]), nan=2)
        )
        hardest = hardest[: len(hardest) // 3]
        for title, is_boxed in (("without", False), ("with", True)):
            figures = np.array([self._after_marks(row, is_boxed) for row in self.things])
            for among, rows in (("all", self.things), ("the hardest third", hardest)):
                before, after = np.nanmean(figures[np.isin(self.things, rows)], axis=0)
                print(f"{ROUNDS} rounds of marks {title} boxes, {among}: mAP {before:.3f} to {after:.3f}")

    def _after_marks(self, row: int, is_boxed: bool) -> tuple[float, float]:
        rounds, results = [], self.by_name[row]
        for _ in range(ROUNDS):
            marks = {
                each["id"]: {"box": self.largest(row, each["path"])} if is_boxed else "like"
                for each in results[:PAGE]
                if self.coco.sizes[row, self.places[each["path"]]]
            }
            rounds.append({"shown": [each["id"] for each in results[:PAGE]], "marks": marks})
            results = self.results(text=self.coco.classes[row], rounds=rounds)
        unseen = {each["id"] for each in results}
        by_words = [each for each in self.by_name[row] if each["id"] in unseen]
        return self.precision(row, by_words), self.precision(row, results)

    def tiles(self) -> None:
        """The peer: no regions, but a pass over each quarter, as in SeeSaw."""
        names = concept_vectors(self.coco.classes, encoder().embed_texts)
        names -= concept_vectors(everyday_concepts(), encoder().embed_texts).mean(axis=0)
        lifts, began = [], time.process_time()
        for file in self.coco.files:
            pixels = decode(file).pixels
            quarters = [
                each for half in np.array_split(pixels, 2) for each in np.array_split(half, 2, axis=1)
            ]
            lifts.append(np.array([*map(encoder().embed_image, (pixels, *quarters))]) @ names.T)
        cost = 1000 * (time.process_time() - began) / len(lifts)
        whole, best = np.array(lifts)[:, 0].T, np.array(lifts)[:, 1:].max(axis=1).T
        for title, scores in (("The whole picture", whole), ("The best tile", best), ("Both", whole + best)):
            print(
                "{}: mAP {:.3f}, and {:.3f} for small things".format(
                    title, *self.coco.mean_precisions(scores)
                )
            )
        print(f"Those five passes take {cost:.0f} ms of processor time.")


PARTS: dict[str, Callable[[Trial], None]] = {
    part.__name__: part
    for part in (Trial.names, Trial.captions, Trial.pascal, Trial.parts, Trial.feedback, Trial.tiles)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keeps the indexes for the next run")
    parser.add_argument("--quick", action="store_true", help="after the first look alone")
    parser.add_argument("--split", choices=("train", "test"), help="score only that half of COCO")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"LOOKALIKE_CLOSER_LOOK": "0"} if options.quick else {}
        lookalike = Installation((options.keep or Path(scratch)) / "data", settings)
        for name, folder in (("coco", "coco"), ("pascal", "pascal_sentences")):
            lookalike.run("add", datasets_folder() / folder / "images", "--name", name, "--public")
        with lookalike.serve() as site:
            trial = Trial(site, read_coco(datasets_folder() / "coco", options.split))
            for part in options.parts or PARTS:
                PARTS[part](trial)


if __name__ == "__main__":
    main()
