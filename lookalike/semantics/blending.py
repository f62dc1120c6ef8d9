"""Captions as evidence in the feedback loop's descriptor d_s (c, n), which holds independent probabilities.

Evidence adds to the log-odds, so that a captioned image's probabilities mean what any other image's do.
"""

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.evaluation.metrics import average_precision
from lookalike.semantics.calibration import fit_logistic, sigmoid
from lookalike.semantics.learning import Semantics
from lookalike.semantics.posteriors import row_blocks
from lookalike.semantics.validation import is_gain

# Log-odds that a mention adds.
MENTION = 4.0

_CERTAINTY = 1e-6
_FITTED_VALUES = 500_000


def with_regularised(content: Floats, semantics: Semantics, labels: Flags) -> tuple[Floats, float]:
    """`content` (c, n) with the regularised semantics of captioned images blended in, and their weight.

    `content` is out-of-fold on the rows with `labels` (n, c), and has no given labels in it yet. A logistic
    regression on both log-odds sets the weight and calibrates. Unless that finds the concepts better, the
    weight is 0 and `content` itself comes back.
    """
    evidence = semantics.evidence
    if evidence is None or not semantics.validation.strength:
        return content, 0.0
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
        return content, 0.0

    blended = np.array(content, dtype=np.float32)
    for block in row_blocks(len(evidence.rows)):
        rows = evidence.rows[block]
        blended[:, rows] = sigmoid(_terms(content[:, rows], evidence.posteriors[block].T) @ coefficients)
    return blended, float(coefficients[1] / (max(coefficients[0], 0) + coefficients[1]))


def with_mentions(content: Floats, mentions: Flags, captioned: Flags) -> Floats:
    """Float32 `content` (c, n), raised where a caption `mentions` (n, c) the concept (see `find_mentions`).

    A caption's silence counts against a concept, as far as `captioned` (n,) images that seem to show it
    usually say so. Otherwise merely having a caption would lift an image.
    """
    blended = np.array(content, dtype=np.float32)
    for concept in np.flatnonzero(mentions.any(axis=0)):
        probabilities, mentioned = content[concept, captioned], mentions[captioned, concept]
        recall = probabilities[mentioned].sum() / (probabilities.sum() + 1)
        shifts = np.where(mentioned, MENTION, np.log1p(-recall))
        blended[concept, captioned] = sigmoid(_log_odds(probabilities) + shifts)
    return blended


def _terms(machine: Floats, regularised: Floats) -> Floats:
    return np.stack([_log_odds(machine), _log_odds(regularised), np.ones(machine.shape)], axis=-1)


def _log_odds(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities.astype(np.float64), _CERTAINTY, 1 - _CERTAINTY)
    return np.log(clipped / (1 - clipped))
