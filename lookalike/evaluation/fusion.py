"""Six ways to use shape and colour in a bag of words, compared on one labelled collection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Flags, Floats, Integers, Pixels
from lookalike.evaluation.metrics import accuracy, mean_average_precision
from lookalike.progress import OnProgress, no_progress
from lookalike.semantics.labellers.platt import assign_folds, fit_pooled_platt, platt_probabilities
from lookalike.semantics.labellers.svm import held_out_scores, out_of_fold_scores
from lookalike.visual_words.fusions import (
    colour_attention_kernel,
    cue_kernel,
    late_fusion_kernel,
    learn_early_fusion,
)
from lookalike.visual_words.patches import extract_patches, patch_boxes
from lookalike.visual_words.portmanteau import COST, FOLDS, merit, train_portmanteau
from lookalike.visual_words.product import class_statistics
from lookalike.visual_words.vocabularies import (
    SAMPLE_PICTURES,
    Sizes,
    Words,
    fit_vocabularies,
    sample_patches,
)

COSTS = (3.0, COST)
EARLY_WEIGHTS = (0.6, 0.8, 0.95)
LATE_WEIGHTS = (0.2, 0.35, 0.5, 0.65, 0.8, 0.9)
GAMMAS = (0.5, 1.0, 2.0)

_METHODS = 6


@dataclass(frozen=True)
class FusionResult:
    """One method's figures on the rows that it did not train on, and the `parameters` it chose, in words."""

    method: str
    accuracy: float
    mean_precision: float
    parameters: str


def compare_fusions(
    pictures: Sequence[Pixels],
    labels: Flags,
    train: Flags,
    *,
    seed: int = 0,
    progress: OnProgress = no_progress,
) -> list[FusionResult]:
    """Train each method on the rows flagged in `train` (n,) and score it on the others; `labels` is (n, c).

    Vocabularies and parameters come from the training rows alone. `pictures` may be lazy: each is read once,
    and those in the vocabularies' sample twice. Memory and time grow with the square of n.
    """
    if not (labels[train].any() and labels[~train].any()):
        raise ValueError("A comparison needs labelled images both to train on and to test on.")
    learning = np.flatnonzero(train)
    sampled = np.random.default_rng(seed).permutation(learning)[:SAMPLE_PICTURES].tolist()
    # A method counts for a sixth of the pictures, so that the methods fill about half of the progress bar.
    share, done = len(pictures) // _METHODS + 1, 0
    total = len(sampled) + len(pictures) + _METHODS * share

    def advance(steps: int = 1) -> None:
        nonlocal done
        done += steps
        progress(done, total)

    sample = sample_patches((pictures[row] for row in sampled), seed=seed, progress=lambda _: advance())
    vocabularies = fit_vocabularies(sample, seed=seed)
    early = [learn_early_fusion(sample, vocabularies, weight, seed=seed) for weight in EARLY_WEIGHTS]
    words: list[Words] = []
    joined: list[list[Integers]] = [[] for _ in early]
    for pixels in pictures:
        patches = extract_patches(pixels)
        words.append(vocabularies.quantise(patches, patch_boxes(*pixels.shape[:2])))
        for terms, fusion in zip(joined, early, strict=True):
            terms.append(fusion.terms(patches))
        advance()

    sizes = vocabularies.sizes
    shape = cue_kernel([image["shape"] for image in words], words, sizes[0])
    colour = cue_kernel([image["colour"] for image in words], words, sizes[1])
    colour_given_class = class_statistics(words, labels, sizes, learning).colour
    candidates: dict[str, Iterable[tuple[str, Floats]]] = {
        "Shape alone": [("", shape)],
        "Colour alone": [("", colour)],
        "Early fusion": (
            (f"shape weight {fusion.weight}, ", cue_kernel(terms, words, len(fusion.centres)))
            for terms, fusion in zip(joined, early, strict=True)
        ),
        "Late fusion": (
            (f"shape weight {weight}, ", late_fusion_kernel(shape, colour, weight)) for weight in LATE_WEIGHTS
        ),
        "Colour attention": (
            (f"γ {gamma}, ", colour_attention_kernel(words, sizes[0], colour_given_class, gamma))
            for gamma in GAMMAS
        ),
    }
    results = []
    for method, kernels in candidates.items():
        results.append(_marked(method, *_best_kernel(kernels, labels, train, seed), labels[~train]))
        advance(share)
    results.append(_marked("Portmanteau", *_portmanteau(words, sizes, labels, train, seed), labels[~train]))
    advance(share)
    return results


def _best_kernel(
    kernels: Iterable[tuple[str, Floats]], labels: Flags, train: Flags, seed: int
) -> tuple[str, Floats]:
    """The parameters that validate best, and the probabilities (c, t) that they give the test rows."""
    known, best = labels[train], -1.0
    folds = assign_folds(known, FOLDS, seed=seed)
    for setting, kernel in kernels:
        among_known = kernel[np.ix_(train, train)]
        for cost in COSTS:
            scores = out_of_fold_scores(among_known, known, folds, cost=cost)
            if (reached := merit(scores, known)) > best:
                best, chosen = reached, (setting, kernel, cost, scores)
    setting, kernel, cost, scores = chosen
    tested = held_out_scores(kernel, labels, ~train, cost=cost)
    return f"{setting}C {cost:g}", platt_probabilities(tested, *fit_pooled_platt(scores, known)).T


def _portmanteau(
    words: Sequence[Words], sizes: Sizes, labels: Flags, train: Flags, seed: int
) -> tuple[str, Floats]:
    known, tested = ([words[row] for row in np.flatnonzero(rows).tolist()] for rows in (train, ~train))
    labeller = train_portmanteau(known, labels[train], sizes, seed=seed)
    return f"α {labeller.alpha}, C {COST:g}", labeller.probabilities(tested)


def _marked(method: str, parameters: str, probabilities: Floats, labels: Flags) -> FusionResult:
    precision = mean_average_precision(probabilities, labels.T)
    return FusionResult(method, accuracy(probabilities.T, labels), precision, parameters)
