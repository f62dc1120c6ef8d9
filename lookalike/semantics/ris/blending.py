"""Captions as evidence in the feedback loop's descriptor d_s (c, n), which holds independent probabilities.

Evidence adds to the log-odds, so that a captioned image's probabilities mean what any other image's do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.evaluation.metrics import average_precision
from lookalike.rows import blocks
from lookalike.semantics.captions import CaptionConcepts, named_concepts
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


@dataclass(frozen=True, eq=False)
class RegularisedBlend:
    """The `coefficients` (3,) of the machine's log-odds, of the regularised semantics' and of a constant."""

    coefficients: Floats

    @property
    def weight(self) -> float:
        """The captions' share of the blend."""
        return float(self.coefficients[1] / (max(self.coefficients[0], 0) + self.coefficients[1]))

    def apply(self, content: Floats, semantics: Semantics) -> Floats:
        """A copy of `content` (c, k) that takes in the `semantics` of those images that have captions."""
        blended = np.array(content)
        if evidence := semantics.evidence:
            for block in blocks(len(evidence.rows)):
                terms = _terms(content[:, evidence.rows[block]], evidence.posteriors[block].T)
                blended[:, evidence.rows[block]] = sigmoid(terms @ self.coefficients)
        return blended


def fit_blend(content: Floats, semantics: Semantics, labels: Flags) -> RegularisedBlend | None:
    """A logistic regression on both log-odds, which also calibrates. None unless it finds concepts better.

    The sample's `content` (c, m) is out-of-fold on the rows with `labels` (m, c), and has no given labels in
    it yet.
    """
    if (evidence := semantics.evidence) is None:
        return None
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
    return RegularisedBlend(coefficients) if coefficients[1] > 0 and is_gain(np.array(gains)) else None


@dataclass(frozen=True, eq=False)
class Ridge:
    """A regression from `_words` to log-odds, by `weights` (c + 1, c), and the `share` of it that counts.

    `leverages` (m,) leave each row of the sample out of its own prediction, as `linear` does.
    """

    weights: Floats
    leverages: Floats
    share: float

    def move(self, content: Floats, mentions: Flags, places: Integers) -> Floats:
        """`content` (c, k), part of the way to what its `mentions` (k, c) predict. Each row has some."""
        words, odds = _words(mentions), _log_odds(content.T)
        used = words.any(axis=0)
        leverages = np.where(places < 0, 0, self.leverages[places])
        residuals = (odds - words[:, used] @ self.weights[used]) / (1 - leverages[:, None])
        return sigmoid(odds - self.share * residuals).T


@dataclass(frozen=True, eq=False)
class MentionBlend:
    """With no labels, the machine's own log-odds teach a text model, the `ridge`.

    A captioned image moves part of the way to what its words predict. That leaves each concept's mean where
    it was, so a caption alone lifts nothing. Then every mention raises its concept, and by more if the
    machine cannot see it, as with a person's name. `seen` (c,) is the machine's mean guess where the sample
    mentions a concept, and NaN where it never does. Each image's own guess then stands in.
    """

    concepts: CaptionConcepts
    seen: Floats
    ridge: Ridge | None

    def apply(self, content: Floats, captions: Sequence[str], places: Integers) -> Floats:
        """A copy of `content` (c, k) informed by `captions`. `places` (k,) are in the sample, or -1."""
        blended, mentions = np.array(content), self.concepts.mentions(captions)
        if self.ridge:
            for rows in _mentioning(mentions):
                blended[:, rows] = self.ridge.move(content[:, rows], mentions[rows], places[rows])
        named = np.nonzero(mentions.T)
        guesses, seen = content[named], self.seen[named[0]]
        unseen = _log_odds(np.array(MENTIONED)) - _log_odds(np.where(np.isnan(seen), guesses, seen))
        floors = sigmoid(_log_odds(guesses) + np.maximum(LEAST_RAISE, unseen))
        blended[named] = np.maximum(blended[named], floors)
        return blended


def fit_mentions(content: Floats, concepts: Sequence[str], captions: Sequence[str]) -> MentionBlend | None:
    """Learn from a sample's `content` (c, m) and its `captions`. None only if there are no `concepts`."""
    if not len(concepts):
        return None
    named = named_concepts(concepts, captions)
    mentions, seen = named.mentions(captions), np.full(len(concepts), np.nan)
    for concept in np.flatnonzero(mentions.any(axis=0)).tolist():
        seen[concept] = content[concept, np.flatnonzero(mentions[:, concept])].mean()
    return MentionBlend(named, seen, _fit_ridge(content, mentions))


def _fit_ridge(content: Floats, mentions: Flags) -> Ridge | None:
    """None unless it predicts the rows that it leaves out better than their mean does."""
    parts = _mentioning(mentions)
    if (count := sum(map(len, parts))) < 2:
        return None

    def pairs() -> Iterator[tuple[Floats, Floats]]:
        return ((_words(mentions[rows]), _log_odds(content[:, rows].T)) for rows in parts)

    # The last column is the intercept, which has no penalty.
    gram = np.diag([_PENALTY] * len(content) + [0.0])
    moments, squares = np.zeros((len(gram), len(content))), 0.0
    for words, odds in pairs():
        gram += words.T @ words
        moments += words.T @ odds
        squares += float(np.vdot(odds, odds))
    inverse = np.linalg.inv(gram)
    weights, leverages, unexplained = inverse @ moments, np.zeros(len(mentions)), 0.0
    for rows, (words, odds) in zip(parts, pairs(), strict=True):
        leverages[rows] = np.einsum("nw,nw->n", words @ inverse, words)
        unexplained += float(np.sum(((odds - words @ weights) / (1 - leverages[rows, None])) ** 2))
    spread = float(squares - moments[-1] @ moments[-1] / count)
    if unexplained >= spread:
        return None
    return Ridge(weights, leverages, CAPTION_SHARE * (1 - unexplained / spread))


def _mentioning(mentions: Flags) -> list[Integers]:
    """The rows that mention anything, in blocks."""
    rows = np.flatnonzero(mentions.any(axis=1))
    return [rows[block] for block in blocks(len(rows))]


def _words(mentions: Flags) -> Floats:
    """(k, c + 1): the rows of `mentions` at unit length, and a constant."""
    return np.column_stack([mentions / np.sqrt(mentions.sum(axis=1, keepdims=True)), np.ones(len(mentions))])


def _terms(machine: Floats, regularised: Floats) -> Floats:
    return np.stack([_log_odds(machine), _log_odds(regularised), np.ones(machine.shape)], axis=-1)


def _log_odds(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities.astype(np.float64), _CERTAINTY, 1 - _CERTAINTY)
    return np.log(clipped / (1 - clipped))
