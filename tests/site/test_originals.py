"""Only the bytes that were indexed are served."""

import io
import os
import shutil
import zipfile

import pytest

from apps.search.models import Shortlist
from tests.located_pictures import drawn


def swap_for_link(file, other):
    file.unlink()
    file.symlink_to(other)


def overwrite_unnoticed(file, other):
    status = file.stat()
    file.write_bytes(other.read_bytes())
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def swap_for_pipe(file, other):
    file.unlink()
    os.mkfifo(file)


@pytest.fixture
def swapped(add, tmp_path):
    """A collection in which each picture but kept.bmp has been replaced in another way."""
    swaps = {f"{swap.__name__}.bmp": swap for swap in (swap_for_link, overwrite_unnoticed, swap_for_pipe)}
    (folder := tmp_path / "pictures").mkdir()
    for seed, name in enumerate([*swaps, "kept.bmp", "../private.bmp"]):
        drawn(seed).save(folder / name)
    collection = add(folder)
    for name, swap in swaps.items():
        swap(folder / name, tmp_path / "private.bmp")
    return collection


def test_a_replaced_file_is_not_served(swapped, admin, client):
    for image in swapped.images.order_by("path"):
        page, api = image.get_absolute_url(), f"/api/v1/collections/scenes/images/{image.pk}/"
        answers = [client.get(f"{page}original"), admin.get(f"{page}original"), client.get(f"{api}original")]
        assert {each.status_code for each in answers} == {200 if image.path == "kept.bmp" else 404}
        admin.post("/c/scenes/shortlists/star", {"image": image.pk})
    admin.post(own := Shortlist.objects.get().get_absolute_url(), {"do": "share"})
    for asker, address in ((admin, own), (client, f"/s/{Shortlist.objects.get().link}/")):
        archive = zipfile.ZipFile(io.BytesIO(asker.get(f"{address}?download=zip").getvalue()))
        assert archive.namelist() == ["kept.bmp", "metadata.csv", "not-included.txt"]
        assert archive.read("not-included.txt").decode().splitlines() == [
            "overwrite_unnoticed.bmp: The file has changed since it was indexed",
            "swap_for_link.bmp: The file has changed since it was indexed",
            "swap_for_pipe.bmp: Not an ordinary file",
        ]


def test_a_lost_thumbnail_is_not_drawn_from_a_replaced_file(swapped, client, settings):
    for image in swapped.images.order_by("path"):
        page, is_kept = image.get_absolute_url(), image.path == "kept.bmp"
        addresses = [f"{page}{kind}" for kind in ("thumbnail", "preview", "colour-names")]
        for address in (*addresses, f"/c/scenes/examples/{image.pk}-l"):
            for kind in ("thumbnails", "previews"):
                shutil.rmtree(settings.DATA_FOLDER / "derived" / kind, ignore_errors=True)
            assert client.get(address).status_code == (200 if is_kept else 404)


def test_a_file_that_is_overwritten_during_its_download_ends_it(add, tmp_path, admin):
    (folder := tmp_path / "pictures").mkdir()
    drawn().resize((600, 600)).save(file := folder / "large.bmp")
    data, image = file.read_bytes(), add(folder).images.get()
    parts, received = iter(admin.get(f"{image.get_absolute_url()}original").streaming_content), bytearray()
    received += next(parts)
    with file.open("r+b") as stream:
        stream.seek(600_000)
        stream.write(b"private")
    with pytest.raises(OSError, match="has changed"):  # noqa: PT012
        for part in parts:
            received += part
    assert data.startswith(received)
