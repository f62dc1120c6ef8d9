import numpy as np
import pytest

from lookalike.colour import is_monochrome
from tests import tones
from tests.drawings import jpeg, opened, photo


@pytest.mark.parametrize("quality", [50, 90])
@pytest.mark.parametrize("toning", tones.TONINGS)
def test_a_toned_print_is_monochrome_through_jpeg_noise(toning, quality):
    assert is_monochrome(np.asarray(opened(jpeg(tones.toned(photo(), toning), quality))))


@pytest.mark.parametrize("draw", [tones.bird_in_snow, tones.plane_in_sky, tones.muted, tones.night])
def test_a_little_colour_is_colour(draw):
    assert not is_monochrome(np.asarray(opened(jpeg(draw()))))


@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (9000, 2), (70, 71)])
def test_flat_pictures_of_any_shape_are_judged(shape):
    assert is_monochrome(np.full((*shape, 3), 255, np.uint8))
    assert not is_monochrome(np.full((*shape, 3), (200, 30, 30), np.uint8))
