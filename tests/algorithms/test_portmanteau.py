import numpy as np
import pytest

from lookalike.evaluation.metrics import calibration_error
from lookalike.visual_words.portmanteau import (
    ALPHAS,
    PortmanteauLabeller,
    fit_portmanteau,
    merit,
    train_portmanteau,
    validate_alpha,
)
from lookalike.visual_words.product import (
    SMOOTHING,
    ProductModel,
    bound_pairs,
    class_statistics,
    word_given_class,
)
from lookalike.visual_words.vocabularies import WORD, learn_vocabularies

SIZES = (40, 8)


def image(*patches):
    return np.array([(shape, colour, 0) for shape, colour in patches], dtype=WORD)


def showing(labels, seed=0):
    """Random words, among which concept i puts a run of shape word i."""
    random = np.random.default_rng(seed)
    words = np.empty((len(labels), 200), dtype=WORD)
    for field, size in zip(WORD.names, (*SIZES, 16), strict=True):
        words[field] = random.integers(size, size=words.shape)
    for row, concept in np.argwhere(labels):
        words["shape"][row, 50 * concept : 50 * concept + 50] = concept
    return list(words)


@pytest.fixture(scope="module")
def several_labels():
    return np.random.default_rng(0).random((90, 3)) < 0.4


@pytest.fixture(scope="module")
def labeller(several_labels):
    return train_portmanteau(showing(several_labels), several_labels, SIZES)


def test_smoothing_of_a_hand_computed_case():
    smoothed = word_given_class(np.array([[4.0, 1, 0], [0, 3, 0]]))
    expected = (1 - SMOOTHING) * np.array([[1, 0.25], [0, 0.75]]) + SMOOTHING * np.array([[0.6], [0.4]])
    np.testing.assert_allclose(smoothed, np.c_[expected, [0, 0]])


def test_an_image_counts_for_each_of_its_labels_or_for_the_background():
    words = [image(*[(0, 0)] * 4, (1, 1)), image((1, 0)), image((0, 1))]
    labels = np.array([[1, 1], [0, 0], [1, 0]], dtype=bool)
    statistics = class_statistics(words, labels, (2, 2), np.array([0, 1]))
    np.testing.assert_allclose(statistics.shape, word_given_class(np.array([[2.0, 2, 0], [1, 1, 1]])))
    np.testing.assert_allclose(statistics.colour, word_given_class(np.array([[2.0, 2, 1], [1, 1, 0]])))
    assert statistics.sightings.tolist() == [2, 0, 1, 2]


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_independent_cues_follow_the_papers_formula(alpha):
    labels = np.eye(3, dtype=bool)
    statistics = class_statistics(showing(labels), labels, SIZES, np.arange(3))
    likelihoods = (statistics.shape[:, None] ** alpha * statistics.colour ** (1 - alpha)).reshape(-1, 3)
    likelihoods /= likelihoods.sum(axis=0)
    expected = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(ProductModel(statistics, alpha)[:], expected, rtol=1e-5)


def test_only_counts_that_chance_cannot_explain_refute_independence():
    even = np.full((2, 2), 0.5)
    # G is 2 * 20 * ln 2 = 27.7 for the first two pairs and 2 * 3 * ln 2 = 4.2 for the others, against 10.3.
    bound, posteriors = bound_pairs(np.array([[20, 0], [0, 20], [0, 3], [3, 0]]), even, even)
    assert bound.tolist() == [0, 1]
    np.testing.assert_allclose(posteriors, np.array([[20.5, 0.5], [0.5, 20.5]]) / 21, rtol=1e-6)


def test_pairs_tell_classes_apart_where_each_cue_alone_cannot():
    words = [image((0, 0), (1, 1)), image((0, 1), (1, 0))] * 15
    labels = np.tile(np.eye(2, dtype=bool), (15, 1))
    model = ProductModel(class_statistics(words, labels, (2, 2), np.arange(30)), 0.5)
    np.testing.assert_allclose(model[:][:, 0], np.array([15.5, 0.5, 0.5, 15.5]) / 16, rtol=1e-6)
    np.testing.assert_array_equal(model[1:3], model[:][1:3])


def test_new_images_get_independent_calibrated_probabilities(labeller):
    labels = np.random.default_rng(1).random((1100, 3)) < 0.4
    probabilities = labeller.probabilities(showing(labels, seed=1))
    assert probabilities.dtype == np.float32
    assert np.mean((probabilities > 0.5) == labels.T) > 0.98
    assert calibration_error(probabilities, labels.T) < 0.08


