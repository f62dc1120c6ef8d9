from io import BytesIO

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from lookalike.imaging import Picture, decode, lossless, preview, thumbnail
from lookalike.imaging.picture import preview_size


def decoded(image, format_name="PNG", **options):
    file = BytesIO()
    image.save(file, format_name, **options)
    return decode(file)


@pytest.mark.parametrize("render", [preview, thumbnail])
def test_renditions_are_jpegs_of_the_right_colour_with_no_metadata(render):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    picture = decoded(Image.new("RGB", (60, 40), (200, 90, 20)), "JPEG", exif=exif, comment="private")
    image = Image.open(BytesIO(render(picture)))
    assert (image.format, image.size) == ("JPEG", (60, 40))
    assert [marker for marker, _ in image.applist] == ["APP0"]
    assert image.getpixel((30, 20)) == pytest.approx((200, 90, 20), abs=4)


@pytest.mark.parametrize(
    ("size", "tile"),
    [
        ((1500, 1000), (660, 440)),
        ((1000, 1600), (275, 440)),
        ((4800, 480), (1320, 132)),
        ((480, 4800), (110, 1100)),
        ((6400, 1), (1320, 1)),
        ((1, 1), (1, 1)),
    ],
)
def test_a_thumbnail_fills_a_row_at_twice_the_density(size, tile):
    picture = Picture(np.zeros((size[1], size[0], 3), np.uint8), None, *size)
    assert Image.open(BytesIO(thumbnail(picture))).size == tile
    assert Image.open(BytesIO(preview(picture))).size == size


def test_lossless_keeps_every_pair_of_tone_and_opacity():
    tone, alpha = np.indices((256, 256), dtype=np.uint8)
    picture = decoded(Image.fromarray(np.dstack([tone, 255 - tone, tone // 2, alpha])))
    again = decode(BytesIO(lossless(picture)))
    np.testing.assert_array_equal(again.pixels, picture.pixels)
    np.testing.assert_array_equal(again.opacity, alpha)


@pytest.mark.parametrize("channels", [3, 4])
def test_lossless_keeps_a_picture_that_was_reduced(channels):
    noise = np.random.default_rng(0).integers(0, 256, (30, 7001, channels), dtype=np.uint8)
    picture = decoded(Image.fromarray(noise))
    again = decode(BytesIO(lossless(picture)))
    np.testing.assert_array_equal(again.pixels, picture.pixels)
    np.testing.assert_array_equal(again.opacity, picture.opacity)


@given(st.integers(1, 100_000), st.integers(1, 100_000))
@example(1601, 480)
@example(6401, 481)
def test_a_preview_is_never_enlarged_or_reduced_twice(width, height):
    size = preview_size((width, height))
    assert 1 <= size[0] <= width
    assert 1 <= size[1] <= height
    assert preview_size(size) == size
