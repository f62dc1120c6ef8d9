import gzip
import shutil
import struct
import tarfile
import zipfile

import pytest

from apps.library.ingest import archives
from apps.library.ingest.report import entries, tally
from lookalike.errors import UserError


def zipped(folder, members):
    with zipfile.ZipFile(folder / "pictures.zip", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return folder / "pictures.zip"


def unpacked(archive):
    root = archive.parent / "out" / "root"
    problems = archives.unpack(archive, root, lambda done, total: None)
    files = (file for file in root.parent.rglob("*") if file.is_file())
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in files}, problems


def test_members_stay_inside_and_never_overwrite_each_other(tmp_path):
    members = {"a.jpg": b"1", "../a.jpg": b"2", "/A.JPG": b"3", "C:\\x\\b.png": b"4"}
    litter = {"__MACOSX/._a.jpg": b"", ".hidden/c.jpg": b"", "Thumbs.db": b"", "film.mp4": b""}
    files, remarks = unpacked(zipped(tmp_path, members | litter))
    assert files == {"a.jpg": b"1", "a (2).jpg": b"2", "A (3).JPG": b"3", "x/b.png": b"4"}
    assert [remark[:2] for remark in remarks] == [("skipped", "film.mp4"), ("left out", ".hidden/")]


def test_a_damaged_member_is_listed_and_stops_nothing(tmp_path):
    archive = zipped(tmp_path, {"a.jpg": b"first", "b.jpg": b"second"})
    archive.write_bytes(archive.read_bytes().replace(b"first", b"fyrst"))
    assert unpacked(archive) == (
        {"b.jpg": b"second"},
        [("failed", "a.jpg", "It is damaged inside the archive.")],
    )


def test_names_that_macos_writes_without_the_utf8_flag(tmp_path):
    archive = zipped(tmp_path, {"KXXln.jpg": b"1"})
    archive.write_bytes(archive.read_bytes().replace(b"XX", "ö".encode()))
    assert list(unpacked(archive)[0]) == ["Köln.jpg"]


def test_links_in_a_tar_are_left_out(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"1")
    (tmp_path / "link.jpg").symlink_to(tmp_path / "a.jpg")
    with tarfile.open(tmp_path / "pictures.tgz", "w:gz") as archive:
        for name in ("a.jpg", "link.jpg"):
            archive.add(tmp_path / name, name)
    assert unpacked(tmp_path / "pictures.tgz")[0] == {"a.jpg": b"1"}


def test_an_archive_that_would_swell_is_refused_before_unpacking(tmp_path):
    with zipfile.ZipFile(tmp_path / "pictures.zip", "w") as archive:
        archive.writestr("a.bmp", b"")
        archive.getinfo("a.bmp").file_size = 3 * 10**9
    with pytest.raises(UserError, match="times its size"):
        unpacked(tmp_path / "pictures.zip")


def test_a_tar_that_would_swell_is_refused_at_the_header_that_says_so(tmp_path):
    header = tarfile.TarInfo("film.mp4")
    header.size = 3 * 10**9
    (tmp_path / "pictures.tgz").write_bytes(gzip.compress(header.tobuf()))
    with pytest.raises(UserError, match="times its size"):
        unpacked(tmp_path / "pictures.tgz")


@pytest.mark.parametrize("declared", [5001, 1], ids=["honest", "understated"])
def test_a_zip_with_too_many_entries_is_refused_without_loading_them(tmp_path, monkeypatch, declared):
    members = {"a.jpg": b"1"} | {f".{number}": b"" for number in range(5000)}
    archive = zipped(tmp_path, members)
    counts = (struct.pack("<2H", each, each) for each in (len(members), declared))
    archive.write_bytes(archive.read_bytes().replace(*counts))
    monkeypatch.setattr(archives, "MAX_ENTRIES", len(members))
    assert unpacked(archive)[0] == {"a.jpg": b"1"}

    monkeypatch.setattr(archives, "MAX_ENTRIES", len(members) - 1)
    monkeypatch.setattr(zipfile, "ZipInfo", lambda name: pytest.fail("An entry was loaded."))
    with pytest.raises(UserError, match="more than 5,000 files"):
        unpacked(archive)


def test_another_archive_never_overwrites_but_a_new_version_replaces(add, scenes, tmp_path):
    first, second, third = ((scenes / f"scene-00{number}.jpg").read_bytes() for number in (1, 2, 3))
    (tmp_path / "more").mkdir()
    add(zipped(tmp_path, {"1.jpg": first, "metadata.csv": "path,label\n1.jpg,old"}))
    collection = add(zipped(tmp_path / "more", {"1.jpg": second, "metadata.csv": "path,label\n1.jpg,new"}))
    assert dict(collection.images.values_list("path", "labels")) == {
        "1.jpg": ["old"],
        "pictures/1.jpg": ["new"],
    }

    add(zipped(tmp_path, {"1.jpg": third}))
    assert [image.file.read_bytes() for image in collection.images.order_by("pk")] == [third, second]
    assert first in [file.read_bytes() for file in collection.replaced.iterdir()]
    add(zipped(tmp_path, {"moved.jpg": third}))
    assert list(collection.images.present().order_by("pk").values_list("path", flat=True)) == [
        "moved.jpg",
        "pictures/1.jpg",
    ]


def test_a_second_archives_table_adds_to_the_first(add, scenes, tmp_path):
    for folder, numbers in ((tmp_path, (1, 2)), (scenes, (2, 3))):
        pictures = {f"{number}.jpg": (scenes / f"scene-00{number}.jpg").read_bytes() for number in numbers}
        table = "path,caption\n" + "".join(f"{name},from {numbers[0]}\n" for name in pictures)
        collection = add(zipped(folder, pictures | {"metadata.csv": table}))
    assert dict(collection.images.values_list("path", "caption")) == {
        "1.jpg": "from 1",
        "2.jpg": "from 2",
        "3.jpg": "from 2",
    }


def test_an_archive_brings_its_own_metadata(add, scenes, tmp_path):
    shutil.make_archive(tmp_path / "scenes", "zip", tmp_path, "scenes")
    collection = add(tmp_path / "scenes.zip")
    assert collection.images.readable().exclude(labels=[]).count() == 40
    assert list(entries(collection, "sidecar")) == [("scenes/metadata.csv", "Read as metadata.")]
    assert tally(collection)["note"] == 0
    assert (tmp_path / "scenes.zip").exists()
