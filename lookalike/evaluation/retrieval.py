"""The experiment of Costa Pereira and Vasconcelos (2012), section 4, on any labelled features."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.errors import UserError
from lookalike.evaluation.report import RECALLS, DatabaseResult, Method, RetrievalReport, SimplexPoint
from lookalike.evaluation.scoring import Searches, Space
from lookalike.semantics.learning import Progress, Semantics, impose_labels, join_modalities
from lookalike.semantics.operators import learn_operators, quadratic_operator
from lookalike.semantics.posteriors import accuracy, sample_rows
from lookalike.semantics.ris import Regulariser
from lookalike.semantics.texts import (
    TEXT_MODELS,
    TextModel,
    TextSemantics,
    classify_captions,
    classify_text_features,
)
from lookalike.semantics.tti import tti_confidences

MOST_QUERIES = 2000
# Eq. 9 has classes^2 unknowns for each class, and its constraints hold pairs * classes^2 numbers in all.
EQUATION_9_CLASSES = 40
EQUATION_9_NUMBERS = 3_000_000

_RANDOM_AXES = 64
_SIMPLEX_NUMBERS = 100_000
_FEWEST_POINTS, _MOST_POINTS = 2, 60
_STAGES = 5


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
    progress: Progress = lambda done, total: None,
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
    semantics = join_modalities(
        image_features, shown, taught, name_vectors=name_vectors, balance=False, seed=seed
    )
    progress(2, _STAGES)

    noise = np.random.default_rng(seed).standard_normal((len(labels), _RANDOM_AXES), dtype=np.float32)
    spaces: dict[str, Space] = {
        Method.RANDOM: Space(noise, noise),
        Method.QBSE: Space(semantics.plain, semantics.plain),
    }
    skipped = {
        str(method): "It needs training images with text that tells their classes apart."
        for method in Method
        if method not in spaces
    }
    if shown:
        confidences = tti_confidences(
            image_features, image_features[shown.rows], shown.features, labels[shown.rows], seed=seed
        )
        spaces[Method.TTI] = Space(confidences, confidences)
        progress(3, _STAGES)
        databases, skipped = _regularised_databases(semantics, shown, taught)
        spaces |= {method: Space(semantics.plain, database) for method, database in databases.items()}
    progress(4, _STAGES)

    results = _search(spaces, labels, taught.any(axis=1), test, shown, seed)
    read = texts.captioned & test if texts else np.zeros_like(test)
    report = RetrievalReport(
        names=[str(name) for name in names],
        training_rows=int(taught.any(axis=1).sum()),
        test_rows=int(test.sum()),
        image_accuracy=accuracy(semantics.plain[test], labels[test]),
        text_accuracy=accuracy(texts.posteriors[read], labels[read]) if texts and read.any() else None,
        validation=semantics.validation,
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


def _regularised_databases(
    semantics: Semantics, texts: TextSemantics, labels: Flags
) -> tuple[dict[str, Floats], dict[str, str]]:
    """The database of each method that reads text, and the reasons for any that is left out."""
    assert semantics.regularised is not None
    databases: dict[str, Floats] = {Method.TEXT: texts.posteriors}
    skipped = {}
    pairs, classes = len(texts.rows), labels.shape[1]
    if classes > EQUATION_9_CLASSES or pairs * classes**2 > EQUATION_9_NUMBERS:
        reason = f"{classes} classes and {pairs:,} captioned images are too many for a general solver."
        skipped[str(Method.EQUATION_9)] = reason
    else:
        try:
            databases[Method.EQUATION_9] = _as_published(semantics.plain, texts, labels)
        except ArithmeticError as failure:
            skipped[str(Method.EQUATION_9)] = str(failure)
    served = semantics.regularised.copy()
    impose_labels(served, labels)
    return databases | {Method.RIS: semantics.regularised, Method.SERVED: served}, skipped


def _as_published(plain: Floats, texts: TextSemantics, labels: Flags) -> Floats:
    """Algorithms 1 and 2 on the training images' own posteriors, applied to every image in full."""
    pairs = plain[texts.rows], texts.posteriors[texts.rows]
    regulariser = Regulariser(learn_operators(*pairs, labels[texts.rows], quadratic_operator), *pairs)
    database, captioned = np.empty_like(plain), texts.captioned
    database[captioned] = regulariser.regularise(plain[captioned], texts.posteriors[captioned])
    database[~captioned] = regulariser.regularise(plain[~captioned])
    return database


def _search(
    spaces: dict[str, Space], labels: Flags, train: Flags, test: Flags, texts: TextSemantics | None, seed: int
) -> list[DatabaseResult]:
    plans = [("Training", "The training images.", train, spaces)]
    if texts:
        blind = {method: spaces[method] for method in spaces if method not in (Method.TEXT, Method.SERVED)}
        plans = [
            ("Captioned", "Training images, each with its own text.", train & texts.captioned, spaces),
            ("Uncaptioned", "The other test images, with their text withheld.", test, blind),
        ]
    queries, results = sample_rows(labels, test, MOST_QUERIES, seed=seed), []
    for name, description, rows, methods in plans:
        searches = Searches(labels, queries, np.flatnonzero(rows))
        if len(searches.queries):
            marks = [searches.mark(method, space, seed=seed) for method, space in methods.items()]
            examples = searches.examples(methods, seed=seed)
            results.append(
                DatabaseResult(name, description, int(rows.sum()), len(searches.queries), marks, examples)
            )
    return results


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
