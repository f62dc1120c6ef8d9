import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from lookalike.imaging import MAX_PIXELS, SUFFIXES, UnreadableImageError, decode

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF"]
CORNERS = np.array([[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (240, 240, 40)]], dtype=np.uint8)
UPRIGHT = CORNERS.repeat(32, axis=0).repeat(48, axis=1)
# How a camera stores UPRIGHT under each EXIF orientation.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}
NOISE = np.random.default_rng(0).integers(0, 256, (96, 128, 3), dtype=np.uint8)


def saved(image, format_name, **options):
    file = BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, format_name, **options)
    file.seek(0)
    return file


def exif_with(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif.tobytes()


def png(width, height, depth, colour_type, rows=b"", key=None):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    return BytesIO(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
        + (chunk(b"tRNS", key) if key else b"")
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def red_for_blue_profile():
    """sRGB with the names of its red and blue primaries exchanged."""
    return srgb_profile().replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


def linear_grey_profile():
    curve = b"curv" + struct.pack(">IIHxx", 0, 1, 256)
    body = struct.pack(">I4sII", 1, b"kTRC", 144, len(curve)) + curve
    return struct.pack(">I", 128 + len(body)) + srgb_profile()[4:128].replace(b"RGB ", b"GRAY") + body


def assert_upright(picture):
    height, width = picture.pixels.shape[:2]
    corners = picture.pixels[height // 4 :: height // 2, width // 4 :: width // 2]
    np.testing.assert_allclose(corners, CORNERS.astype(int), atol=10)


def refusal(source):
    with pytest.raises(UnreadableImageError) as caught:
        decode(source)
    return str(caught.value)


@pytest.mark.parametrize("format_name", FORMATS)
def test_each_format_is_read_whatever_the_file_is_called(format_name, tmp_path):
    path = tmp_path / "picture.txt"
    path.write_bytes(saved(UPRIGHT, format_name).getvalue())
    picture = decode(path)
    assert (picture.pixels.shape, picture.pixels.dtype) == ((64, 96, 3), np.uint8)
    assert picture.opacity is None
    assert_upright(picture)
    assert format_name in {Image.registered_extensions().get(suffix) for suffix in SUFFIXES}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_orientation_is_applied_once(format_name, orientation):
    picture = decode(saved(STORED[orientation], format_name, exif=exif_with(orientation)))
    assert (picture.width, picture.height) == (96, 64)
    assert picture.pixels.shape == (64, 96, 3)
    assert_upright(picture)


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"Exif\0\0rubbish!", exif_with(6)[:18], exif_with(0), exif_with(9)])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_corrupt_exif_is_ignored(format_name, exif):
    assert_upright(decode(saved(UPRIGHT, format_name, exif=exif)))


def test_a_camera_jpeg_is_decoded_at_quarter_scale_and_keeps_its_own_size():
    stored = Image.fromarray(STORED[6]).resize((4032, 3024), Image.Resampling.NEAREST)
    picture = decode(saved(stored, "JPEG", exif=exif_with(6)))
    assert (picture.width, picture.height) == (3024, 4032)
    assert picture.pixels.shape == (1008, 756, 3)
    assert_upright(picture)


@pytest.mark.parametrize(
    ("size", "kept"),
    [
        ((1, 1), (1, 1)),
        ((1600, 900), (1600, 900)),
        ((2000, 1000), (1600, 800)),
        ((1000, 2000), (800, 1600)),
        ((6000, 600), (4800, 480)),
        ((64000, 2), (6400, 1)),
    ],
)
def test_pictures_are_reduced_and_panoramas_stay_usable(size, kept):
    picture = decode(saved(Image.new("L", size, 90), "PNG"))
    assert (picture.width, picture.height) == size
    assert picture.pixels.shape[1::-1] == kept
    assert (picture.pixels == 90).all()


def test_transparency_is_composited_on_white():
    picture = decode(saved(np.array([[(0, 0, 0, 0), (0, 0, 255, 51), (9, 8, 7, 255)]], np.uint8), "PNG"))
    assert picture.pixels.tolist() == [[[255, 255, 255], [204, 204, 255], [9, 8, 7]]]
    assert picture.opacity.tolist() == [[0, 51, 255]]


def test_an_alpha_channel_that_hides_nothing_is_dropped():
    assert decode(saved(Image.new("RGBA", (4, 4), "red"), "PNG")).opacity is None


def test_hidden_colours_do_not_bleed_when_a_picture_is_reduced():
    stripes = np.tile(np.array([[(0, 0, 0, 0), (255, 0, 0, 255)]], np.uint8), (500, 1600, 1))
    picture = decode(saved(stripes, "PNG"))
    assert picture.pixels.shape[1] < 3200
    assert picture.pixels[..., 0].min() == 255


@pytest.mark.parametrize(
    ("depth", "colour_type", "samples", "key", "shown"),
    [
        (2, 0, bytes([0b0110_0000]), b"\0\1", 170),
        (4, 0, b"\x35", b"\0\3", 85),
        (8, 0, b"\x10\x20", b"\0\x10", 32),
        (16, 0, b"\x40\x01\x40\x02", b"\x40\x01", 64),
        (8, 2, b"\1\2\3\7\7\7", b"\0\1\0\2\0\3", 7),
        (16, 2, b"\x40\x01" * 3 + b"\x50\x00" * 3, b"\x40\x01" * 3, 80),
    ],
)
def test_a_png_colour_key_is_transparent_at_every_depth(depth, colour_type, samples, key, shown):
    picture = decode(png(2, 1, depth, colour_type, b"\0" + samples, key))
    assert picture.opacity.tolist() == [[0, 255]]
    assert picture.pixels.tolist() == [[[255] * 3, [shown] * 3]]


@pytest.mark.parametrize("format_name", ["PNG", "GIF"])
def test_a_palette_entry_can_be_transparent(format_name):
    image = Image.frombytes("P", (2, 1), b"\0\1")
    image.putpalette([0, 0, 0, 10, 20, 30])
    picture = decode(saved(image, format_name, transparency=0))
    assert picture.pixels.tolist() == [[[255, 255, 255], [10, 20, 30]]]
    assert picture.opacity.tolist() == [[0, 255]]


@pytest.mark.parametrize(
    ("format_name", "samples", "dtype", "shown"),
    [
        ("PNG", [False, True], bool, [0, 255]),
        ("PNG", [0, 0x4000, 0xFFFF], "<u2", [0, 64, 255]),
        ("TIFF", [0, 0x4000, 0xFFFF], "<u2", [0, 64, 255]),
        ("TIFF", [0, 0x4000, 0xFFFF], ">u2", [0, 64, 255]),
        ("TIFF", [0.2, 0.4, 0.8], "f4", [51, 102, 204]),
        ("TIFF", [-100, 0, 400, np.nan, np.inf], "f4", [0, 51, 255, 0, 255]),
        ("TIFF", [0, 200_000, 1_000_000], "i4", [0, 51, 255]),
    ],
)
def test_other_depths_keep_their_tones(format_name, samples, dtype, shown):
    picture = decode(saved(np.array([samples], dtype), format_name))
    assert picture.pixels.tolist() == [[[tone] * 3 for tone in shown]]


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.float32, 1)])
def test_deep_colour_tiffs_keep_their_colours(dtype, white):
    samples = (UPRIGHT[..., ::-1] / 255 * white).astype(dtype)
    _, file = cv2.imencode(".tiff", samples, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    np.testing.assert_allclose(decode(BytesIO(file.tobytes())).pixels, UPRIGHT.astype(int), atol=1)


@pytest.mark.parametrize(("mode", "format_name"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF")])
def test_other_colour_models_become_rgb(mode, format_name):
    assert_upright(decode(saved(Image.fromarray(UPRIGHT).convert(mode), format_name)))


@pytest.mark.parametrize("format_name", ["GIF", "PNG", "WEBP", "TIFF", "MPO", "AVIF"])
def test_the_first_frame_stands_for_the_file(format_name):
    others = [Image.new("RGB", (96, 64), "black")]
    assert_upright(decode(saved(UPRIGHT, format_name, save_all=True, append_images=others)))


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_an_rgb_profile_is_applied(format_name):
    assert_upright(decode(saved(UPRIGHT[..., ::-1], format_name, icc_profile=red_for_blue_profile())))


def test_a_grey_profile_is_applied_beneath_the_alpha_channel():
    picture = decode(
        saved(np.array([[(55, 255), (0, 0)]], np.uint8), "PNG", icc_profile=linear_grey_profile())
    )
    # 55 / 255 of the light is 128 in sRGB.
    np.testing.assert_allclose(picture.pixels, [[[128] * 3, [255] * 3]], atol=2)


@pytest.mark.parametrize(
    "profile",
    [srgb_profile(), b"rubbish", red_for_blue_profile()[:200], linear_grey_profile()],
    ids=["srgb", "rubbish", "cut short", "for another mode"],
)
def test_srgb_and_unusable_profiles_leave_the_pixels_alone(profile):
    np.testing.assert_array_equal(decode(saved(NOISE, "PNG", icc_profile=profile)).pixels, NOISE)


def test_threads_share_a_colour_transform_safely():
    profile = red_for_blue_profile()
    files = [saved(np.roll(NOISE, shift), "PNG", icc_profile=profile) for shift in range(32)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(decode, files))
    for file, picture in zip(files, together, strict=True):
        np.testing.assert_array_equal(picture.pixels, decode(file).pixels)


def test_a_stream_is_read_from_its_start_and_left_open():
    file = saved(UPRIGHT, "PNG")
    file.read()
    assert_upright(decode(file))
    assert not file.closed


def test_refusals_say_why(tmp_path):
    assert refusal(BytesIO()) == "The file is empty."
    assert refusal(tmp_path / "gone.jpg") == "The file is missing."
    assert refusal(tmp_path) == "Not an ordinary file."
    for other in (BytesIO(b"<svg></svg>"), saved(UPRIGHT, "PPM"), saved(UPRIGHT, "EPS")):
        assert refusal(other) == "Not a picture in a format that Lookalike reads."


@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_truncated_file_is_refused(format_name, share):
    whole = saved(NOISE, format_name).getvalue()
    assert "cut short" in refusal(BytesIO(whole[: int(len(whole) * share)]))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_size_is_judged_from_the_header():
    assert MAX_PIXELS > 16320 * 12240
    assert "cut short" in refusal(png(16320, 12240, 1, 0, b"\0"))
    assert "too many pixels" in refusal(png(20_000, 20_000, 1, 0))
    assert "too many pixels" in refusal(png(100_000, 100_000, 1, 0))
    assert "too long" in refusal(png(1, 200_000_000, 1, 0))


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_a_picture_or_a_plain_reason(format_name):
    whole = saved(UPRIGHT, format_name).getvalue()

    @given(st.dictionaries(st.integers(0, min(len(whole), 400) - 1), st.integers(0, 255), max_size=4))
    def check(damage):
        file = BytesIO(bytes(damage.get(index, byte) for index, byte in enumerate(whole)))
        try:
            assert decode(file).pixels.shape[2] == 3
        except UnreadableImageError as error:
            reason = str(error)
            assert reason.endswith(".")
            assert not set(reason) & set("<>/")

    check()


def test_every_real_file_is_read(datasets):
    paths = sorted((datasets / "formats").glob("*/*"))
    assert len(paths) > 60
    for path in paths:
        picture = decode(path)
        height, width = picture.pixels.shape[:2]
        assert path.suffix.lower() in SUFFIXES
        assert width / height == pytest.approx(picture.width / picture.height, rel=0.01), path.name


def test_real_orientations_agree(datasets):
    first, *others = (decode(path).pixels for path in sorted((datasets / "formats/orientation").iterdir()))
    assert len(others) == 7
    for pixels in others:
        assert np.abs(pixels.astype(np.int16) - first).mean() < 4


def test_a_real_cmyk_profile_is_applied(datasets):
    with Image.open(next((datasets / "formats/cmyk").iterdir())) as photo:
        profile = photo.info["icc_profile"]
    cyan = decode(saved(Image.new("CMYK", (2, 2), (255, 0, 0, 0)), "TIFF", icc_profile=profile))
    # Process cyan on coated paper is #00aeef, where the naive formula gives #00ffff.
    np.testing.assert_allclose(cyan.pixels[0, 0], (0, 174, 239), atol=4)
