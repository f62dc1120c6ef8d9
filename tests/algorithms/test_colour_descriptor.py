import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lookalike.colour import bands, layout, name_probabilities

RED, BLUE, WHITE = np.array([(220, 20, 20), (20, 60, 220), (255, 255, 255)], np.uint8)


@st.composite
def pictures(draw):
    shape = draw(st.tuples(st.integers(1, 8), st.integers(1, 8)))
    return draw(arrays(np.uint8, (*shape, 3))), draw(arrays(np.uint8, shape).filter(np.any))


def naive_layout(pixels, opacity):
    """Splitting every pixel in nine makes the sides divisible by three."""
    mass = (name_probabilities(pixels) * opacity[..., None].astype(float)).repeat(3, 0).repeat(3, 1)
    cells = np.array([[cell.sum(axis=(0, 1)) for cell in np.hsplit(row, 3)] for row in np.vsplit(mass, 3)])
    return cells / cells.sum()


def test_one_pixel_fills_every_cell():
    result = layout(RED[None, None])
    assert (result.shape, result.dtype) == ((3, 3, 11), np.float32)
    np.testing.assert_allclose(result, np.tile(name_probabilities(RED) / 9, (3, 3, 1)), atol=1e-6)


def test_two_rows_share_the_middle_band():
    blue, red = name_probabilities(BLUE), name_probabilities(RED)
    expected = np.concatenate([blue, (blue + red) / 2, red]) / 3
    np.testing.assert_allclose(bands(layout(np.array([[BLUE] * 5, [RED] * 5]))), expected, atol=1e-6)


def test_pixels_weigh_as_much_as_their_opacity():
    result = layout(np.array([[WHITE, RED, BLUE]]), np.array([[0, 255, 85]], np.uint8))
    expected = [np.zeros(11), name_probabilities(RED) * 0.75, name_probabilities(BLUE) * 0.25]
    np.testing.assert_allclose(result.sum(axis=0), expected, atol=1e-6)


def test_a_fully_transparent_picture_is_described_as_displayed():
    pixels = np.tile(WHITE, (4, 4, 1))
    np.testing.assert_array_equal(layout(pixels, np.zeros((4, 4), np.uint8)), layout(pixels))


@given(pictures())
def test_layout_matches_the_naive_version(picture):
    np.testing.assert_allclose(layout(*picture), naive_layout(*picture), atol=1e-5)


@given(pictures())
def test_turning_a_picture_turns_its_layout(picture):
    pixels, opacity = picture
    turned = layout(np.rot90(pixels), np.rot90(opacity))
    np.testing.assert_allclose(turned, np.rot90(layout(pixels, opacity)), atol=1e-5)


def test_sampling_a_large_picture_stays_close_to_using_every_pixel():
    generator = np.random.default_rng(0)
    blocks = generator.integers(0, 256, (11, 13, 4), dtype=np.uint8).repeat(29, 0).repeat(31, 1)
    pixels, opacity = blocks[..., :3], blocks[..., 3]
    assert np.abs(layout(pixels, opacity) - naive_layout(pixels, opacity)).sum() / 2 < 0.03


@pytest.mark.parametrize("batch", [(), (0,), (4,), (2, 5)])
def test_bands_are_row_sums(batch):
    layouts = np.random.default_rng(0).random((*batch, 3, 3, 11), dtype=np.float32)
    rows = [layouts[..., row, 0, :] + layouts[..., row, 1, :] + layouts[..., row, 2, :] for row in range(3)]
    np.testing.assert_allclose(bands(layouts), np.concatenate(rows, axis=-1), rtol=1e-6)
