"""Captions as evidence in the feedback loop's descriptor d_s (c, n), which holds independent probabilities.

Evidence adds to the log-odds, so that a captioned image's probabilities mean what any other image's do.
"""

from collections.abc import Iterator

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Flags, Floats, Integers
from lookalike.evaluation.metrics import average_precision
from lookalike.rows import blocks
from lookalike.semantics.labellers.platt import fit_logistic, sigmoid
from lookalike.semantics.ris.learning import Semantics
from lookalike.semantics.ris.validation import is_gain

# The weight of captions that predict the machine's log-odds perfectly. It falls with the variance explained.
CAPTION_SHARE = 0.6
# A mention adds at least this many log-odds, and enough to bring its concept's mentions to about MENTIONED.
LEAST_RAISE = 0.25
MENTIONED = 0.3

_PENALTY = 0.5
_CERTAINTY = 1e-6
_FITTED_VALUES = 500_000


def blend_regularised(content: Matrix, semantics: Semantics, labels: Flags) -> float:
    """Blend the regularised semantics of captioned images into `content` (c, n), and return their weight.

    `content` is out-of-fold on the rows with `labels` (n, c), and has no given labels in it yet. A logistic
    regression on both log-odds sets the weight and calibrates. Unless that finds the concepts better, the
    weight is 0 and `content` stays as it is.
    """
    evidence = semantics.evidence
    if evidence is None or not semantics.validation.strength:
        return 0.0
    fitted = np.random.default_rng(0).permutation(np.flatnonzero(evidence.trained))
    fitted = fitted[: _FITTED_VALUES // len(content)]
    machine, truth = content[:, evidence.rows[fitted]], labels[evidence.rows[fitted]].T
    terms = _terms(machine, evidence.posteriors[fitted].T)
    # Platt's softened targets keep the fit finite when the evidence separates the classes.
    targets = np.where(truth, 1 - 1 / (truth.sum() + 2), 1 / ((~truth).sum() + 2))
    coefficients = fit_logistic(terms.reshape(-1, 3), targets.ravel())
    gains = [
        average_precision(after, relevant) - average_precision(before, relevant)
        for before, after, relevant in zip(machine, terms @ coefficients, truth, strict=True)
        if relevant.any()
    ]
    if coefficients[1] <= 0 or not is_gain(np.array(gains)):
        return 0.0

    for block in blocks(len(evidence.rows)):
        rows = evidence.rows[block]
        content[:, rows] = sigmoid(_terms(content[:, rows], evidence.posteriors[block].T) @ coefficients)
    return float(coefficients[1] / (max(coefficients[0], 0) + coefficients[1]))


def blend_mentions(content: Matrix, mentions: Flags) -> None:
    """Inform `content` (c, n) by what the images' captions mention (n, c).

    With no labels, the machine's own log-odds teach a text model, and a captioned image moves part of the way
    to what its words predict. That leaves each concept's mean where it was, so a caption alone lifts nothing.
    Then every mention raises its concept, and by more if the machine cannot see it, as with a person's name.
    """
    rows, floors = np.flatnonzero(mentions.any(axis=1)), {}
    for concept in np.flatnonzero(mentions.any(axis=0)).tolist():
        guesses = content[concept, named := np.flatnonzero(mentions[:, concept])]
        unseen = _log_odds(np.array(MENTIONED)) - _log_odds(guesses.mean())
        floors[concept] = named, sigmoid(_log_odds(guesses) + max(LEAST_RAISE, float(unseen)))
    if len(rows) > 1:
        _move_towards_captions(content, mentions, rows)
    for concept, (named, floor) in floors.items():
        content[concept, named] = np.maximum(content[concept, named], floor)


def _move_towards_captions(content: Matrix, mentions: Flags, rows: Integers) -> None:
    """Ridge regression from unit rows of mentions to log-odds, leaving each row out as `linear` does."""
    parts = [rows[block] for block in blocks(len(rows))]

    def pairs() -> Iterator[tuple[Floats, Floats]]:
        for block in parts:
            words = mentions[block] / np.sqrt(mentions[block].sum(axis=1, keepdims=True))
            yield np.column_stack([words, np.ones(len(block))]), _log_odds(content[:, block].T)

    def residuals(words: Floats, odds: Floats) -> Floats:
        leverages = np.einsum("nw,nw->n", words @ inverse, words)
        return (odds - words @ weights) / (1 - leverages[:, None])

    # The last column is the intercept, which has no penalty.
    gram = np.diag([_PENALTY] * len(content) + [0.0])
    moments, squares = np.zeros((len(gram), len(content))), 0.0
    for words, odds in pairs():
        gram += words.T @ words
        moments += words.T @ odds
        squares += float(np.vdot(odds, odds))
    inverse = np.linalg.inv(gram)
    weights = inverse @ moments
    spread = squares - moments[-1] @ moments[-1] / len(rows)
    unexplained = sum(float(np.sum(residuals(*pair) ** 2)) for pair in pairs())
    if unexplained < spread:
        share = CAPTION_SHARE * (1 - unexplained / spread)
        for block, (words, odds) in zip(parts, pairs(), strict=True):
            content[:, block] = sigmoid(odds - share * residuals(words, odds)).T


def _terms(machine: Floats, regularised: Floats) -> Floats:
    return np.stack([_log_odds(machine), _log_odds(regularised), np.ones(machine.shape)], axis=-1)


def _log_odds(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities.astype(np.float64), _CERTAINTY, 1 - _CERTAINTY)
    return np.log(clipped / (1 - clipped))
