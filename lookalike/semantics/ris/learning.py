"""A collection's semantic space: the QBSE database, and the RIS database as far as validation supports it.

A space is fitted on a sample, and applied to any images later.
Search either with `qbse.correlation`. The query is a row of `plain`, or `classifier.posteriors` of a picture.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.array_files import Matrix
from lookalike.arrays import Flags, Floats, Integers
from lookalike.errors import UserError
from lookalike.evaluation.metrics import accuracy
from lookalike.rows import blocks
from lookalike.semantics.labellers.platt import assign_folds
from lookalike.semantics.ris.operators import Solver, learn_operators, simplex_operator
from lookalike.semantics.ris.posteriors import Classifier, label_shares, sample_rows, train_classifier
from lookalike.semantics.ris.regularisation import Regulariser
from lookalike.semantics.ris.text_classifier import (
    TRAINING_ROWS,
    CaptionClassifier,
    TextPosteriors,
    TextSemantics,
    classify_captions,
)
from lookalike.semantics.ris.validation import VALIDATION_ROWS, Trial, is_gain

# How far an image moves from its own posteriors to those of Eq. 11. The paper's is 1.
STRENGTHS = (0.0, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0)
# Noisy posteriors all lean towards the common classes, and so do queries. Regularised ones lose that lean,
# and correlation ignores length, so beside uncaptioned images they would rank too low. These are the shares
# of the average image that they may take back.
DILUTIONS = (0.0, 0.2, 0.35, 0.5, 0.6, 0.7, 0.8)

_TOLERATED_BIAS = 0.01
_LABEL_SHARE = 0.9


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
class Evidence:
    """What captions say: regularised `posteriors` (e, c) of the `rows` (e,) that have a usable caption.

    `trained` (e,) marks those that taught the classifiers.
    """

    rows: Integers
    posteriors: Floats
    trained: Flags


@dataclass(frozen=True, eq=False)
class Semantics:
    """`plain` and `regularised` are float32 (k, c), with rows in the simplex.

    `regularised` is None if no captions taught the space, and `evidence` also if they don't help.
    """

    plain: Floats
    regularised: Floats | None = None
    evidence: Evidence | None = None


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Out-of-fold `posteriors` (t, c) of the training images, at ascending `places` (t,) in the sample.

    They replace the classifier's own, because a classifier can learn its examples by heart.
    """

    places: Integers
    posteriors: Floats

    def overwrite(self, database: Floats, places: Integers) -> Flags:
        """Put them in `database` (k, c), whose rows have `places` (k,), and return which rows they are."""
        trained = np.isin(places, self.places)
        database[trained] = self.posteriors[np.searchsorted(self.places, places[trained])]
        return trained


@dataclass(frozen=True, eq=False)
class Regularisation:
    """How captions move images. A captioned image then takes back a `dilution` of the `average` (c,) one."""

    text_classifier: CaptionClassifier | None
    regulariser: Regulariser
    held_out: HeldOut
    average: Floats
    dilution: float


@dataclass(frozen=True, eq=False)
class SemanticSpace:
    """There is a `regularisation` only if captions help."""

    classifier: Classifier
    validation: Validation
    held_out: HeldOut
    regularisation: Regularisation | None = None

    def apply(self, features: Matrix, captions: Sequence[str], labels: Flags, places: Integers) -> Semantics:
        """Describe images by their `features` (k, d), `captions` and `labels` (k, c), each one by itself.

        `places` (k,) are their positions in the sample, or -1 for an image that is new or has changed.
        """
        reader = self.regularisation.text_classifier if self.regularisation else None
        semantics = self.guess(features, reader.read(captions) if reader else None, places)
        for database in (semantics.plain, semantics.regularised):
            if database is not None:
                impose_labels(database, labels)
        return semantics

    def guess(self, features: Matrix, texts: TextPosteriors | None, places: Integers) -> Semantics:
        """`apply` for texts that are already classified, and without `impose_labels`."""
        plain, validation, ris = self.classifier.posteriors(features), self.validation, self.regularisation
        self.held_out.overwrite(plain, places)
        if ris is None or texts is None:
            return Semantics(plain, plain.copy() if validation.text_classifier else None)
        regularised = regularise_database(
            plain, texts, ris.regulariser, validation.strength, validation.regularises_uncaptioned
        )
        trained, rows = ris.held_out.overwrite(regularised, places), np.flatnonzero(texts.captioned)
        evidence = Evidence(rows, regularised[rows], trained[rows])
        regularised[rows] = _mix(evidence.posteriors, ris.average, ris.dilution)
        return Semantics(plain, regularised, evidence)


def learn_semantics(
    features: Matrix,
    captions: Sequence[str],
    labels: Flags,
    *,
    name_vectors: Floats | None = None,
    seed: int = 0,
) -> SemanticSpace:
    """Learn from a sample's unit `features` (m, d), `captions` ("" for none) and `labels` (m, c).

    A row with no label is unlabelled. `name_vectors` (c, d) are the `concept_vectors` of the classes' names,
    when the features are the encoder's.
    """
    texts = classify_captions(captions, labels, seed=seed)
    return join_modalities(features, texts, labels, name_vectors=name_vectors, seed=seed)


