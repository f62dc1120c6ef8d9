"""Finding one picture, and collecting many, on Pascal Sentences and Flowers-17.

    python -m benchmarks.feedback [PART ...] [--cache FOLDER]

The collections are indexed without labels or captions, except that Portmanteau learns from the `train` rows.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from zlib import crc32

import numpy as np
from platformdirs import user_cache_path

from benchmarks.collector import collect
from benchmarks.datasets import datasets_folder, metadata_rows
from lookalike import colour
from lookalike.arrays import Flags, Floats, Pixels
from lookalike.encoder import DEFAULT_MODEL, Encoder, prepare
from lookalike.evaluation.rivals import ADAPTIVE, CLASSIC, EmbeddedQuery, System, systems_for
from lookalike.evaluation.searcher import Simulation, simulate
from lookalike.imaging.decoding import decode
from lookalike.ranking.calibration import measure
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Goal, Query
from lookalike.regions.codes import Codes
from lookalike.regions.looks import first_look
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.thesaurus import build_thesaurus, known_words
from lookalike.semantics.zero_shot import ZeroShot, concept_vectors
from lookalike.visual_words.portmanteau import train_portmanteau
from lookalike.visual_words.vocabularies import SAMPLE_PICTURES, learn_vocabularies

SETS = ("pascal_sentences", "flowers17")


@cache
def encoder() -> Encoder:
    return Encoder(prepare(DEFAULT_MODEL, user_cache_path("lookalike")), threads=2)


class Photos:
    def __init__(self, name: str, cache: Path | None) -> None:
        self.name, self.cache = name, cache
        self.rows = metadata_rows(datasets_folder() / name)
        self.names = sorted({row["label"] for row in self.rows})
        self.labels = np.array([[row["label"] == name for name in self.names] for row in self.rows])
        self.train = np.array([row["split"] == "train" for row in self.rows])
        with np.load(datasets_folder() / "searchers" / f"{name}.npz") as searcher:
            by_path = dict(zip(searcher["paths"], searcher["vectors"], strict=True))
        self.eyes = np.array([by_path[row["path"]] for row in self.rows])

    @cached_property
    def pictures(self) -> list[Pixels]:
        return [decode(datasets_folder() / self.name / row["path"]).pixels for row in self.rows]

    @cached_property
    def regions(self) -> Codes:
        """Of the first look: (n, 16, width)."""
        return self.kept(
            "regions", lambda: np.stack([first_look(encoder(), each).regions for each in self.pictures])
        )

    @cached_property
    def embeddings(self) -> Floats:
        return self.kept("embeddings", lambda: np.stack([*map(encoder().embed_image, self.pictures)]))

    @cached_property
    def layouts(self) -> Floats:
        return self.kept("layouts", lambda: np.array([colour.layout(each).ravel() for each in self.pictures]))

    @cached_property
    def zero_shot(self) -> ZeroShot:
        model = encoder()

        def vectors_of(texts: Sequence[str]) -> Floats:
            return self.kept(
                f"texts-{crc32(repr(texts).encode())}", lambda: concept_vectors(texts, model.embed_texts)
            )

        background = vectors_of(known_words())[: len(everyday_concepts())]
        return ZeroShot(
            model.embed_texts, background, model.logit_scale, model.logit_bias, build_thesaurus(vectors_of)
        )

    @cached_property
    def baselines(self) -> Floats:
        return self.zero_shot.baselines(self.embeddings)

    @cached_property
    def index(self) -> Index:
        content = self.zero_shot.probabilities(self.zero_shot.background, self.embeddings, self.baselines)
        return self.index_of(content, self.embeddings)

    @cached_property
    def portmanteau_index(self) -> Index:
        described = self.kept("portmanteau", self.describe_by_portmanteau)
        return self.index_of(described[:, : len(self.names)].T.copy(), described[:, len(self.names) :].copy())

    @cached_property
    def kinds(self) -> list[tuple[Query, Flags]]:
        return [(self.asking(name), members) for name, members in zip(self.names, self.labels.T, strict=True)]

    def asking(self, text: str) -> Query:
        """As the site reads words: a concept if they name one, and otherwise free text."""
        subjects, concepts = self.zero_shot.subjects(self.embeddings), everyday_concepts()
        match = self.zero_shot.match(text, self.embeddings, self.baselines, subjects)
        if text.lower() in concepts:
            return EmbeddedQuery(concepts=[concepts.index(text.lower())], text_vector=match.vector)
        return EmbeddedQuery(phrase=match.relative, text_vector=match.vector)

    def index_of(self, content: Floats, vectors: Floats) -> Index:
        flat = self.layouts
        bands, layouts = colour.bands(flat.reshape(len(flat), 3, 3, -1)).T.copy(), flat.T.copy()
        cues, calibration = (Cue(content), Cue(bands)), measure(vectors, layouts)
        return Index(np.arange(len(flat)), *cues, vectors=vectors, layouts=layouts, calibration=calibration)

    def describe_by_portmanteau(self) -> Floats:
        """(n, c + J): each image's concept probabilities, then the square root of its histogram."""
        train = np.flatnonzero(self.train)
        sample = [self.pictures[row] for row in np.random.default_rng(0).permutation(train)[:SAMPLE_PICTURES]]
        vocabularies = learn_vocabularies(sample, len(sample))
        words = [vocabularies.words(pixels) for pixels in self.pictures]
        labeller = train_portmanteau([words[row] for row in train], self.labels[train], vocabularies.sizes)
        content = labeller.probabilities(words)
        content[:, train] = labeller.held_out
        whole = labeller.histograms(words)[:, : len(labeller.cluster_concepts)]
        return np.hstack([content.T, np.sqrt(whole / whole.sum(axis=1, keepdims=True))])

    def kept(self, name: str, compute: Callable[[], Floats]) -> Floats:
        if self.cache is None:
            return compute()
        if not (path := self.cache / f"{self.name}-{name}.npy").exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            np.save(path, compute())
        return np.load(path)


