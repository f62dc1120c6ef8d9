import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

from lookalike.errors import UserError
from lookalike.evaluation import retrieval
from lookalike.evaluation.metrics import calibration_error, mean_average_precision
from lookalike.evaluation.report import Method
from lookalike.evaluation.retrieval import evaluate_retrieval
from lookalike.evaluation.scoring import Searches, Space, bootstrap, precision_curve
from lookalike.evaluation.sift import sift_histograms
from lookalike.semantics.labellers.linear import train_linear
from lookalike.semantics.labellers.platt import sigmoid
from lookalike.semantics.ris.blending import fit_blend, fit_mentions
from lookalike.semantics.ris.learning import join_modalities, learn_semantics
from lookalike.semantics.ris.qbse import correlation
from lookalike.semantics.ris.text_classifier import classify_text_features
from lookalike.semantics.ris.validation import Trial, share_a_label

NAMES = ["dog", "boat", "tree", "house"]


def collection(count=400, signal=1.2, shares=None):
    """Noisy pictures, captions that name their class, the classes, and a training half."""
    random = np.random.default_rng(0)
    classes = random.choice(len(NAMES), count, p=shares)
    labels = np.eye(len(NAMES), dtype=bool)[classes]
    features = random.standard_normal((count, 12))
    features[:, : len(NAMES)] += signal * labels
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    captions = [f"a {NAMES[label]} in the {random.choice(['rain', 'sun', 'fog'])}" for label in classes]
    return features, captions, labels, np.arange(count) < count // 2


def learned(features, captions, labels):
    """The space of a collection that is its own sample, and the collection in it."""
    space = learn_semantics(features, captions, labels)
    return space, space.apply(features, captions, labels, np.arange(len(labels)))


def test_captions_improve_their_images_and_leave_the_others_alone():
    features, captions, labels, train = collection()
    captions[300:] = [""] * 100
    space, semantics = learned(features, captions, labels & train[:, None])
    queries, relevant = (
        space.classifier.posteriors(features[300:]),
        share_a_label(labels[300:], labels[200:300]),
    )
    before, after = (
        mean_average_precision(correlation(queries, database[200:300]), relevant)
        for database in (semantics.plain, semantics.regularised)
    )
    assert after > before + 0.15
    assert not space.validation.regularises_uncaptioned
    np.testing.assert_array_equal(semantics.regularised[300:], semantics.plain[300:])
    np.testing.assert_allclose(semantics.plain[300:], queries, atol=1e-6)
    for database in (semantics.plain, semantics.regularised):
        assert database[train][labels[train]].min() > 0.89
        np.testing.assert_allclose(database.sum(axis=1), 1, atol=1e-5)


def test_a_partly_captioned_collection_ranks_both_kinds_alike():
    features, _, labels, train = collection(1200, signal=0.6, shares=[0.4, 0.3, 0.2, 0.1])
    taught = labels & train[:, None]
    texts = labels + 0.4 * np.random.default_rng(1).standard_normal(labels.shape)
    # Every test image appears twice, with its text and without.
    features, taught = np.vstack([features, features[~train]]), np.vstack([taught, taught[~train]])
    classified = classify_text_features(np.vstack([texts, 0 * texts[~train]]), taught)
    biases = []
    for balance in (False, True):
        space = join_modalities(features, classified, taught, balance=balance)
        semantics = space.guess(features, classified, np.arange(len(taught)))
        trial = Trial(semantics.plain[1200:], labels[~train], seed=0)
        biases.append(trial.bias(semantics.regularised[600:1200], semantics.regularised[1200:]))
    assert biases[0] > 0.1
    assert biases[1] < 0.04


