import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.semantics.zero_shot import SLOPE, SLOPE_BELOW, THRESHOLD, ZeroShot, concept_vectors

AXES = np.eye(301, dtype=np.float32)


def along_first_axis(texts):
    return AXES[[0] * len(texts)]


def query(lifts):
    """Probabilities for images whose lifts for the query are `lifts`."""
    model = ZeroShot(along_first_axis, AXES[1:], 100.0, -10.0)
    embeddings = np.outer(lifts, AXES[0]) / 100
    return model.match("cat", embeddings, model.baselines(embeddings)).relative


def unit_vectors(random, count):
    vectors = random.normal(size=(count, 16)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_names_are_tidied_and_embedded_once_each():
    seen = []
    concept_vectors([" Dining_Table ", "zwei\tHunde"], lambda texts: seen.extend(texts) or AXES[:2])
    assert seen == ["dining table", "zwei hunde"]


def test_probabilities_match_the_formula_pair_by_pair():
    random = np.random.default_rng(0)
    background, vectors, embeddings = (unit_vectors(random, count) for count in (7, 3, 5))
    model = ZeroShot(along_first_axis, background, 20.0, -16.0)
    found = model.probabilities(vectors, embeddings, model.baselines(embeddings))
    assert (found.dtype, found.shape) == (np.float32, (3, 5))
    for concept, image in np.ndindex(3, 5):
        usual = np.mean([text @ embeddings[image] for text in background])
        lift = 20 * (vectors[concept] @ embeddings[image] - usual)
        slope = SLOPE if lift > THRESHOLD else SLOPE_BELOW
        assert found[concept, image] == pytest.approx(1 / (1 + np.exp(slope * (THRESHOLD - lift))), rel=1e-4)


def test_extra_objects_cost_next_to_nothing_and_a_hub_gains_nothing():
    model = ZeroShot(along_first_axis, AXES[:300], 100.0, -10.0)
    embeddings = 0.1 * np.stack([AXES[0], AXES[:4].sum(axis=0), AXES[:300].sum(axis=0)])
    alone, in_company, hub = model.probabilities(AXES[:1], embeddings, model.baselines(embeddings))[0]
    assert alone > 0.9
    assert alone - in_company < 0.01
    assert hub < 0.01


def test_free_text_with_ordinary_matches_keeps_the_calibrated_threshold():
    assert query([THRESHOLD, *[THRESHOLD + 3] * 3, 0])[0] == pytest.approx(0.5)


@pytest.mark.parametrize("offset", [-30, -8, 0, 8, 30])
def test_best_matches_stand_out_however_the_text_scores_overall(offset):
    found = query(np.array([10, 9.5, 9, 2, 1, 0]) + offset)
    assert found[:3].min() > 0.7
    assert found[3:].max() < 0.1


def test_one_freak_match_does_not_sink_the_others():
    np.testing.assert_allclose(query([40, 10, 9, 0])[1:], query([11, 10, 9, 0])[1:])


@given(st.sets(st.integers(-1000, 1000), min_size=1, max_size=40))
def test_free_text_never_ties_even_as_a_distance(tenths):
    found = query(np.array(sorted(tenths)) / 10)
    assert found.dtype == np.float64
    assert (np.diff([1, *(1 - found), 0]) < 0).all()


def test_an_empty_collection_has_no_matches():
    assert query([]).shape == (0,)


@pytest.mark.parametrize(("scale", "bias"), [(1.0, 0.0), (10.0, -5.0), (112.0, -16.75)])
def test_any_model_tells_images_apart(scale, bias):
    random = np.random.default_rng(0)
    background, embeddings = unit_vectors(random, 50), unit_vectors(random, 20)
    model = ZeroShot(lambda texts: background[:1], background, scale, bias)
    baselines = model.baselines(embeddings)
    assert (model.probabilities(background, embeddings, baselines).sum(axis=0) > 0.01).all()
    assert len(set(model.match("cat", embeddings, baselines).relative)) == 20


def test_searching_does_not_wait_for_the_training_libraries():
    check = "import sys, lookalike.semantics.zero_shot; print({'scipy', 'sklearn'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", check], cwd=Path(__file__).parents[2]).strip()
        == b"set()"
    )
