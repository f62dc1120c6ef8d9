from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lookalike.visual_words.kmeans import learn_centres, nearest_centres
from lookalike.visual_words.patches import extract_patches
from lookalike.visual_words.pyramid import cells_of, pyramid_histogram
from lookalike.visual_words.vocabularies import WORD, learn_vocabularies


@pytest.fixture(scope="module")
def pictures():
    return list(np.random.default_rng(0).integers(256, size=(6, 30, 40, 3), dtype=np.uint8))


@pytest.fixture(scope="module")
def vocabularies(pictures):
    return learn_vocabularies(iter(pictures), len(pictures))


def assert_nearest(points, centres, found):
    distances = np.linalg.norm(points[:, None] - centres, axis=2) ** 2
    np.testing.assert_allclose(distances[range(len(points)), found], distances.min(axis=1), atol=1e-5)


def test_the_nearest_centre_is_found_in_every_block():
    random = np.random.default_rng(0)
    points, centres = random.normal(size=(700, 5)), random.normal(size=(500, 5))
    assert_nearest(points, centres, nearest_centres(points, centres))


def test_k_means_finds_the_means_of_two_groups():
    points = np.array([[0.0], [1], [2], [10], [14]])
    for seed in range(5):
        assert sorted(learn_centres(points, 2, seed=seed).ravel()) == [1, 12]


def test_there_are_no_more_centres_than_distinct_points():
    assert sorted(learn_centres(np.eye(2).repeat(50, axis=0), 10).tolist()) == [[0, 1], [1, 0]]


def test_a_patch_is_in_the_cell_that_holds_its_centre():
    boxes = np.array([[0, 0, 0.2, 0.2], [0.7, 0, 1, 0.3], [0.1, 0.5, 0.5, 0.7], [0.9, 0.9, 1, 1]])
    assert cells_of(boxes).tolist() == [0, 3, 9, 15]


def test_pyramid_of_a_hand_computed_case():
    # Four patches of term 0 in the top left corner, and one of term 1 in the middle, towards that corner.
    histogram = pyramid_histogram(np.array([0, 0, 0, 0, 1]), np.array([0, 0, 0, 0, 5]), 2)
    whole, middle, top_left = [2 / 9, 1 / 9], [0, 1 / 3], [2 / 36, 1 / 36]
    np.testing.assert_allclose(histogram, whole + middle + top_left + [0] * 6, rtol=1e-6)


def test_words_are_the_nearest_centres_of_each_cue(pictures, vocabularies):
    patches, words = extract_patches(pictures[0]), vocabularies.words(pictures[0])
    assert_nearest(patches.shapes @ vocabularies.axes, vocabularies.shape_centres, words["shape"])
    assert_nearest(np.sqrt(patches.colours), vocabularies.colour_centres, words["colour"])
    assert words.dtype == WORD
    assert words.nbytes < 20_000


def test_words_are_the_same_from_any_thread_and_any_run(pictures, vocabularies):
    again = learn_vocabularies(pictures, len(pictures))
    with ThreadPoolExecutor(3) as pool:
        threaded = [words.tobytes() for words in pool.map(again.words, pictures)]
    assert threaded == [vocabularies.words(pixels).tobytes() for pixels in pictures]


def test_one_blank_picture_gives_one_word_of_each_cue(pictures):
    steps = []
    blank = learn_vocabularies([np.zeros((1, 1, 3), np.uint8)], 1, progress=lambda *step: steps.append(step))
    assert blank.sizes == (1, 1)
    assert blank.words(pictures[0])["shape"].max() == 0
    assert steps == [(1, 2), (2, 2)]


def test_no_pictures_are_refused():
    with pytest.raises(ValueError, match="at least one picture"):
        learn_vocabularies([], 0)