@pytest.mark.parametrize(
    ("classes", "captions", "has_text"),
    [
        ([0], ["a dog"], False),
        ([0, 0, 0], ["dog", "dog park", "park"], False),
        ([0, 1, 1], ["", "", ""], False),
        ([0, 1, 1], ["a dog", "", ""], False),
        ([0, 1, 1], ["same words"] * 3, False),
        ([0, 1, 1], ["the", "?!", "42"], False),
        ([0, 2], ["dogs", "dogs barking"], True),
        ([0, 1, 1, 1], ["dog park", "boat park", "boat", ""], True),
    ],
)
def test_tiny_collections(classes, captions, has_text):
    labels = np.eye(max(classes) + 1, dtype=bool)[classes]
    space, semantics = learned(np.eye(len(classes)), captions, labels)
    assert (semantics.regularised is not None) == has_text
    assert semantics.plain.argmax(axis=1).tolist() == classes
    assert fit_blend(labels.T / 2, semantics, labels) is None
    assert json.loads(json.dumps(asdict(space.validation), allow_nan=False))["image_accuracy"] <= 1


def test_learning_needs_a_label():
    with pytest.raises(UserError, match="needs labelled images"):
        learn_semantics(np.eye(2), ["a dog", "a cat"], np.zeros((2, 2), bool))


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_loop_takes_captions_only_if_they_help(shuffled):
    features, captions, labels, train = collection()
    captions = [*(np.random.default_rng(2).permutation(captions) if shuffled else captions)[:350], *[""] * 50]
    labeller, taught = train_linear(features[train], labels[train]), labels & train[:, None]
    content = np.hstack([labeller.held_out, labeller.probabilities(features[~train])])
    _, semantics = learned(features, captions, taught)
    blend = fit_blend(content, semantics, taught)
    blended = blend.apply(content, semantics) if blend else content
    changed = slice(0, 0) if shuffled else slice(0, 350)
    np.testing.assert_array_equal(np.delete(blended, changed, axis=1), np.delete(content, changed, axis=1))
    assert (blend is None) == shuffled
    assert (mean_average_precision(blended[:, 200:350], labels[200:350].T) > 0.95) != shuffled
    assert calibration_error(blended[:, 200:350], labels[200:350].T) < 0.08


def test_mentions_raise_their_concept_and_a_caption_alone_lifts_nothing():
    _, _, labels, captioned = collection()
    content = sigmoid(4 * labels.T - 3 + np.random.default_rng(1).standard_normal(labels.T.shape))
    # The machine cannot see the last concept, and no caption mentions the first.
    content[-1] = 0.001
    mentions = labels & captioned[:, None] & (np.arange(4) > 0)
    captions = [" ".join(np.compress(row, NAMES)) for row in mentions]
    blended = fit_mentions(content, NAMES, captions).apply(content, captions, np.arange(len(captions)))
    assert (blended[mentions.T] > content[mentions.T]).all()
    assert blended[-1, mentions[:, -1]].min() > 0.25
    assert blended[0, captioned].mean() <= content[0, captioned].mean()
    np.testing.assert_allclose(blended[:, ~captioned], content[:, ~captioned], rtol=1e-6)
    assert mean_average_precision(blended[1:3], labels.T[1:3]) > mean_average_precision(
        content[1:3], labels.T[1:3]
    )


def test_a_report_compares_every_method():
    features, captions, labels, train = collection(240)
    steps = []
    report = evaluate_retrieval(
        features, captions, labels, NAMES, train, progress=lambda *step: steps.append(step)
    )
    assert json.loads(json.dumps(asdict(report), allow_nan=False))["skipped"] == {}
    assert steps[-1] == (5, 5)
    assert report.text_accuracy == 1
    assert [database.name for database in report.databases] == ["Captioned", "As fitted", "Uncaptioned"]
    captioned, _, blind = ({m.method: m.per_query.mean for m in each.methods} for each in report.databases)
    assert list(captioned) == list(Method)
    assert captioned["Random"] + 0.08 < min(captioned["QBSE"], captioned["TTI"])
    assert captioned["QBSE"] + 0.15 < min(captioned["RIS"], captioned["RIS by Eq. 9"], captioned["Text only"])
    assert blind["RIS"] == blind["QBSE"]
    for example in report.databases[0].examples:
        for hit in example.hits["RIS"]:
            assert train[hit.row]
            assert hit.relevant == labels[hit.row, example.classes].any()
    assert all(np.argmax(point.regularised) in point.classes for point in report.simplex)


