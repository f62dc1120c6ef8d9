"""A collection's semantic space: the QBSE database, and the RIS database as far as validation supports it.

Search either with `qbse.correlation`. The query is a row of `plain`, or `classifier.posteriors` of a picture.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.errors import UserError
from lookalike.evaluation.metrics import average_precision
from lookalike.semantics.calibration import assign_folds
from lookalike.semantics.operators import learn_operators
from lookalike.semantics.posteriors import Classifier, accuracy, row_blocks, sample_rows, train_classifier
from lookalike.semantics.qbse import correlation
from lookalike.semantics.ris import Regulariser
from lookalike.semantics.texts import TRAINING_ROWS, TextSemantics, classify_captions

# How far an image moves from its own posteriors to those of Eq. 11. The paper's is 1.
STRENGTHS = (0.0, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0)

_VALIDATION_ROWS = 3000
_VALIDATION_QUERIES = 600
_STANDARD_ERRORS = 2

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Validation:
    """Out-of-fold figures, so they describe images that nobody has labelled. None where there is no measure.

    With captions, both mAPs are over the same captioned images. A `strength` of 0 means captions don't help.
    """

    image_accuracy: float
    qbse_map: float | None
    text_classifier: str | None = None
    text_accuracy: float | None = None
    ris_map: float | None = None
    strength: float = 0.0
    regularises_uncaptioned: bool = False


@dataclass(frozen=True, eq=False)
class Semantics:
    """`plain` and `regularised` are float32 (n, c), with rows in the simplex.

    `captioned` (n,) marks the rows whose own text was used. `held_out` (t, c) is what the labelled ones among
    them, `held_out_rows` (t,), would have in `regularised` if they had no labels.
    """

    classifier: Classifier
    plain: Floats
    regularised: Floats | None
    validation: Validation
    captioned: Flags
    held_out_rows: Integers
    held_out: Floats


def learn_semantics(
    features: Floats,
    captions: Sequence[str],
    labels: Flags,
    *,
    name_vectors: Floats | None = None,
    seed: int = 0,
    progress: Progress = lambda done, total: None,
) -> Semantics:
    """Learn from unit `features` (n, d), `captions` ("" for none) and `labels` (n, c).

    A row with no label is unlabelled. `name_vectors` (c, d) are the `concept_vectors` of the classes' names,
    when the features are the encoder's.
    """
    progress(0, 2)
    texts = classify_captions(captions, labels, seed=seed)
    progress(1, 2)
    semantics = join_modalities(features, texts, labels, name_vectors=name_vectors, seed=seed)
    progress(2, 2)
    return semantics


def join_modalities(
    features: Floats,
    texts: TextSemantics | None,
    labels: Flags,
    *,
    name_vectors: Floats | None = None,
    seed: int = 0,
) -> Semantics:
    """`learn_semantics`, for texts that are already classified."""
    rows = sample_rows(labels, labels.any(axis=1), TRAINING_ROWS, seed=seed)
    if not len(rows):
        raise UserError("Searching by example needs labelled images. Add some labels first.")
    if texts:
        rows = np.union1d(rows, texts.rows)
    fit = train_classifier(features[rows], labels[rows], name_vectors=name_vectors, seed=seed)
    plain, image_accuracy = fit.classifier.posteriors(features), accuracy(fit.held_out, labels[rows])
    if not texts:
        precisions = _Trial(fit.held_out, labels[rows], seed).precisions(fit.held_out)
        validation = Validation(image_accuracy, _mean(precisions))
        return Semantics(
            fit.classifier, plain, None, validation, np.zeros(len(plain), bool), rows[:0], plain[:0]
        )

    images, truth = fit.held_out[np.searchsorted(rows, texts.rows)], labels[texts.rows]
    trial = _Trial(images, truth, seed)
    own, borrowed = _cross_regularise(images, texts.held_out, truth, seed)
    strength = max(STRENGTHS, key=lambda share: trial.precisions(_mix(images, own, share)).sum())
    held_out, before = _mix(images, own, strength), trial.precisions(images)
    borrows = is_gain(trial.precisions(_mix(images, borrowed, strength)) - before)

    regularised = plain.copy()
    regulariser = _regulariser(images, texts.held_out, truth, seed)
    for block in row_blocks(len(plain)):
        moving, captioned = regularised[block], texts.captioned[block]
        moved = regulariser.regularise(moving[captioned], texts.posteriors[block][captioned])
        moving[captioned] = _mix(moving[captioned], moved, strength)
        if borrows:
            moving[~captioned] = _mix(
                moving[~captioned], regulariser.regularise(moving[~captioned]), strength
            )
    validation = Validation(
        image_accuracy,
        _mean(before),
        str(texts.model),
        accuracy(texts.held_out, truth),
        _mean(trial.precisions(held_out)),
        strength,
        borrows,
    )
    return Semantics(fit.classifier, plain, regularised, validation, texts.captioned, texts.rows, held_out)


def is_gain(differences: Floats) -> bool:
    """Whether the mean of paired `differences` stands clear of their noise."""
    if len(differences) < 2:
        return False
    return bool(differences.mean() > _STANDARD_ERRORS * differences.std(ddof=1) / np.sqrt(len(differences)))


class _Trial:
    """Retrieval among a sample of the rows of `images` and `labels` (t, c), each query leaving itself out."""

    def __init__(self, images: Floats, labels: Flags, seed: int) -> None:
        sample = sample_rows(labels, np.ones(len(labels), bool), _VALIDATION_ROWS, seed=seed)
        self.rows = np.random.default_rng(seed).permutation(sample)
        marks = labels[self.rows].astype(np.float32)
        self.queries = images[self.rows[:_VALIDATION_QUERIES]]
        self.relevant = marks[:_VALIDATION_QUERIES] @ marks.T > 0
        np.fill_diagonal(self.relevant, False)

    def precisions(self, database: Floats) -> Floats:
        """The average precision in `database` (t, c) of each query that has something to find."""
        scores = correlation(self.queries, database[self.rows])
        np.fill_diagonal(scores, -np.inf)
        pairs = zip(scores, self.relevant, strict=True)
        return np.array([average_precision(row, relevant) for row, relevant in pairs if relevant.any()])


def _regulariser(images: Floats, texts: Floats, labels: Flags, seed: int) -> Regulariser:
    lenders = sample_rows(labels, np.ones(len(labels), bool), _VALIDATION_ROWS, seed=seed)
    return Regulariser(learn_operators(images, texts, labels), images[lenders], texts[lenders])


def _cross_regularise(images: Floats, texts: Floats, labels: Flags, seed: int) -> tuple[Floats, Floats]:
    """Each row regularised with its own text and with a borrowed one, by what the other half teaches."""
    own, borrowed = np.empty((2, *images.shape), dtype=np.float32)
    first = assign_folds(labels, 2, seed=seed) == 0
    for half in (first, ~first):
        regulariser = _regulariser(images[~half], texts[~half], labels[~half], seed)
        own[half] = regulariser.regularise(images[half], texts[half])
        borrowed[half] = regulariser.regularise(images[half])
    return own, borrowed


def _mix(plain: Floats, regularised: Floats, strength: float) -> Floats:
    return (1 - strength) * plain + strength * regularised


def _mean(precisions: Floats) -> float | None:
    return float(precisions.mean()) if len(precisions) else None
