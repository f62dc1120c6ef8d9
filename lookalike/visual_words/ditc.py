"""Divisive information-theoretic clustering of words (Dhillon, Mallela and Kumar 2003).

Merging words loses mutual information with the classes: the sum over words of p(word) times the KL divergence
from p(class|word) to its cluster's centre. DITC is k-means under that divergence, so the loss never rises.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numba
import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.parallel import in_parallel
from lookalike.rows import EVERY, blocks

# A block's scores against 500 centres stay in the processor's cache.
_BLOCK_WORDS = 512
# What a thread takes at a time.
_PIECE_WORDS = 16 * _BLOCK_WORDS
# Stands in for a probability of zero under a logarithm.
_TINY = np.float32(1e-30)
# Nats below which a divergence is float32 rounding.
_ROUNDING = 1e-5


class ClassGivenWord(Protocol):
    """p(class|word), (b, c), for any slice of the words: an array (w, c), or a `ProductWords`."""

    def __getitem__(self, words: slice, /) -> Floats: ...


class ProductWords:
    """The M * N pairs of a shape word s and a colour word k, numbered s * N + k, made a block at a time.

    p(s, k, class) is proportional to `shape[s, class] * colour[k, class]`, for factors (M, c) and (N, c).
    `mass` (M * N,) is p(word), and a slice gives p(class|word).
    """

    def __init__(self, shape: Floats, colour: Floats) -> None:
        self._shape, self._colour = (
            np.ascontiguousarray(factor / (factor.max() or 1), dtype=np.float32) for factor in (shape, colour)
        )
        self._totals = (self._shape.astype(np.float64) @ self._colour.T).ravel()
        self.mass: Floats = self._totals / (self._totals.sum() or 1)

    def __getitem__(self, words: slice, /) -> Floats:
        return _products(self._shape, self._colour, self._totals, np.arange(*words.indices(len(self.mass))))


@dataclass(frozen=True, eq=False)
class Clustering:
    """Each word's cluster, `assignment` (w,), and the mutual information that merging them loses, in nats."""

    assignment: Integers
    lost_information: float


def compress(
    class_given_word: ClassGivenWord,
    mass: Floats,
    clusters: int,
    *,
    iterations: int = 20,
    tolerance: float = 5e-3,
    seed: int = 0,
) -> Integers:
    """A cluster number below `clusters` for each word: shape (w,). `mass` (w,) is proportional to p(word).

    Stops after `iterations`, or once one recovers less than the share `tolerance` of the lost information.
    A word of no mass joins its nearest cluster. With too few distinct words, some clusters stay empty.
    """
    steps = refinements(class_given_word, mass, clusters, seed=seed)
    current = next(steps)
    for following in islice(steps, iterations):
        before, current = current.lost_information, following
        if before - current.lost_information <= tolerance * max(before, _ROUNDING):
            break
    return current.assignment


