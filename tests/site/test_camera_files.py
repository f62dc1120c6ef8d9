"""RAW, JPEG XL and Photoshop files in a collection."""

import io
import json
import subprocess

import numpy as np
import pylibjxl
import pytest

from apps.isolation import Isolated
from lookalike import imaging
from tests.camera_files import dng, psd
from tests.drawings import photo
from tests.located_pictures import CREATOR, IPTC, PLACE, XMP, exif, saved, traces_in
from tests.servers import exiftool_program

pytestmark = pytest.mark.usefixtures("untrained")


def located_files():
    block, pixels = exif().tobytes()[6:], np.asarray(photo(3))
    boxed = pylibjxl.encode(np.asarray(photo(2)), effort=1, exif=block, xmp=XMP)
    return {
        "developed.nef": dng(photo(0), orientation=8, place=PLACE, is_nef=True),
        "previewed.DNG": dng(photo(1), photo(1), orientation=6, place=PLACE),
        "boxed.jxl": boxed + b"\0\0\0\x10jumb" + PLACE,
        "layered.psd": psd(pixels.transpose(2, 0, 1), resources={1028: IPTC, 1058: block, 1060: XMP}),
        "unended.jpg": saved("JPEG", photo(4), exif=exif(), xmp=XMP, progressive=True)[:-2] + PLACE,
    }


def test_they_are_indexed_and_visitors_get_them_without_location(add, folder, admin, client, tmp_path):
    copy = saved("JPEG", photo(1).rotate(-90, expand=True), quality=98, xmp=XMP)
    collection = add(folder((files := located_files()) | {"copy.jpg": copy}))
    assert {image.path: (image.width, image.height) for image in collection.images.readable()} == {
        **dict.fromkeys([*files, "copy.jpg"], (360, 480)),
        "boxed.jxl": (480, 360),  # its header alone can turn it
    }
    (downloads := tmp_path / "downloads").mkdir()
    for image in collection.images.filter(path__in=files):
        address = f"{image.get_absolute_url()}original"
        assert admin.get(address).getvalue() == files[image.path]
        data = (response := client.get(address)).getvalue()
        assert (bool(traces_in(files[image.path])), traces_in(data)) == (True, [])
        before, after = (imaging.decode(io.BytesIO(each)).pixels for each in (files[image.path], data))
        assert np.abs(before.astype(int) - after).mean() < (
            4 if response.filename.endswith(".jpg") else 0.001
        )
        (downloads / response.filename).write_bytes(data)
    asked = ["-Artist", "-GPS*", "-Location:all", "-City"]
    told = subprocess.run(
        [exiftool_program(), "-json", *asked, "."], cwd=downloads, capture_output=True, check=True
    )
    names = ["developed.nef.jpg", "previewed.DNG.jpg", "boxed.jxl", "layered.psd.png", "unended.jpg"]
    found = {each.pop("SourceFile").removeprefix("./"): each for each in json.loads(told.stdout)}
    assert found == {name: {"Artist": CREATOR} for name in names}

    # Of a RAW and its copy, it is never the RAW that is offered for the trash.
    page = admin.get("/c/scenes/duplicates/").text
    assert page.index("previewed.DNG") < page.index("copy.jpg")

    assert ",.nef," in client.get("/c/scenes/").text
    example = client.post("/c/scenes/", {"picture": io.BytesIO(files["developed.nef"])})
    assert "example=" in example["Location"]


def test_the_pixel_limit_reaches_the_processes_that_decode(monkeypatch):
    monkeypatch.setenv("LOOKALIKE_MEGAPIXELS", "2")
    child, exactly, over = Isolated(), *(saved("BMP", photo().resize((2000, side))) for side in (1000, 1001))
    assert child.call(imaging.decode, io.BytesIO(exactly)).height == 1000
    with pytest.raises(imaging.UnreadableImageError, match=r"limit is 2 megapixels\. LOOKALIKE_MEGAPIXELS"):
        child.call(imaging.decode, io.BytesIO(over))
