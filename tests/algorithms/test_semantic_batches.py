"""Models that are fitted on a sample, and applied later to any batch of images."""

import json
import pickle
import subprocess
import sys
from dataclasses import fields, is_dataclass
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from lookalike.semantics.captions import learn_caption_concepts
from lookalike.semantics.labellers.platt import sigmoid
from lookalike.semantics.ris.blending import MENTIONED, fit_blend, fit_mentions
from lookalike.semantics.ris.learning import join_modalities, learn_semantics
from lookalike.semantics.ris.regularisation import Regulariser
from lookalike.semantics.ris.text_classifier import TextModel, classify_captions

NAMES = ["dog", "boat", "tree", "house"]
SAMPLE, COUNT = 300, 400


@pytest.fixture(scope="module", params=[TextModel.TF_IDF, TextModel.LDA])
def fitted(request):
    """A shuffled collection, partly labelled and partly captioned, and the models of a sample of it."""
    random = np.random.default_rng(0)
    classes = random.choice(len(NAMES), COUNT, p=[0.4, 0.3, 0.2, 0.1])
    truth = np.eye(len(NAMES), dtype=bool)[classes]
    features = (random.standard_normal((COUNT, 12)) + 0.8 * np.pad(truth, [(0, 0), (0, 8)])).astype("f4")
    captions = np.array([f"a {NAMES[label]} in the {random.choice(['rain', 'sun'])}" for label in classes])
    captions[::5], captions[1::50] = "", "xyz"
    captions[2::50] = [f"the word{letter}" for letter in "abcdefgh"]
    labels = truth & (random.random((COUNT, 1)) < 0.7)
    content = sigmoid(2 * truth.T - 2 + random.standard_normal(truth.T.shape))
    sample = random.permutation(COUNT)[:SAMPLE]
    places = np.full(COUNT, -1)
    places[sample] = np.arange(SAMPLE)

    texts = classify_captions(captions[sample].tolist(), labels[sample], models=[request.param])
    space = join_modalities(features[sample], texts, labels[sample])
    own = space.apply(features[sample], captions[sample].tolist(), labels[sample], np.arange(SAMPLE))
    blend = fit_blend(content[:, sample], own, labels[sample])
    mentions = fit_mentions(content[:, sample], NAMES, captions[sample].tolist())

    def apply(rows, places=places):
        written = captions[rows].tolist()
        semantics = space.apply(features[rows], written, labels[rows], places[rows])
        blended = blend.apply(content[:, rows], semantics)
        mentioned = mentions.apply(content[:, rows], written, places[rows])
        return np.stack([semantics.plain, semantics.regularised, blended.T, mentioned.T], axis=1)

    models = space, blend, mentions, learn_caption_concepts(captions.tolist())
    return SimpleNamespace(
        apply=apply, captions=captions, models=models, places=places, labels=labels, texts=texts
    )


def test_any_batches_give_what_one_does(fitted):
    whole, order = fitted.apply(np.arange(COUNT)), np.random.default_rng(1).permutation(COUNT)
    for start, stop in pairwise([*range(30), 29, 32, 100, COUNT]):
        np.testing.assert_allclose(fitted.apply(order[start:stop]), whole[order[start:stop]], atol=1e-6)


def test_only_rows_that_taught_a_model_get_out_of_fold_values(fitted):
    rows = np.arange(COUNT)
    differs = np.abs(fitted.apply(rows) - fitted.apply(rows, np.full(COUNT, -1))).max(axis=2) > 1e-7
    sampled = fitted.places >= 0
    np.testing.assert_array_equal(differs[:, 0], sampled & fitted.labels.any(axis=1))
    assert differs[np.isin(fitted.places, fitted.texts.rows), 1:3].all()
    np.testing.assert_array_equal(differs[:, 3], sampled & np.char.startswith(fitted.captions, "a "))
    assert not differs[~sampled].any()


def test_models_hold_only_arrays_and_plain_values(fitted):
    def check(value):
        if is_dataclass(value):
            for field in fields(value):
                check(getattr(value, field.name))
        elif isinstance(value, np.ndarray):
            assert not value.dtype.hasobject
        else:
            assert type(json.loads(json.dumps(value, allow_nan=False))) is type(value)

    for model in fitted.models:
        check(model)


def test_another_process_applies_a_space_without_scikit_learn(fitted):
    code = """if True:
        import pickle, sys, numpy as np
        space = pickle.load(sys.stdin.buffer)[0]
        semantics = space.apply(np.zeros((1, 12)), ["a tree"], np.zeros((1, 4), bool), np.array([-1]))
        print(semantics.evidence.posteriors.argmax(), "sklearn" in sys.modules)"""
    run = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(fitted.models), capture_output=True)
    assert run.stdout.split() == [b"2", b"False"], run.stderr


def test_a_borrowed_text_does_not_depend_on_the_batch():
    random = np.random.default_rng(0)
    images, lenders, texts = random.dirichlet(np.ones(3), (3, 2000)).astype(np.float32)
    regulariser = Regulariser(np.zeros((3, 3, 3)), lenders, texts)
    alone = np.vstack([regulariser.borrow_texts(image[None]) for image in images[:300]])
    np.testing.assert_array_equal(alone, regulariser.borrow_texts(images[:300]))


def test_captions_that_do_not_help_still_give_a_regularised_database():
    labels = np.eye(2, dtype=bool)[[0, 1]]
    space = learn_semantics(np.eye(2), ["dogs", "dogs barking"], labels)
    semantics = space.apply(np.eye(2)[:1], ["dogs"], np.zeros((1, 2), bool), np.array([-1]))
    assert space.regularisation is None
    np.testing.assert_array_equal(semantics.regularised, semantics.plain)


@pytest.mark.parametrize("sampled", [[], ["", ""], ["a dog", "a boat"] * 10])
def test_a_later_caption_raises_a_concept_that_the_sample_never_mentions(sampled):
    content = np.full((len(NAMES), len(sampled)), 0.01)
    content[0, ::2] = content[1, 1::2] = 0.9
    blend = fit_mentions(content, NAMES, sampled)
    later = np.tile([0.001, 0.8, 0.001], (len(NAMES), 1))
    blended = blend.apply(later, ["Two houses", "a house", ""], np.full(3, -1))
    np.testing.assert_allclose(blended[3], [MENTIONED, sigmoid(np.log(4) + 0.25), 0.001])


def test_there_is_nothing_to_blend_without_concepts():
    assert fit_mentions(np.zeros((0, 1)), [], ["a dog"]) is None


def test_a_later_caption_is_read_in_the_language_of_the_sample():
    concepts = learn_caption_concepts(["Der Hund auf dem Dach", "Ein Hund und der Ball", "Der See"])
    assert concepts.names == ["hund"]
    assert concepts.mentions(["Hunde"]).tolist() == [[True]]
