"""A simulated searcher who has one picture in mind, and starts with no words.

Round 1 is a random page. A target is found in the round whose page shows it. Until then the searcher scores
the page by cosine to the target, in vectors of their own, adds Gaussian noise, and likes the best.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats
from lookalike.evaluation.rivals import PAGE, System, systems_for
from lookalike.progress import OnProgress, no_progress
from lookalike.ranking.index import Index
from lookalike.ranking.query import Mark, Query, Round


@dataclass(frozen=True)
class Curve:
    system: str
    found: list[float]  # the share of targets found within 1, 2, ... rounds
    median_rounds: int | None  # the first round by which half are found; None if that is after the last


@dataclass(frozen=True)
class Simulation:
    images: int
    targets: int
    rounds: int
    noise: float
    picks: int
    seed: int
    curves: list[Curve]


@dataclass(frozen=True, eq=False)
class Searcher:
    vectors: Floats  # (n, e), in the order of the index
    noise: float = 0.5  # in standard deviations of a page's cosines
    picks: int = 2
    wrong_round: int | None = None  # in this round, the last pick is the picture least like the target

    def choose(self, target: int, page: Sequence[int], number: int, random: np.random.Generator) -> list[int]:
        """The places on `page`, which lists rows, that the searcher likes in round `number`."""
        seen = self.vectors[[target, *page]].astype(np.float64)
        seen /= np.maximum(np.linalg.norm(seen, axis=1, keepdims=True), 1e-12)
        cosines = seen[1:] @ seen[0]
        noisy = cosines + self.noise * cosines.std() * random.standard_normal(len(page))
        best = np.argsort(-noisy, kind="stable")[: self.picks].tolist()
        return [*best[:-1], int(cosines.argmin())] if number == self.wrong_round else best

    def rounds_to_find(self, index: Index, system: System, target: int, rounds: int, seed: int) -> float:
        """The round that shows row `target`, or infinity. All systems meet one first page and noise."""
        random = np.random.default_rng([seed, target])
        page = random.choice(len(index.ids), min(PAGE, len(index.ids)), replace=False).tolist()
        history: list[Round] = []
        for number in range(1, rounds + 1):
            if history:
                page = index.rows(system(index, Query(rounds=history)).ids).tolist()
            if target in page:
                return number
            shown = index.ids[page].tolist()
            liked = [shown[place] for place in self.choose(target, page, number, random)]
            history.append(Round(shown, dict.fromkeys(liked, Mark.LIKE)))
        return math.inf


def simulate(
    index: Index,
    searcher_vectors: Floats,
    *,
    targets: int = 500,
    rounds: int = 10,
    noise: float = 0.5,
    picks: int = 2,
    seed: int = 0,
    wrong_round: int | None = None,
    systems: Mapping[str, System] | None = None,
    progress: OnProgress = no_progress,
) -> Simulation:
    """Search for `targets` different images, or all if there are fewer, with each of `systems` or of ours.

    `searcher_vectors` (n, e) are the searcher's eyes. If they are the index's own, the result is optimistic.
    """
    images = len(index.ids)
    if len(searcher_vectors) != images or min(images, targets, rounds, picks) < 1:
        raise ValueError("A simulation needs a vector for each image, and a target, a round and a pick.")
    searcher = Searcher(searcher_vectors, noise, picks, wrong_round)
    wanted = np.random.default_rng(seed).choice(images, min(targets, images), replace=False).tolist()
    systems = systems or systems_for(index)
    taken = np.empty((len(wanted), len(systems)))
    for done, target in enumerate(wanted):
        taken[done] = [
            searcher.rounds_to_find(index, each, target, rounds, seed) for each in systems.values()
        ]
        progress(done + 1, len(wanted))
    curves = [_curve(name, column, rounds) for name, column in zip(systems, taken.T, strict=True)]
    return Simulation(images, len(wanted), rounds, noise, picks, seed, curves)


def _curve(system: str, taken: Floats, rounds: int) -> Curve:
    found = [float(np.mean(taken <= number)) for number in range(1, rounds + 1)]
    return Curve(system, found, next((number for number, share in enumerate(found, 1) if share >= 0.5), None))