def only(index: Index, *names: str) -> dict[str, System]:
    return {name: systems_for(index)[name] for name in names}


def with_goal(index: Index, goal: Goal) -> dict[str, System]:
    adaptive = systems_for(index)[ADAPTIVE]
    return {f"{ADAPTIVE}, goal {goal}": lambda index, query: adaptive(index, replace(query, goal=goal))}


def show(title: str, simulation: Simulation) -> None:
    print(f"  {title}: found within 1 to {simulation.rounds} rounds, and the median")
    for curve in simulation.curves:
        median = curve.median_rounds or f"over {simulation.rounds}"
        print(f"    {curve.system:<30}", *(f"{share:.3f}" for share in curve.found), "", median, flush=True)


def one(photos: Photos) -> None:
    show("One picture", simulate(photos.index, photos.eyes))


def harder(photos: Photos) -> None:
    index, eyes, systems = photos.index, photos.eyes, only(photos.index, CLASSIC, ADAPTIVE)
    show("Twice the noise", simulate(index, eyes, noise=1, systems=systems))
    show("One pick a round", simulate(index, eyes, picks=1, systems=systems))
    show("A wrong pick in round 2", simulate(index, eyes, wrong_round=2, systems=systems))
    systems = only(index, ADAPTIVE) | with_goal(index, Goal.ONE)
    show("Six picks a round", simulate(index, eyes, picks=6, rounds=5, systems=systems))


def many(photos: Photos) -> None:
    systems = systems_for(photos.index) | with_goal(photos.index, Goal.MANY)
    hauls = (collect(photos.index, photos.kinds, rejecting=each, systems=systems) for each in (False, True))
    print("  Many of a kind: left unfound with likes alone, and with rejections too")
    for liking, rejecting in zip(*hauls, strict=True):
        print(f"    {liking.system:<30}{sum(liking.unfound):>5}{sum(rejecting.unfound):>5}")


def portmanteau(photos: Photos) -> None:
    index = photos.portmanteau_index
    show("Portmanteau alone", simulate(index, photos.eyes, systems=only(index, CLASSIC, ADAPTIVE)))


PARTS = {part.__name__: part for part in (one, harder, many, portmanteau)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--cache", type=Path, help="a folder that keeps features for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    for name in SETS:
        print(name)
        photos = Photos(name, arguments.cache)
        for part in arguments.parts or PARTS:
            PARTS[part](photos)


if __name__ == "__main__":
    main()
