from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from lookalike.evaluation.fusion import compare_fusions
from lookalike.visual_words.fusions import (
    colour_attention_kernel,
    cue_kernel,
    late_fusion_kernel,
    learn_early_fusion,
)
from lookalike.visual_words.patches import Patches
from lookalike.visual_words.pyramid import REGION_WEIGHTS, REGIONS, pyramid_histogram
from lookalike.visual_words.vocabularies import WORD, fit_vocabularies

# Both have the same grey level, so that SIFT cannot see which is which.
RED, BLUE = (200, 40, 40), (40, 87, 219)


def triangles(up, down, random):
    """A triangle that points up in one colour and one that points down in another, among random discs."""
    picture = Image.new("RGB", (240, 240), (225, 225, 225))
    pen = ImageDraw.Draw(picture)
    for _ in range(30):
        pen.circle(random.uniform(0, 240, 2), random.uniform(5, 30), tuple(random.integers(256, size=3)))
    for place, colour, tip in zip(random.choice(16, 2, replace=False), (up, down), (-1, 1), strict=True):
        x, y = 60 * np.array(divmod(place, 4)) + 30 + random.uniform(-6, 6, 2)
        reach = tip * random.uniform(20, 26)
        pen.polygon([(x - reach, y - reach), (x + reach, y - reach), (x, y + reach)], colour)
    return np.asarray(picture)


def random_words(count, random):
    words = np.empty((count, 60), dtype=WORD)
    for field, size in (("shape", 5), ("colour", 3), ("cell", 16)):
        words[field] = random.integers(size, size=words.shape)
    return list(words)


def intersections(histograms):
    histograms = np.array(histograms)
    return np.minimum(histograms[:, None], histograms).sum(axis=2)


def test_portmanteau_sees_which_colour_goes_with_which_shape_and_late_fusion_does_not():
    random = np.random.default_rng(0)
    labels = np.eye(2, dtype=bool)[np.arange(240) % 2]
    pictures = [triangles(*((RED, BLUE) if first else (BLUE, RED)), random) for first in labels[:, 0]]
    results = compare_fusions(pictures, labels, np.arange(240) < 140)
    accuracy = {result.method: result.accuracy for result in results}
    assert accuracy["Portmanteau"] >= 0.95
    assert accuracy["Early fusion"] >= 0.95
    assert max(accuracy["Late fusion"], accuracy["Shape alone"], accuracy["Colour alone"]) <= 0.65


def test_late_fusion_is_the_kernel_of_the_joined_histograms():
    words = random_words(4, np.random.default_rng(0))
    shape, colour = (cue_kernel([image[cue] for image in words], words, 5) for cue in ("shape", "colour"))
    joined = [
        np.r_[
            0.7 * pyramid_histogram(image["shape"], image["cell"], 5),
            0.3 * pyramid_histogram(image["colour"], image["cell"], 5),
        ]
        for image in words
    ]
    np.testing.assert_allclose(late_fusion_kernel(shape, colour, 0.7), intersections(joined), rtol=1e-5)


def test_colour_attention_matches_histograms_built_vote_by_vote():
    random = np.random.default_rng(1)
    words, colour_given_class = random_words(4, random), random.dirichlet(np.ones(3), size=2).T
    histograms = []
    for image in words:
        votes = np.zeros((len(REGIONS), 2, 5))
        for shape, colour, cell in image:
            posterior = colour_given_class[colour] / colour_given_class[colour].sum()
            votes[REGIONS[:, cell] > 0, :, shape] += posterior**2
        roots = np.sqrt(votes).reshape(len(REGIONS), -1)
        histograms.append((roots / roots.sum(axis=1)[:, None] * REGION_WEIGHTS[:, None]).ravel())
    kernel = colour_attention_kernel(words, 5, colour_given_class, 2.0)
    np.testing.assert_allclose(kernel, intersections(histograms), rtol=1e-5)


@pytest.mark.parametrize(("weight", "words"), [(1.0, 2), (0.5, 6), (0.0, 3)])
def test_early_fusion_has_a_word_for_each_pairing_of_the_cues_that_it_weighs(weight, words):
    shape, colour = np.indices((2, 3)).reshape(2, -1).repeat(40, axis=1)
    patches = Patches(np.eye(128, dtype=np.float32)[shape], np.eye(11, dtype=np.float32)[colour])
    vocabularies = fit_vocabularies(patches)
    # Room for every pairing: the two vocabularies have five words between them.
    roomy = replace(vocabularies, shape_centres=np.zeros((8, 1)))
    assert len(set(learn_early_fusion(patches, roomy, weight).terms(patches))) == words


def test_two_blank_pictures_can_be_compared_and_progress_reaches_its_total():
    steps = []
    results = compare_fusions(
        [np.zeros((1, 1, 3), np.uint8)] * 2,
        np.ones((2, 1), dtype=bool),
        np.array([True, False]),
        progress=lambda *step: steps.append(step),
    )
    assert [(result.accuracy, result.mean_precision) for result in results] == [(1, 1)] * 6
    assert steps == sorted(set(steps))
    assert steps[-1][0] == steps[-1][1]


def test_a_comparison_with_nothing_to_test_on_is_refused():
    with pytest.raises(ValueError, match="to test on"):
        compare_fusions([np.zeros((1, 1, 3), np.uint8)], np.ones((1, 1), dtype=bool), np.array([True]))