def test_a_concepts_own_word_lies_in_clusters_that_speak_for_it(labeller):
    clusters = labeller.clusters_of(image((0, 3), (1, 3), (2, 3)))
    assert labeller.cluster_concepts[clusters].tolist() == [0, 1, 2]


def test_validation_finds_nothing_in_labels_that_mean_nothing():
    labels = np.tile(np.eye(2, dtype=bool), (45, 1))
    words = showing(np.zeros_like(labels))
    assert merit(validate_alpha(words, labels, SIZES, 0.75), labels) < 0.65


def test_training_in_parts_equals_training_in_one_go(labeller, several_labels):
    words = showing(several_labels)
    trials = {alpha: validate_alpha(words, several_labels, SIZES, alpha) for alpha in reversed(ALPHAS)}
    np.testing.assert_equal(vars(fit_portmanteau(words, several_labels, SIZES, trials)), vars(labeller))


def test_the_alpha_with_the_best_scores_is_chosen_and_calibrated(several_labels):
    noise = np.random.default_rng(0).normal(size=several_labels.shape)
    trials = {0.2: noise, 0.6: several_labels + noise / 100, 0.9: -noise}
    fitted = fit_portmanteau(showing(several_labels), several_labels, SIZES, trials)
    assert fitted.alpha == 0.6
    np.testing.assert_array_equal(fitted.held_out > 0.5, several_labels.T)


def test_a_labeller_works_from_read_only_memory_maps(labeller, several_labels, tmp_path):
    for name, array in vars(labeller).items():
        np.save(tmp_path / name, array, allow_pickle=False)
    loaded = PortmanteauLabeller(**{path.stem: np.load(path, mmap_mode="r") for path in tmp_path.iterdir()})
    words = showing(several_labels[:5], seed=2)
    np.testing.assert_array_equal(loaded.probabilities(words), labeller.probabilities(words))
    np.testing.assert_allclose(loaded.histograms(words).sum(axis=1), 1, rtol=1e-5)
    assert loaded.probabilities([]).shape == (3, 0)


@pytest.mark.parametrize("others", [1, 12])
def test_one_example_is_enough_to_rank_by(others):
    labels = np.eye(2, dtype=bool)[[0] + [1] * others]
    trained = train_portmanteau(showing(labels), labels, SIZES)
    alike, unlike = trained.probabilities(showing(np.eye(2, dtype=bool), seed=1))[0]
    assert alike > unlike + 0.02


@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_concept_on_every_image_is_likely_and_one_on_none_is_not(count):
    labels = np.tile([True, False], (count, 1))
    trained = train_portmanteau(showing(labels), labels, SIZES)
    for probabilities in (trained.held_out, trained.probabilities(showing(labels, seed=1))):
        np.testing.assert_allclose(probabilities[0], (count + 1) / (count + 2), rtol=1e-4)
        np.testing.assert_allclose(probabilities[1], 1 / (count + 2), rtol=1e-4)


def train_on_pictures(pictures, labels):
    vocabularies = learn_vocabularies(pictures, len(pictures))
    words = [vocabularies.words(pixels) for pixels in pictures]
    return train_portmanteau(words, labels, vocabularies.sizes).probabilities(words)


def test_blank_pictures_leave_every_concept_at_its_base_rate():
    labels = np.tile(np.eye(2, dtype=bool), (3, 1))
    np.testing.assert_allclose(train_on_pictures([np.zeros((1, 1, 3), np.uint8)] * 6, labels), 0.5, atol=1e-3)


def test_tiny_grey_pictures_are_told_apart_by_shape():
    stripes = (
        np.random.default_rng(0).integers(256, size=(6, 1, 9, 1), dtype=np.uint8).repeat(9, 1).repeat(3, 3)
    )
    labels = np.eye(2, dtype=bool).repeat(6, axis=0)
    probabilities = train_on_pictures([*stripes, *stripes.swapaxes(1, 2)], labels)
    np.testing.assert_array_equal(probabilities > 0.5, labels.T)


def test_training_without_images_is_refused():
    with pytest.raises(ValueError, match="at least one image"):
        train_portmanteau([], np.zeros((0, 2), dtype=bool), SIZES)
