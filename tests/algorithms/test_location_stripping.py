import io
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image, ImageSequence, IptcImagePlugin
from PIL.ExifTags import IFD, Base

from lookalike import imaging, location
from lookalike.imaging.raw import is_raw
from tests.located_pictures import COPYRIGHT, CREATOR, PLACE, exif, located_pictures, saved, traces_in

PICTURES = {name: data for name, data in located_pictures().items() if not name.startswith("odd")}


def stripped(data):
    return location.without_location(io.BytesIO(data)).read()


def frames(data):
    return [frame.convert("RGBA").tobytes() for frame in ImageSequence.Iterator(Image.open(io.BytesIO(data)))]


@pytest.mark.parametrize("name", PICTURES)
def test_location_goes_and_pixels_orientation_profile_and_credit_stay(name):
    data, clean = PICTURES[name], stripped(PICTURES[name])
    assert traces_in(data)
    assert traces_in(clean) == []
    assert frames(clean) == frames(data)[: 1 if name == "pair.mpo" else None]
    assert np.array_equal(*(imaging.decode(io.BytesIO(each)).pixels for each in (data, clean)))
    before, after = Image.open(io.BytesIO(data)), Image.open(io.BytesIO(clean))
    assert after.info.get("icc_profile") == before.info.get("icc_profile")
    if not name.endswith((".gif", ".bmp")):
        tags = after.getexif()
        assert (tags[Base.Artist], tags[Base.Copyright], IFD.GPSInfo in tags) == (CREATOR, COPYRIGHT, False)
    assert (b"<rdf:li>Xavier &amp; Co</rdf:li>" in clean) == (name != "trailer.bmp")
    assert stripped(clean) == clean


def test_iptc_keeps_its_creator_and_exif_its_date():
    picture = Image.open(io.BytesIO(stripped(PICTURES["motion.jpg"])))
    assert IptcImagePlugin.getiptcinfo(picture) == {(2, 80): b"Iris"}
    assert picture.getexif().get_ifd(IFD.Exif) == {Base.DateTimeOriginal: "2020:01:02 03:04:05"}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "BMP"])
def test_a_file_without_metadata_stays_as_it_is(kind):
    assert stripped(saved(kind)) == saved(kind)


def test_a_text_whose_count_is_damaged_does_not_bring_its_neighbours():
    block = exif().tobytes()
    entry = Base.Artist.to_bytes(2) + b"\0\2"
    rest = len(block) - block.index(CREATOR.encode())
    damaged = block.replace(entry + (len(CREATOR) + 1).to_bytes(4), entry + rest.to_bytes(4))
    assert (
        PLACE.decode() in Image.open(io.BytesIO(data := saved("JPEG", exif=damaged))).getexif()[Base.Artist]
    )
    assert traces_in(stripped(data)) == []


@pytest.mark.parametrize("name", PICTURES)
def test_a_damaged_file_is_cleaned_or_called_uncertain(name):
    random = np.random.default_rng(0)
    for _ in range(60):
        data = np.frombuffer(PICTURES[name], np.uint8).copy()
        data[random.integers(4, min(len(data), 900), 3)] = random.choice([0, 1, 8, 127, 255], 3)
        with suppress(location.UncertainError):
            assert len(stripped(data.tobytes())) < 3 * len(data) + 2**16


def test_real_photos_keep_their_pixels_and_lose_their_gps(datasets):
    files = [file for name in ("cameras", "formats") for file in (datasets / name).rglob("*.*")]
    located = 0
    # tests/site/test_camera_files.py has ExifTool look at the formats that Pillow does not read.
    files = [
        file
        for file in files
        if not (is_raw(io.BytesIO(file.read_bytes())) or file.suffix in (".psd", ".jxl"))
    ]
    for file in (file for file in files if file.suffix.lower() in imaging.SUFFIXES):
        before, after = Image.open(file), Image.open(io.BytesIO(stripped(file.read_bytes())))
        located += IFD.GPSInfo in before.getexif()
        assert (IFD.GPSInfo in after.getexif(), after.tobytes()) == (False, before.tobytes()), file
    assert located >= 7


@pytest.mark.parametrize(
    "name",
    [
        "GPSLatitude",
        "EXIF:GPSPosition",
        "lat",
        "Lon",
        "long",
        "geo_lng",
        "decimalLongitude",
        "Koordinaten",
        "Längengrad",
        "coords",
        "City",
        "Sub-location",
        "Fundort",
        "street address",
        "geoData.altitude",
    ],
)
def test_fields_named_for_location(name):
    assert location.is_location(name, "7")


@pytest.mark.parametrize(
    "value",
    [
        "48.8584, 2.2945",
        "-33.8568;-151.2153",
        "48°51'30\"N",
        "48 deg 51' 30\"",
        "48.9 N, 2.3 E",
        "POINT (2.3 48.9)",
        "geo:48.9,2.3",
        '{"lat": 48.9}',
        "+48.8584+002.2945/",
    ],
)
def test_coordinates_under_any_name(value):
    assert location.is_location("notes", value)


def test_other_fields_are_not_location():
    names = ["plate", "long title", "Sorte", "capacity", "allocation", "translation", "landscape", "estate"]
    values = ["1923.45.a", "24.5 x 30.25 cm", "f/2.8, 1/250", "360° view", "1.5, 2.5", "2020-01-02", "35 S"]
    assert [(name, text) for name in names for text in values if location.is_location(name, text)] == []
