"""The experiment of Costa Pereira and Vasconcelos (2012), section 4, on any labelled features."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.errors import UserError
from lookalike.evaluation.metrics import accuracy
from lookalike.evaluation.report import RECALLS, DatabaseResult, Method, RetrievalReport, SimplexPoint
from lookalike.evaluation.scoring import Searches, Space
from lookalike.progress import OnProgress, no_progress
from lookalike.semantics.ris.learning import (
    Semantics,
    SemanticSpace,
    impose_labels,
    join_modalities,
    learn_regulariser,
    regularise_database,
)
from lookalike.semantics.ris.operators import quadratic_operator
from lookalike.semantics.ris.posteriors import sample_rows
from lookalike.semantics.ris.text_classifier import (
    TEXT_MODELS,
    TextModel,
    TextSemantics,
    classify_captions,
    classify_text_features,
)
from lookalike.semantics.ris.tti import tti_confidences

MOST_QUERIES = 2000
# Eq. 9 has classes^2 unknowns for each class, and its constraints hold pairs * classes^2 numbers in all.
EQUATION_9_CLASSES = 40
EQUATION_9_NUMBERS = 3_000_000

_RANDOM_AXES = 64
_SIMPLEX_NUMBERS = 100_000
_FEWEST_POINTS, _MOST_POINTS = 2, 60
_STAGES = 5

_TRAINING = "Training", "The training images, each described by a classifier that never saw it."
_CAPTIONED = "Captioned", "Training images with their own text, described by classifiers that never saw them."
_AS_FITTED = "As fitted", "The same images, described by the classifiers that they trained. This can flatter."
_UNCAPTIONED = "Uncaptioned", "The other test images, with their text withheld."
_NO_TEXT = "It needs training images with text that tells their classes apart."

Spaces = dict[str, Space]


def evaluate_retrieval(
    image_features: Floats,
    text: Sequence[str] | Floats | None,
    labels: Flags,
    names: Sequence[str],
    train: Flags,
    *,
    text_models: Iterable[TextModel] = TEXT_MODELS,
    name_vectors: Floats | None = None,
    seed: int = 0,
    progress: OnProgress = no_progress,
) -> RetrievalReport:
    """Learn on the `train` (n,) rows and search with the others, which never show their text to a method.

    `image_features` is (n, d) and `labels` (n, c); unlabelled rows take no part. `text` is captions ("" for
    none) or features (n, t) (zeros for none). For captions, validation chooses among `text_models`; the
    paper's is LDA. `name_vectors` are as in `learn_semantics`. Images are relevant if they share a label.
    """
    _check(image_features, text, labels, names, train)
    taught, test = labels & train[:, None], labels.any(axis=1) & ~train
    progress(0, _STAGES)
    texts = None
    if isinstance(text, np.ndarray):
        texts = classify_text_features(text, taught, seed=seed)
    elif text is not None:
        texts = classify_captions(text, taught, models=text_models, seed=seed)
    shown = replace(texts, captioned=texts.captioned & train) if texts else None
    progress(1, _STAGES)
    space = join_modalities(
        image_features, shown, taught, name_vectors=name_vectors, balance=False, seed=seed
    )
    semantics = space.guess(image_features, shown, np.arange(len(labels)))
    progress(2, _STAGES)

    noise = np.random.default_rng(seed).standard_normal((len(labels), _RANDOM_AXES), dtype=np.float32)
    common: Spaces = {Method.RANDOM: Space(noise, noise)}
    if shown:
        confidences = tti_confidences(
            image_features, image_features[shown.rows], shown.features, labels[shown.rows], seed=seed
        )
        common[Method.TTI] = Space(confidences, confidences)
    progress(3, _STAGES)
    fitted = space.classifier.posteriors(image_features)
    held_out, as_fitted, skipped = _semantic_spaces(space, semantics, fitted, shown, taught, seed)
    progress(4, _STAGES)

    known = taught.any(axis=1) & (shown.captioned if shown else True)
    plans = [
        (_CAPTIONED if shown else _TRAINING, known, common | held_out),
        (_AS_FITTED, known, common | as_fitted),
    ]
    if shown:
        blind = {method: held_out[method] for method in held_out.keys() - {Method.TEXT, Method.SERVED}}
        plans.append((_UNCAPTIONED, test, common | blind))
    queries = sample_rows(labels, test, MOST_QUERIES, seed=seed)
    searches = [
        (title, Searches(labels, queries, np.flatnonzero(rows)), spaces) for title, rows, spaces in plans
    ]
    results = [
        _mark(title, search, spaces, seed) for title, search, spaces in searches if len(search.queries)
    ]
    read = texts.captioned & test if texts else np.zeros_like(test)
    report = RetrievalReport(
        names=[str(name) for name in names],
        training_rows=int(taught.any(axis=1).sum()),
        test_rows=int(test.sum()),
        image_accuracy=accuracy(semantics.plain[test], labels[test]),
        text_accuracy=accuracy(texts.posteriors[read], labels[read]) if texts and read.any() else None,
        validation=space.validation,
        recalls=list(RECALLS),
        databases=results,
        skipped=skipped,
        simplex=_simplex(semantics, shown, taught, seed),
    )
    progress(_STAGES, _STAGES)
    return report


def _check(
    features: Floats, text: Sequence[str] | Floats | None, labels: Flags, names: Sequence[str], train: Flags
) -> None:
    if len({len(part) for part in (features, text, labels, train) if part is not None}) > 1:
        raise UserError("The features, texts, labels and split must have one row for each image.")
    if len(names) != labels.shape[1]:
        raise UserError("Each class needs one name.")
    for table in (features, text):
        if isinstance(table, np.ndarray) and not (
            table.ndim == 2 and table.size and np.isfinite(table).all()
        ):
            raise UserError("Features must be a table of finite numbers.")
    if labels[train].any(axis=0).sum() < 2:
        raise UserError("An evaluation needs training images of at least two classes.")
    if not (labels[train].any(axis=0) & labels[~train].any(axis=0)).any():
        raise UserError("An evaluation needs test images of the classes that the training images have.")


def _semantic_spaces(
    space: SemanticSpace,
    semantics: Semantics,
    fitted: Floats,
    texts: TextSemantics | None,
    labels: Flags,
    seed: int,
) -> tuple[Spaces, Spaces, dict[str, str]]:
    """The methods on out-of-fold posteriors, the same on `fitted` ones, and why any method is left out."""
    plain, skipped = semantics.plain, {}
    held_out: dict[str, Floats] = {Method.QBSE: plain}
    as_fitted: dict[str, Floats] = {Method.QBSE: fitted}
    if texts is None or semantics.regularised is None:
        skipped = {str(method): _NO_TEXT for method in Method if method not in (Method.RANDOM, Method.QBSE)}
    else:
        fitted_texts = replace(texts, posteriors=texts.posteriors.copy())
        fitted_texts.posteriors[texts.rows] = texts.fitted
        served, regularised = semantics.regularised.copy(), fitted
        impose_labels(served, labels)
        if ris := space.regularisation:
            strength = space.validation.strength
            regularised = regularise_database(fitted, fitted_texts, ris.regulariser, strength, borrows=False)
        held_out |= {Method.TEXT: texts.posteriors, Method.RIS: semantics.regularised, Method.SERVED: served}
        as_fitted |= {Method.TEXT: fitted_texts.posteriors, Method.RIS: regularised}
        try:
            held_out[Method.EQUATION_9], as_fitted[Method.EQUATION_9] = (
                _as_published(plain, texts, labels, seed),
                _as_published(fitted, fitted_texts, labels, seed),
            )
        except ArithmeticError as failure:
            skipped[str(Method.EQUATION_9)] = str(failure)
    first, second = (
        {method: Space(plain, rows) for method, rows in each.items()} for each in (held_out, as_fitted)
    )
    return first, second, skipped


def _as_published(images: Floats, texts: TextSemantics, labels: Flags, seed: int) -> Floats:
    """Algorithms 1 and 2 with Eq. 9 itself, applied to every image in full."""
    rows, classes = texts.rows, labels.shape[1]
    if classes > EQUATION_9_CLASSES or len(rows) * classes**2 > EQUATION_9_NUMBERS:
        raise OverflowError(
            f"{classes} classes and {len(rows):,} texts are too many for a general QP solver."
        )
    pairs = images[rows], texts.posteriors[rows]
    regulariser = learn_regulariser(*pairs, labels[rows], solve=quadratic_operator, seed=seed)
    return regularise_database(images, texts, regulariser, 1.0, borrows=True)


def _mark(title: tuple[str, str], searches: Searches, spaces: Spaces, seed: int) -> DatabaseResult:
    spaces = {method: spaces[method] for method in Method if method in spaces}
    marks = [searches.mark(method, space, seed=seed) for method, space in spaces.items()]
    examples = searches.examples(spaces, seed=seed)
    return DatabaseResult(*title, len(searches.database), len(searches.queries), marks, examples)


def _simplex(
    semantics: Semantics, texts: TextSemantics | None, labels: Flags, seed: int
) -> list[SimplexPoint]:
    each = np.clip(_SIMPLEX_NUMBERS // labels.shape[1] ** 2, _FEWEST_POINTS, _MOST_POINTS)
    shuffled: Integers = np.random.default_rng(seed).permutation(
        texts.rows if texts else np.arange(len(labels))
    )
    rows = np.unique(np.concatenate([shuffled[members[shuffled]][:each] for members in labels.T]))
    return [
        SimplexPoint(
            row,
            np.flatnonzero(labels[row]).tolist(),
            _rounded(semantics.plain[row]),
            _rounded(texts.posteriors[row]) if texts else None,
            None if semantics.regularised is None else _rounded(semantics.regularised[row]),
        )
        for row in rows.tolist()
    ]


def _rounded(posteriors: Floats) -> list[float]:
    return [float(f"{value:.3g}") for value in posteriors.tolist()]