def test_a_report_without_text_and_with_several_labels():
    features, _, labels, train = collection(120)
    labels[::7, 0] = True
    labels[~train, 3] = False
    report = evaluate_retrieval(features, None, labels, NAMES, train)
    random, qbse = report.databases[0].methods
    assert qbse.per_query.mean > random.per_query.mean
    assert qbse.class_precisions[3] is None
    assert set(report.skipped) == set(Method) - {Method.RANDOM, Method.QBSE}
    assert report.simplex[0].text is None


def test_equation_9_is_skipped_when_too_large(monkeypatch):
    monkeypatch.setattr(retrieval, "EQUATION_9_CLASSES", 3)
    features, _, labels, train = collection(40)
    report = evaluate_retrieval(features, labels.astype(float), labels, NAMES, train)
    assert report.skipped == {"RIS by Eq. 9": "4 classes and 20 texts are too many for a general QP solver."}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train": np.ones(40, bool)}, "needs test images"),
        ({"train": np.arange(40) == 0}, "at least two classes"),
        ({"text": ["a dog"]}, "one row for each image"),
        ({"names": ["dog"]}, "one name"),
        ({"image_features": np.full((40, 2), np.nan)}, "finite numbers"),
    ],
)
def test_an_impossible_evaluation_says_why(change, message):
    features, _, labels, train = collection(40)
    given = {"image_features": features, "text": None, "labels": labels, "names": NAMES, "train": train}
    with pytest.raises(UserError, match=message):
        evaluate_retrieval(**given | change)


def test_marks_by_hand():
    labels = np.eye(3, dtype=bool)[[0, 0, 0, 1, 1, 2]]
    angles = np.radians([0, 10, 90, 30, 45, 180])
    plane = np.array([[1, -1, 0] / np.sqrt(2), [1, 1, -2] / np.sqrt(6)])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)]) @ plane
    searches = Searches(labels, np.array([0, 1, 3, 5]), np.arange(6))
    result = searches.mark("QBSE", Space(vectors, vectors))
    # Rows 0 and 1 find their class at ranks 1 and 4, row 3 at rank 1, and row 5 has nothing to find.
    assert result.class_precisions == [0.75, 1, None]
    assert (result.per_query.mean, result.per_class.mean) == pytest.approx((2.5 / 3, 0.875))
    assert result.curve == pytest.approx([1] * 11 + [2 / 3] * 10, abs=1e-4)


def test_ties_do_not_flatter_the_curve():
    assert precision_curve(np.zeros(4), np.arange(4) == 0).tolist() == [0.25] * 21


def test_the_bootstrap_agrees_with_the_normal_interval():
    values = np.random.default_rng(0).random(400)
    estimate, margin = bootstrap([values]), 1.96 * values.std() / 20
    assert (estimate.low, estimate.high) == pytest.approx(
        (values.mean() - margin, values.mean() + margin), abs=0.004
    )


def test_sift_histograms_tell_textures_apart():
    random = np.random.default_rng(0)
    stripes = np.broadcast_to(100 * (np.arange(96) // 4 % 2)[:, None], (96, 96, 3))
    pictures = [
        (each + random.integers(0, 9, each.shape)).astype(np.uint8)
        for each in [stripes, stripes.swapaxes(0, 1)] * 2
    ]
    histograms = sift_histograms(pictures, np.arange(4) < 2, words=8)
    np.testing.assert_allclose(histograms @ histograms.T, np.tile(np.eye(2), (2, 2)), atol=0.05)


def test_importing_leaves_the_training_libraries_out():
    modules = "lookalike.evaluation.retrieval, lookalike.semantics.ris.blending, lookalike.semantics.captions"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    # Numba imports the empty top of SciPy to read its version.
    assert not {"scipy.sparse", "scipy.linalg", "sklearn", "clarabel"} & set(loaded.split())
