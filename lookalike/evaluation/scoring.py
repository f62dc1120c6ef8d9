"""Marking one method's rankings of one database: mAP with intervals, a precision-recall curve, examples."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.evaluation.metrics import average_precision
from lookalike.evaluation.report import RECALLS, Estimate, Example, Hit, MethodResult
from lookalike.semantics.ris.qbse import directions

_RESAMPLES = 1000
_EXAMPLES = 6
_HITS = 8


@dataclass(frozen=True, eq=False)
class Space:
    """A method's vectors (n, k) for every row: as one of the `queries`, and as one of the `database`."""

    queries: Floats
    database: Floats


class Searches:
    """Those of the rows `queries` that have something to find among the rows `database`, itself aside."""

    def __init__(self, labels: Flags, queries: Integers, database: Integers) -> None:
        self.labels, self.database = labels, database
        self.members = np.ascontiguousarray(labels[database].T)
        others = self.members.sum(axis=1) - np.isin(queries, database)[:, None]
        self.queries = queries[(labels[queries] & (others > 0)).any(axis=1)]

    def mark(self, method: str, space: Space, *, seed: int = 0) -> MethodResult:
        precisions, curve = np.empty(len(self.queries)), np.zeros(len(RECALLS))
        for number, (_, scores, relevant) in enumerate(self._rank(space, self.queries)):
            precisions[number] = average_precision(scores, relevant)
            curve += precision_curve(scores, relevant) / len(self.queries)
        by_class = [precisions[members] for members in self.labels[self.queries].T]
        return MethodResult(
            str(method),
            bootstrap([precisions], seed=seed),
            bootstrap([group for group in by_class if len(group)], seed=seed),
            [float(group.mean()) if len(group) else None for group in by_class],
            curve.round(4).tolist(),
        )

    def examples(self, spaces: dict[str, Space], *, seed: int = 0) -> list[Example]:
        """Random queries of different classes, chosen without looking at their results."""
        shuffled = np.random.default_rng(seed).permutation(self.queries)
        firsts = np.unique(self.labels[shuffled].argmax(axis=1), return_index=True)[1]
        chosen = shuffled[np.sort(firsts)[:_EXAMPLES]]
        examples = [Example(int(row), np.flatnonzero(self.labels[row]).tolist(), {}) for row in chosen]
        for method, space in spaces.items():
            for example, (rows, scores, relevant) in zip(examples, self._rank(space, chosen), strict=True):
                best = np.argsort(-scores, kind="stable")[:_HITS]
                example.hits[str(method)] = [Hit(int(rows[place]), bool(relevant[place])) for place in best]
        return examples

    def _rank(self, space: Space, queries: Integers) -> Iterator[tuple[Integers, Floats, Flags]]:
        database = directions(space.database[self.database])
        for row, query in zip(queries, directions(space.queries[queries]), strict=True):
            others = self.database != row
            relevant = self.members[self.labels[row]].any(axis=0)
            yield self.database[others], (database @ query)[others], relevant[others]


def precision_curve(scores: Floats, relevant: Flags) -> Floats:
    """The best precision at each of RECALLS or beyond (Manning, Raghavan and Schütze 2008).

    Irrelevant items come first in a tie.
    """
    hits = np.sort(scores[relevant])[::-1]
    misses = np.sort(scores[~relevant])
    found = np.arange(1, len(hits) + 1)
    precisions = found / (found + len(misses) - np.searchsorted(misses, hits))
    return np.maximum.accumulate(precisions[::-1])[::-1][np.searchsorted(found / len(hits), RECALLS)]


def bootstrap(groups: list[Floats], *, seed: int = 0) -> Estimate:
    """The mean of the means of `groups`, with a percentile interval from resampling within each."""
    random = np.random.default_rng(seed)
    means = np.mean([random.choice(group, (_RESAMPLES, len(group))).mean(axis=1) for group in groups], axis=0)
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    return Estimate(float(np.mean([group.mean() for group in groups])), low, high)
