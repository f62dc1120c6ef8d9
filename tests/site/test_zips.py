"""Zips as Windows and macOS make them."""

import io
import random
import struct
import unicodedata
import zipfile
import zlib

import inflate64
import pytest

from apps.library.ingest import archives

WRAP = 2**32


def write_zip(file, members):
    """Each member is its stored name, its bytes, and what is unusual about it. Numbers wrap, as on macOS."""
    directory = []
    for name, data, odd in members:
        packed, hole, extra = odd.get("packed", data), odd.get("hole", 0), odd.get("extra", b"")
        sizes = (len(packed) + hole) % WRAP, (len(data) + hole) % WRAP
        coding = odd.get("flags", 0), 9 * ("packed" in odd), zlib.crc32(data)
        fields = struct.pack("<3H4x3I2H", 21, *coding, *sizes, len(name), len(extra))
        directory.append(b"PK\1\2\0\0" + fields + struct.pack("<10xI", file.tell() % WRAP) + name + extra)
        file.write(b"PK\3\4" + fields + name + extra + packed)
        if hole:
            file.seek(hole, io.SEEK_CUR)
    start, count = file.tell() % WRAP, len(directory) % 2**16
    size = file.write(b"".join(directory))
    file.write(struct.pack("<4s4x2H2I2x", b"PK\5\6", count, count, size, start))
    return file


@pytest.fixture
def unpacked(tmp_path):
    def unpack(members):
        with (archive := tmp_path / "pictures.zip").open("wb") as file:
            write_zip(file, members)
        remarks = archives.unpack(archive, root := tmp_path / "out", lambda done, total: None)
        files = {file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*.*")}
        return files, {name: reason for outcome, name, reason in remarks if outcome == "failed"}

    return unpack


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["照片/北京长城.jpg", "照片/上海外滩夜景.jpg"]),
        ("cp932", ["写真/京都の寺.jpg", "写真/予定表.jpg"]),  # the last sign ends in a backslash's byte
        ("cp949", ["사진/서울 야경.jpg", "사진/제주도.jpg"]),
        ("cp866", ["Фото/Москва зимой.jpg", "Фото/Дача.jpg"]),
        ("cp850", ["Urlaub/Köln.jpg", "Urlaub/München Straße.jpg"]),
        ("cp437", ["Vögel/Möwe.jpg", "plain.jpg"]),
        ("utf-8", [unicodedata.normalize("NFD", "Vögel/がっこう.jpg")]),
    ],
)
def test_names_in_the_local_code_page(unpacked, encoding, names):
    members = [(name.encode(encoding), b"1", {}) for name in names]
    files, _ = unpacked([*members, ("Ωμέγα.jpg".encode(), b"1", {"flags": 0x800})])
    assert set(files) == {"Ωμέγα.jpg", *(unicodedata.normalize("NFC", name) for name in names)}


def test_a_unicode_path_counts_unless_the_member_was_renamed_since(unpacked):
    def field(stored, name):
        body = struct.pack("<BI", 1, zlib.crc32(stored)) + name.encode()
        return {"extra": b"UT\1\0\0" + struct.pack("<2H", 0x7075, len(body)) + body}

    members = [
        (b"__.jpg", b"1", field(b"__.jpg", "../東京.jpg")),
        (b"new.jpg", b"2", field(b"old.jpg", "古.jpg")),
    ]
    assert unpacked(members) == ({"東京.jpg": b"1", "new.jpg": b"2"}, {})


def test_deflate64_is_held_to_its_size_and_checksum(unpacked):
    data = random.Random(0).randbytes(20_000) * 6
    packed = (deflater := inflate64.Deflater()).deflate(data) + deflater.flush()
    files, failures = unpacked(
        [
            (b"sound.bmp", data, {"packed": packed}),
            (b"understated.bmp", data[:9], {"packed": packed}),
            (b"cut.bmp", data, {"packed": packed[:9000]}),
            (b"changed.bmp", data[::-1], {"packed": packed}),
            (b"garbage.bmp", data, {"packed": b"\xff" * 99}),
            (b"locked.bmp", data, {"packed": packed, "flags": 1}),
        ]
    )
    assert files == {"sound.bmp": data, "understated.bmp": data[:9]}
    assert failures == {
        **dict.fromkeys(["cut.bmp", "changed.bmp", "garbage.bmp"], "It is damaged inside the archive."),
        "locked.bmp": "It is protected by a password.",
    }


def test_over_4_gb_and_65535_members_without_zip64(unpacked):
    members = [(b"a.jpg", b"1", {}), (b"short.mov", b"", {"hole": 3 * 10**9}), (b"b.jpg", b"2", {})]
    members += [(b"next.mov", b"", {"hole": 2 * 10**9}), (b"c.jpg", b"3", {})]
    members += [(b"long.mov", b"", {"hole": WRAP + 77}), *[(b"d/", b"", {})] * 2**16, (b"d/d.jpg", b"4", {})]
    assert unpacked(members) == ({"a.jpg": b"1", "b.jpg": b"2", "c.jpg": b"3", "d/d.jpg": b"4"}, {})


@pytest.mark.usefixtures("untrained")
def test_sending_a_zip_again_corrects_the_names_that_were_garbled(upload, photos):
    files = {"Фото/Москва зимой.jpg": photos[0], "Фото/Дача.jpg": photos[1], "Фото/Дача.txt": b"a house"}
    with zipfile.ZipFile(garbled := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name.encode("cp866").decode("cp437"), data)
    before = dict(upload({"Photos.zip": garbled.getvalue()}).images.values_list("digest", "pk"))

    legacy = write_zip(io.BytesIO(), [(name.encode("cp866"), data, {}) for name, data in files.items()])
    collection = upload({"Photos.zip": legacy.getvalue()})
    assert dict(collection.images.values_list("digest", "pk")) == before
    assert dict(collection.images.present().values_list("path", "caption")) == {
        "Фото/Москва зимой.jpg": "",
        "Фото/Дача.jpg": "a house",
    }