def impose_labels(database: Floats, labels: Flags) -> None:
    """Move the rows of `database` (n, c) that have `labels` (n, c) most of the way to them, in place.

    A given label outranks any guess. Among images that share it, the guesses still set the order.
    """
    for block in blocks(len(labels)):
        rows = labels[block].any(axis=1)
        database[block][rows] = _mix(database[block][rows], label_shares(labels[block][rows]), _LABEL_SHARE)


def join_modalities(
    features: Matrix,
    texts: TextSemantics | None,
    labels: Flags,
    *,
    name_vectors: Floats | None = None,
    balance: bool = True,
    seed: int = 0,
) -> SemanticSpace:
    """`learn_semantics` for texts that are already classified.

    Turn `balance` off if captioned and uncaptioned images will never be ranked together.
    """
    labelled = np.asarray(labels.any(axis=1))
    if not labelled.any():
        raise UserError("Searching by example needs labelled images. Add some labels first.")
    rows = sample_rows(labels, labelled, TRAINING_ROWS, seed=seed)
    if texts:
        rows = np.union1d(rows, texts.rows)
    fit = train_classifier(features[rows], labels[rows], name_vectors=name_vectors, seed=seed)
    held_out, image_accuracy = HeldOut(rows, fit.held_out), accuracy(fit.held_out, labels[rows])
    if not texts:
        precisions = Trial(fit.held_out, labels[rows], seed).precisions(fit.held_out)
        return SemanticSpace(fit.classifier, Validation(image_accuracy, _mean(precisions)), held_out)

    images, truth = fit.held_out[np.searchsorted(rows, texts.rows)], labels[texts.rows]
    trial = Trial(images, truth, seed)
    own, borrowed = _cross_regularise(images, texts.posteriors[texts.rows], truth, seed)
    strength = max(STRENGTHS, key=lambda share: trial.precisions(_mix(images, own, share)).sum())
    own, borrowed = _mix(images, own, strength), _mix(images, borrowed, strength)
    before = trial.precisions(images)
    borrows = is_gain(trial.precisions(borrowed) - before)

    average, dilution = images.mean(axis=0), 0.0
    if balance and strength and not (texts.captioned | labelled).all():
        dilution = _fairest_dilution(trial, own, borrowed if borrows else images, average)
    validation = Validation(
        image_accuracy=image_accuracy,
        qbse_map=_mean(before),
        text_classifier=str(texts.model),
        text_accuracy=accuracy(texts.posteriors[texts.rows], truth),
        ris_map=_mean(trial.precisions(_mix(own, average, dilution))),
        strength=strength,
        regularises_uncaptioned=borrows,
    )
    if not strength:
        return SemanticSpace(fit.classifier, validation, held_out)
    regulariser = learn_regulariser(images, texts.posteriors[texts.rows], truth, seed=seed)
    ris = Regularisation(texts.classifier, regulariser, HeldOut(texts.rows, own), average, dilution)
    return SemanticSpace(fit.classifier, validation, held_out, ris)


def learn_regulariser(
    images: Floats, texts: Floats, labels: Flags, *, solve: Solver = simplex_operator, seed: int = 0
) -> Regulariser:
    """Algorithm 1 on pairs of posteriors (t, c), of which a sample lends its texts to Algorithm 2."""
    lenders = sample_rows(labels, np.ones(len(labels), bool), VALIDATION_ROWS, seed=seed)
    return Regulariser(learn_operators(images, texts, labels, solve), images[lenders], texts[lenders])


def _cross_regularise(images: Floats, texts: Floats, labels: Flags, seed: int) -> tuple[Floats, Floats]:
    """Each row regularised with its own text and with a borrowed one, by what the other half teaches."""
    own, borrowed = np.empty((2, *images.shape), dtype=np.float32)
    first = assign_folds(labels, 2, seed=seed) == 0
    for half in (first, ~first):
        regulariser = learn_regulariser(images[~half], texts[~half], labels[~half], seed=seed)
        own[half] = regulariser.regularise(images[half], texts[half])
        borrowed[half] = regulariser.regularise(images[half])
        # Operators take c^3 numbers, so two sets must not be held at once.
        del regulariser
    return own, borrowed


def regularise_database(
    plain: Floats, texts: TextPosteriors, regulariser: Regulariser, strength: float, borrows: bool
) -> Floats:
    """`plain` (n, c) moved by `strength` towards Eq. 11. Uncaptioned rows move only if it `borrows`."""
    regularised = plain.copy()
    for block in blocks(len(plain)):
        images, captioned = regularised[block], texts.captioned[block]
        moved = regulariser.regularise(images[captioned], texts.posteriors[block][captioned])
        images[captioned] = _mix(images[captioned], moved, strength)
        if borrows:
            moved = regulariser.regularise(images[~captioned])
            images[~captioned] = _mix(images[~captioned], moved, strength)
    return regularised


def _fairest_dilution(trial: Trial, captioned: Floats, uncaptioned: Floats, average: Floats) -> float:
    """The least dilution that is about as fair as any."""
    biases = np.array([trial.bias(_mix(captioned, average, share), uncaptioned) for share in DILUTIONS])
    return DILUTIONS[np.argmax(biases <= biases.min() + _TOLERATED_BIAS)]


def _mix(start: Floats, end: Floats, share: float) -> Floats:
    return (1 - share) * start + share * end


def _mean(precisions: Floats) -> float | None:
    return float(precisions.mean()) if len(precisions) else None
