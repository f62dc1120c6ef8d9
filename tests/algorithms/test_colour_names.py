import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.io import loadmat

from lookalike.colour import NAMES, SWATCHES, name_map, name_probabilities
from lookalike.colour.model import cell_centres, cell_index, cielab, softmax, terms
from scripts.fit_colour_names import fit


@pytest.mark.parametrize(
    ("colour", "name"),
    [
        *zip(SWATCHES, NAMES, strict=True),
        ((0, 0, 0), "black"),
        ((255, 255, 255), "white"),
        ((128, 128, 128), "grey"),
        ((255, 0, 0), "red"),
        ((0, 255, 0), "green"),
        ((0, 0, 255), "blue"),
        ((255, 255, 0), "yellow"),
        ((135, 206, 235), "blue"),
    ],
)
def test_plain_colours_get_their_names(colour, name):
    assert NAMES[name_probabilities(np.array(colour, np.uint8)).argmax()] == name


@given(arrays(np.uint8, array_shapes(min_dims=0, min_side=0).map(lambda shape: (*shape, 3))))
def test_every_pixel_gets_a_distribution(pixels):
    probabilities = name_probabilities(pixels)
    assert (probabilities.shape, probabilities.dtype) == ((*pixels.shape[:-1], 11), np.float32)
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=-1), 1, atol=1e-5)


def test_cells_are_numbered_with_red_changing_fastest():
    pixels = np.array([(7, 7, 7), (8, 0, 0), (0, 8, 0), (0, 0, 8), (255, 255, 255)], np.uint8)
    assert cell_index(pixels).tolist() == [0, 1, 32, 1024, 32767]
    np.testing.assert_array_equal(cell_index(cell_centres().astype(np.uint8)), np.arange(32768))


def test_cielab_matches_known_values():
    colours = np.array([(255.0, 255, 255), (0, 0, 0), (255, 0, 0), (0, 0, 255)])
    expected = [(100, 0, 0), (0, 0, 0), (53.24, 80.09, 67.20), (32.30, 79.19, -107.86)]
    np.testing.assert_allclose(cielab(colours), expected, atol=0.01)


def test_the_name_map_paints_each_pixel_in_its_top_name():
    pixels = np.random.default_rng(0).integers(0, 256, (9, 7, 3), dtype=np.uint8)
    naive = [[list(SWATCHES[name_probabilities(pixel).argmax()]) for pixel in row] for row in pixels]
    assert name_map(pixels).dtype == np.uint8
    assert name_map(pixels).tolist() == naive


def test_fitting_recovers_probabilities_that_the_model_can_express():
    features = terms(cell_centres()[::61])
    targets = softmax(features @ np.random.default_rng(0).normal(0, 0.02, (features.shape[1], 11)))
    np.testing.assert_allclose(softmax(features @ fit(features, targets)), targets, atol=0.005)


def test_the_model_agrees_with_the_published_table(datasets):
    table = loadmat(datasets / "colour_names/w2c.mat")["w2c"]
    rows = np.arange(32768)
    model = name_probabilities((np.stack([rows % 32, rows // 32 % 32, rows // 1024], 1) * 8).astype(np.uint8))
    assert np.mean(model.argmax(axis=1) == table.argmax(axis=1)) >= 0.95
    assert np.abs(model - table).mean() < 0.01