def refinements(
    class_given_word: ClassGivenWord, mass: Floats, clusters: int, *, seed: int = 0
) -> Iterator[Clustering]:
    """The starting clusters, and then the clusters after each iteration, without end."""
    if clusters < 1 or not len(mass):
        raise ValueError("Clustering needs at least one word and one cluster.")
    words = _Words(class_given_word, mass)
    assignment = _start(words, clusters, np.random.default_rng(seed))
    joint: Floats = np.zeros((clusters, words.classes))
    for rows, block in words.blocks():
        _accumulate(joint, assignment[rows], words.mass[rows], block)
    while True:
        centres = joint / np.maximum(joint.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        log_centres = np.log(np.maximum(centres, _TINY))
        lost = -np.sum(joint * log_centres) - words.mass @ words.entropy
        yield Clustering(assignment, max(float(lost), 0.0))
        assignment, divergence, joint = _reassign(words, log_centres, np.flatnonzero(joint.any(axis=1)))
        _reseed(words, assignment, divergence, joint)


class _Words:
    """The words block by block, and what one pass learns about each."""

    def __init__(self, class_given_word: ClassGivenWord, mass: Floats) -> None:
        self._source = class_given_word
        total = mass.sum(dtype=np.float64)
        self.mass = mass.astype(np.float64) / total if total else np.zeros(len(mass))
        self.classes = class_given_word[0:1].shape[1]
        self.entropy, self.confidence = np.empty((2, len(mass)))
        self.likeliest, self.runner_up = np.empty((2, len(mass)), dtype=np.intp)
        for rows, block in self.blocks():
            logs = np.log(np.maximum(block, _TINY))
            self.entropy[rows] = -np.vecdot(block, logs)
            likeliest = self.likeliest[rows] = block.argmax(axis=1)
            self.confidence[rows] = block[np.arange(len(block)), likeliest]
            logs[np.arange(len(block)), likeliest] = -np.inf
            self.runner_up[rows] = logs.argmax(axis=1)

    def read(self, rows: slice) -> Floats:
        block = np.ascontiguousarray(self._source[rows], dtype=np.float32)
        # A word that never occurs may have 0 / 0 for a distribution.
        return block if self.mass[rows].all() else np.nan_to_num(block)

    def blocks(self, piece: slice = EVERY) -> Iterator[tuple[slice, Floats]]:
        start, stop, _ = piece.indices(len(self.mass))
        for rows in blocks(stop, _BLOCK_WORDS, start=start):
            yield rows, self.read(rows)


def _start(words: _Words, clusters: int, rng: np.random.Generator) -> Integers:
    """Groups the words by their likeliest class, and pools or splits the groups to make `clusters`."""
    group_mass = np.bincount(words.likeliest, words.mass, words.classes)
    groups = np.count_nonzero(group_mass)
    if not 0 < groups < clusters:
        heaviest_first = np.argsort(-group_mass, kind="stable")
        return np.argsort(heaviest_first)[words.likeliest] % clusters
    # Each group has one cluster, and a share of the rest that goes by its mass.
    spare = np.rint(np.cumsum(group_mass) * (clusters - groups)).astype(np.intp)
    pieces = (group_mass > 0) + np.diff(spare, prepend=0)
    # Words with the same runner-up and a like confidence are close, so runs in this order make good pieces.
    runner_up = rng.permutation(words.classes)[words.runner_up]
    order = np.argsort(words.likeliest * words.classes + runner_up + words.confidence / 2)
    group, mass = words.likeliest[order], words.mass[order]
    # Group g's mass is stretched over its pieces' stretch of the cluster numbers.
    widths = mass * (pieces / np.where(group_mass > 0, group_mass, 1))[group]
    assignment = np.empty(len(order), dtype=np.intp)
    assignment[order] = np.minimum(np.cumsum(widths) - widths / 2, clusters - 1)
    return assignment


def _reassign(words: _Words, log_centres: Floats, occupied: Integers) -> tuple[Integers, Floats, Floats]:
    """Each word's nearest `occupied` centre (w,), its divergence (w,), and p(cluster, class) (J, c)."""
    assignment, cross_entropy = np.zeros(len(words.mass), dtype=np.intp), np.zeros(len(words.mass))
    columns = np.ascontiguousarray(log_centres[occupied].T, dtype=np.float32)

    def reassign(piece: slice) -> Floats:
        joint = np.zeros_like(log_centres)
        for rows, block in words.blocks(piece):
            closeness = block @ columns
            nearest = closeness.argmax(axis=1)
            assignment[rows] = occupied[nearest]
            cross_entropy[rows] = -closeness[np.arange(len(block)), nearest]
            _accumulate(joint, assignment[rows], words.mass[rows], block)
        return joint

    pieces = blocks(len(words.mass), _PIECE_WORDS) if len(occupied) else []
    joint = sum(in_parallel(reassign, pieces), np.zeros_like(log_centres))
    return assignment, cross_entropy - words.entropy, joint


def _reseed(words: _Words, assignment: Integers, divergence: Floats, joint: Floats) -> None:
    """Gives each empty cluster one of the words that lose the most, in place. Alone, a word loses nothing."""
    members = np.bincount(assignment[words.mass > 0], minlength=len(joint))
    empty = list(np.flatnonzero(members == 0))
    if not empty:
        return
    candidates = np.flatnonzero((divergence > _ROUNDING) & (words.mass > 0))
    for word in candidates[np.argsort(-(words.mass * divergence)[candidates])]:
        source = assignment[word]
        if members[source] > 1:
            members[source] -= 1
            assignment[word] = target = empty.pop()
            joint[target] = words.mass[word] * words.read(slice(word, word + 1))[0]
            joint[source] = np.maximum(joint[source] - joint[target], 0)
            if not empty:
                return


@numba.njit(cache=True, nogil=True)
def _accumulate(joint: Floats, assignment: Integers, mass: Floats, block: Floats) -> None:
    for word in range(len(block)):
        sums, weight, distribution = joint[assignment[word]], mass[word], block[word]
        for label in range(len(sums)):
            sums[label] += weight * distribution[label]


@numba.njit(cache=True, nogil=True)
def _products(shape: Floats, colour: Floats, totals: Floats, words: Integers) -> Floats:
    block = np.empty((len(words), shape.shape[1]), dtype=np.float32)
    for row, word in enumerate(words):
        first, second = shape[word // len(colour)], colour[word % len(colour)]
        scale = np.float32(1 / totals[word] if totals[word] > _TINY else 0)
        for label in range(len(first)):
            block[row, label] = first[label] * scale * second[label]
    return block
