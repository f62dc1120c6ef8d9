import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lookalike.colour.names import NAMES, name_probabilities
from lookalike.visual_words.patches import (
    BINS_BY_SCALE,
    FLAT_NORM,
    dense_colour_names,
    dense_sift,
    extract_patches,
    patch_boxes,
)


def naive_root_sift(grey, top, left):
    """One patch, whose first bin is (top, left), with every pixel weighed for every bin and orientation."""
    padded = np.pad(grey.astype(float), 1, mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
    sobel = np.outer([1, 2, 1], [-1, 0, 1]) / 8
    across, down = ((windows * kernel).sum(axis=(2, 3)) for kernel in (sobel, sobel.T))
    y, x = (np.indices(grey.shape) + 0.5) / 6 - 0.5
    turns = np.arctan2(down, across) * 4 / np.pi
    descriptor = np.zeros((4, 4, 8))
    for row, column, orientation in np.ndindex(4, 4, 8):
        votes = np.hypot(across, down)
        for distance in (y - top - row, x - left - column, (turns - orientation + 4) % 8 - 4):
            votes *= np.maximum(1 - abs(distance), 0)
        descriptor[row, column, orientation] = votes.sum() * np.exp(
            -((row - 1.5) ** 2 + (column - 1.5) ** 2) / 8
        )
    return np.sqrt(descriptor / (descriptor.sum() + FLAT_NORM)).ravel()


def test_dense_sift_matches_each_patch_computed_alone():
    grey = np.random.default_rng(0).integers(256, size=(30, 42), dtype=np.uint8)
    expected = [naive_root_sift(grey, top, left) for top, left in np.ndindex(2, 4)]
    np.testing.assert_allclose(dense_sift(grey), expected, atol=5e-4)


def test_a_ramp_votes_for_one_orientation_and_a_flat_patch_for_none():
    ramp = np.tile(np.arange(0, 240, 10, dtype=np.uint8), (24, 1))
    for grey, orientation in ((ramp, 0), (ramp.T.copy(), 2), (ramp[:, ::-1].copy(), 4)):
        energy = (dense_sift(grey).reshape(16, 8) ** 2).sum(axis=0)
        assert energy[orientation] == pytest.approx(energy.sum(), abs=1e-4)
        assert energy.sum() > 0.95
    assert not dense_sift(np.full((24, 24), 77, np.uint8)).any()


def test_colour_is_the_mean_of_the_names_in_the_middle_of_the_patch():
    pixels = np.random.default_rng(0).integers(256, size=(30, 42, 3), dtype=np.uint8)
    names = name_probabilities(pixels)
    expected = [
        names[6 * top + 7 : 6 * top + 18 : 3, 6 * left + 7 : 6 * left + 18 : 3].mean(axis=(0, 1))
        for top, left in np.ndindex(2, 4)
    ]
    np.testing.assert_allclose(dense_colour_names(pixels), expected, atol=1e-6)


def test_boxes_say_where_the_patches_are():
    pixels = np.full((300, 500, 3), (40, 110, 220), dtype=np.uint8)
    pixels[:150, :200] = (220, 20, 20)
    left, top, right, bottom = patch_boxes(300, 500).T
    names = np.take(NAMES, extract_patches(pixels).colours.argmax(axis=1))
    assert set(names[(right <= 0.4) & (bottom <= 0.5)]) == {"red"}
    assert set(names[(left >= 0.4) | (top >= 0.5)]) == {"blue"}
    np.testing.assert_allclose((right - left) * 500, (bottom - top) * 300, rtol=0.07)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from([1, 2, 23, 480]) | st.integers(1, 900), st.sampled_from([1, 7, 640, 6400]), st.booleans()
)
def test_any_size_gives_a_bounded_number_of_valid_patches(height, width, turned):
    pixels = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    pixels = pixels.swapaxes(0, 1) if turned else pixels
    patches, boxes = extract_patches(pixels), patch_boxes(*pixels.shape[:2])
    assert 1000 < len(boxes) == len(patches.shapes) == len(patches.colours) < sum(BINS_BY_SCALE)
    assert (boxes.min(), boxes.max()) == (0, 1)
    assert np.linalg.norm(patches.shapes, axis=1).max() <= 1
    np.testing.assert_allclose(patches.colours.sum(axis=1), 1, atol=1e-4)
