"""Camera RAW, JPEG XL, Photoshop files, and JPEGs that lack their end marker."""

import base64
import csv
import io
import re
import struct

import numpy as np
import pylibjxl
import pytest
from PIL import Image, ImageOps
from PIL.ExifTags import Base

from lookalike.imaging import SUFFIXES, UnreadableImageError, decode, formats, full_size
from lookalike.imaging.colour_spaces import icc_profile
from tests.camera_files import BLUE, GREEN, GREY, RED, dng, psd, quarters
from tests.drawings import photo
from tests.located_pictures import saved

SWAPPED = icc_profile(
    np.linspace(0, 1, 256) ** 2.2, (0.3127, 0.329), [(0.3, 0.6), (0.64, 0.33), (0.15, 0.06)]
)
PLANES = np.asarray(quarters()).transpose(2, 0, 1)


def decoded(data, *options):
    return decode(io.BytesIO(data), *options)


def corners(pixels):
    height, width = np.shape(pixels)[:2]
    return np.asarray(pixels)[height // 4 :: height // 2, width // 4 :: width // 2].reshape(4, 3).astype(int)


def hues(pixels):
    """Developing chooses its own brightness."""
    return ["grey" if np.ptp(each) < 30 else "rgb"[each.argmax()] for each in corners(pixels)]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_raw_is_upright_whether_developed_or_previewed(orientation):
    (marked := quarters()).getexif()[Base.Orientation] = orientation
    upright = ImageOps.exif_transpose(marked)
    developed = decoded(dng(quarters(), orientation=orientation))
    previewed = decoded(dng(Image.new("RGB", (96, 64)), quarters(), orientation=orientation))
    for picture in (developed, previewed):
        assert (picture.width, picture.height) == picture.pixels.shape[1::-1] == upright.size
        assert hues(picture.pixels) == hues(upright)


@pytest.mark.parametrize(
    ("size", "is_used"), [((1080, 720), True), ((600, 400), False), ((1280, 720), False)], ids=str
)
def test_a_preview_is_used_if_it_is_large_and_shows_the_whole_frame(size, is_used):
    data = dng(quarters((2100, 1400)), Image.new("RGB", size, BLUE))
    picture = decoded(data)
    assert (picture.width, picture.height) == (2100, 1400)
    assert picture.pixels.shape[1::-1] == (size if is_used else (1050, 700))
    assert hues(picture.pixels) == (["b"] * 4 if is_used else ["r", "g", "b", "grey"])
    if is_used:  # copies are compared by the rendering that their thumbnails show
        assert hues(decoded(data, full_size).pixels) == ["b"] * 4


def test_a_raw_that_passes_for_a_tiff_never_gives_its_thumbnail():
    data = dng(quarters(), is_nef=True)
    assert Image.open(io.BytesIO(data)).size == (16, 12)
    assert decoded(data).pixels.shape == (64, 96, 3)
    with pytest.raises(UnreadableImageError, match="RAW file is damaged"):
        decoded(data.replace(struct.pack("<HHII", 256, 4, 1, 96), struct.pack("<HHII", 256, 4, 1, 0)))


def test_a_tiff_that_names_a_camera_is_no_raw():
    picture = decoded(saved("TIFF", quarters(), tiffinfo={Base.Make: "NIKON CORPORATION"}))
    assert np.array_equal(picture.pixels, quarters())


def test_a_dng_whose_sensor_data_runs_past_its_end_is_refused():
    sound, longer = (struct.pack("<HHII", 279, 4, 1, size) for size in (96 * 64 * 2, 10**6))
    with pytest.raises(UnreadableImageError, match="The file is cut short"):
        decoded(dng(quarters(), quarters()).replace(sound, longer))


@pytest.mark.parametrize("kind", ["dng", "jxl", "psd"])
def test_halves_and_too_many_pixels_are_refused(kind, monkeypatch):
    data = {"dng": dng(quarters()), "jxl": pylibjxl.encode(np.asarray(quarters())), "psd": psd(PLANES)}[kind]
    with pytest.raises(UnreadableImageError, match="cut short"):
        decoded(data[: len(data) // 2])
    monkeypatch.setattr(formats, "MAX_PIXELS", 96 * 64 - 1)
    with pytest.raises(UnreadableImageError, match="too many pixels"):
        formats.open_header(io.BytesIO(data))


def test_jpeg_xl_keeps_its_profile_and_its_transparency():
    picture = decoded(pylibjxl.encode(np.asarray(quarters()), lossless=True, icc=SWAPPED))
    assert hues(picture.pixels) == ["g", "r", "b", "grey"]
    cut_out = quarters(colours=[(*RED, 255), (*GREEN, 0), (*BLUE, 255), (*GREY, 255)])
    picture = decoded(pylibjxl.encode(np.asarray(cut_out), lossless=True))
    assert np.array_equal(corners(picture.pixels), [RED, (255, 255, 255), BLUE, GREY])


# Files of one colour from libjxl's encoder, and that colour in sRGB.
JXL_SPACES = {
    "lossy, with a profile": (
        "/woJQQofNwNyYiqwVFvzmRiUS3Yl6rKA+D7RzN2dJkdpjFstxWRSTDGZVVNMMJ0+mlFEvjMAAADax1+NttsCAaCnvYFizwQc"
        "53z9999/BWD7/MEv6v+dfx34C/Y5GsD+XyIAEACXYv96DZCLkCAhkCRE6EqSpBYRDF1DkYZJk5JEib7MRC8kSaYlS7Kk0LJk"
        "y7K8lhXZtqIovsRejaHYcezEjhPHWSgejsd7DCe5bCO+OQPY9UxAsT0CW7WfAc+HHQzMqwV6af8T4PkAABKIAgA4AV3lEgAA"
        "FSqjjBu8nOv58kOHxbSN6wxttW1hSaLIODZJJ3AIKbDhYowXL14Mjot38WKMF4PFMWGUBADwIR6tZQaDQkzveBpAkwCC5KmS"
        "BA==",
        (165, 97, 75),
    ),
    "Display P3": (
        "/woJQUImNwIAEogCADQBXeUSAAAVKqOMG7yc6/nyQ4fFtI3rDG21bWFJosg4NkkncAgpsIAxxosxMgbn3cWL8WKwOKaISADA"
        "qZtt4vFhP4k5VacBcBJBwKhVkgA=",
        (149, 87, 53),
    ),
    "linear": ("/woJQUDRIggCAQBoAEsYixUA1B9jjB8//gUiAAAkBSgIHMAYdaYW", (196, 160, 133)),
    "16 bits": (
        "AAAADEpYTCANCocKAAAAFGZ0eXBqeGwgAAAAAGp4bCAAAAAJanhsbAoAAAAxanhsY/8KQfADUFwICAIBAGwASxiLFUKKBu3F"
        "F4gA4BgZGyMbXQAAAAAAAAAA",
        (140, 90, 60),
    ),
    "floats": (
        "AAAADEpYTCANCocKAAAAFGZ0eXBqeGwgAAAAAGp4bCAAAAAJanhsbAoAAAA1anhsY/8KQcgBFC0CCAQBAHwASzhomMKD9xUU"
        "BFg+8M/gC3aBbhJDD1wLrBy6Y4/C6Q==",
        (140, 90, 60),
    ),
}


@pytest.mark.parametrize(("file", "colour"), JXL_SPACES.values(), ids=JXL_SPACES)
def test_jpeg_xl_comes_in_srgb(file, colour):
    assert np.abs(decoded(base64.b64decode(file)).pixels.mean(axis=(0, 1)) - colour).max() < 2


@pytest.mark.parametrize("large", [False, True], ids=["psd", "psb"])
@pytest.mark.parametrize("packed", [False, True], ids=["plain", "packed"])
@pytest.mark.parametrize(
    "planes",
    [PLANES, PLANES.astype(np.uint16) * 256 + 77, (((PLANES / 255 + 0.055) / 1.055) ** 2.4).astype("f4")],
    ids=["8", "16", "32"],
)
def test_a_photoshop_composite_at_every_depth(planes, packed, large):
    selection = np.zeros_like(planes[:1])
    picture = decoded(psd(np.vstack([planes, selection]), packed=packed, large=large))
    assert np.array_equal(picture.pixels, quarters())
    assert picture.opacity is None


def test_photoshops_colour_modes():
    def colour(mode, *values, **options):
        planes = np.full((8, 8, len(values)), values, np.uint8).transpose(2, 0, 1)
        return decoded(psd(planes, mode, **options)).pixels[0, 0].tolist()

    assert colour(1, 90) == [90, 90, 90]
    assert colour(2, 1, palette=bytes(256) + bytes([7] * 256) + bytes(range(256))) == [0, 7, 1]
    assert colour(4, 0, 255, 255, 255) == [0, 255, 255]  # 0 is full ink
    assert colour(9, 138, 209, 198) == pytest.approx([255, 0, 0], abs=6)
    assert colour(3, 255, 0, 0, resources={1039: SWAPPED}) == pytest.approx([0, 255, 0], abs=3)


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_white_artwork_in_a_transparent_photoshop_file_shows(depth):
    planes = np.full((4, 64, 96), np.iinfo(depth).max, depth)
    planes[3, :, 48:] = 0
    picture = decoded(psd(planes, transparent=True))
    assert picture.pixels[0, [0, -1], 0].tolist() == [255, 48]


def test_a_photoshop_file_without_a_composite_says_how_to_get_one():
    with pytest.raises(UnreadableImageError, match="Maximize Compatibility"):
        decoded(psd(PLANES, resources={1057: b"\0\0\0\1\0"}))


@pytest.mark.parametrize("progressive", [False, True], ids=["baseline", "progressive"])
@pytest.mark.parametrize("restarts", [0, 1], ids=["plain", "restarts"])
def test_a_jpeg_may_lack_its_end_marker_and_nothing_else(progressive, restarts):
    noisy = np.asarray(photo(size=(96, 64))) // 2 + np.random.default_rng(0).integers(
        0, 99, (64, 96, 3), np.uint8
    )
    whole = saved("JPEG", Image.fromarray(noisy), progressive=progressive, restart_marker_rows=restarts)
    for trailer in (b"", b"\0\0\1\x0aImage_UTC_Data\xff\xd8\xff\xe1SEFT", bytes(500)):
        assert np.array_equal(decoded(whole[:-2] + trailer).pixels, decoded(whole).pixels)
    between_parts = [found.start() for found in re.finditer(rb"\xff[\xc4\xda\xd0-\xd7]", whole)]
    for cut in (*between_parts, *range(700, len(whole) - 5, 211), len(whole) - 5):
        for trailer in (b"", bytes(9000 * progressive)):  # Pillow takes a baseline's zeros for pixels
            with pytest.raises(UnreadableImageError, match="cut short"):
                decoded(whole[:cut] + trailer)


def test_real_cameras_files_have_their_upright_sizes(datasets):
    with (datasets / "cameras" / "manifest.csv").open() as manifest:
        rows = [row for row in csv.DictReader(manifest) if row["width"]]
    for row in rows:
        picture = decode(file := datasets / "cameras" / row["file"])
        assert file.suffix in SUFFIXES
        assert (picture.width, picture.height) == (int(row["width"]), int(row["height"]))
        height, width = picture.pixels.shape[:2]
        assert width / height == pytest.approx(picture.width / picture.height, rel=0.01)
        assert max(width, height) >= min(max(picture.width, picture.height), 1000)
