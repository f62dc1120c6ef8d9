import datetime
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageFile

from lookalike.errors import UserError
from lookalike.metadata import (
    Embedded,
    guess_mapping,
    read_caption,
    read_embedded,
    read_sheet,
    read_voc,
    read_xmp,
    rows_of,
    voc_folder_as_json_lines,
)

VOC = b"""<annotation><filename>007.jpg</filename>
<object><name>person</name><part><name>hand</name></part></object>
<object><name>dog</name></object><object><name>dog</name></object></annotation>"""
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:p="http://ns.adobe.com/photoshop/1.0/"
  p:DateCreated="1921-03-04T10:00">
<dc:description><r:Alt><r:li xml:lang="en">Cologne</r:li><r:li xml:lang="x-default">Köln</r:li></r:Alt>
</dc:description><dc:subject><r:Bag><r:li>Dom</r:li><r:li>Rhein</r:li></r:Bag></dc:subject>
</r:Description></r:RDF></x:xmpmeta>""".encode()
COLOGNE = "Köln", ("Dom", "Rhein"), datetime.date(1921, 3, 4)


def said(found):
    return found.caption, found.keywords, found.date


def picture(file, description=b"", taken="", **options):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = description
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: taken}
    Image.new("RGB", (16, 16)).save(file, exif=exif.tobytes(), **options)
    return file


def test_voc_labels_are_the_objects_without_their_parts():
    assert read_voc(VOC) == ("person", "dog")
    assert read_voc(b"<annotation/>") == ()
    assert read_sheet(VOC, "007.xml").records == [(1, ["007.jpg", "person; dog"])]


@pytest.mark.parametrize(
    "data", [b"", XMP, VOC[:-5], b'<!DOCTYPE a [<!ENTITY e "dog">]>' + VOC.replace(b"dog", b"&e;")]
)
def test_other_xml_is_not_voc(data):
    assert read_voc(data) is None


def test_a_voc_folder_becomes_one_table(tmp_path):
    with pytest.raises(UserError, match="no PASCAL VOC"):
        voc_folder_as_json_lines(tmp_path)
    for name, data in {"a.xml": VOC, "._a.xml": VOC, "b.XML": b"<annotation/>", "c.xml": XMP}.items():
        (tmp_path / name).write_bytes(data)
    sheet = read_sheet(voc_folder_as_json_lines(tmp_path), "annotations.jsonl")
    assert [(row.path, row.labels) for row in rows_of(sheet, guess_mapping(sheet))] == [
        ("007.jpg", ("person", "dog")),
        ("b.*", ()),
    ]
    (tmp_path / "d.xml").write_bytes(VOC[:-5])
    with pytest.raises(UserError, match=r"d\.xml is damaged"):
        voc_folder_as_json_lines(tmp_path)


def test_captions_beside_pictures():
    assert read_caption("Mädchen am Fluß.\r\nKöln\r\n".encode("cp1252")) == "Mädchen am Fluß. Köln"
    assert read_caption(b"0 0.5 0.25 1e-3 0.1\n3 0.1 0.1 0.2 0.2\n") == ""
    assert read_caption(b"1984") == "1984"
    assert read_caption(b"") == ""
    assert read_caption(("x" + "€" * 50_000).encode()) == "x" + "€" * 9_999


def test_xmp_beside_a_picture():
    assert said(read_xmp(XMP)) == COLOGNE
    assert read_xmp(VOC) == Embedded()


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif", "heic"])
def test_exif_outranks_xmp_unless_no_person_wrote_it(tmp_path, suffix):
    found = read_embedded(picture(tmp_path / f"a.{suffix}", b"New", "2020:01:01 00:00:00", xmp=XMP))
    assert said(found) == ("New", ("Dom", "Rhein"), datetime.date(2020, 1, 1))
    assert found.details.notes == ("Köln", "Cologne")
    assert said(read_embedded(picture(tmp_path / f"a.{suffix}", b"SONY DSC", xmp=XMP))) == COLOGNE


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "heic"])
def test_exif(tmp_path, suffix):
    caption = "Cologne" if suffix == "tif" else "Köln"  # Pillow writes only ASCII into a TIFF.
    file = picture(tmp_path / f"a.{suffix}", caption.encode(), "1921:03:04 10:00:00")
    assert said(read_embedded(file)) == (caption, (), COLOGNE[2])


def test_iptc(tmp_path):
    datasets = [(120, "Köln".encode("cp1252")), (25, b"Dom"), (25, b"Rhein"), (55, b"19210304")]
    iptc = b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(text)) + text for number, text in datasets)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(iptc)) + iptc
    segment = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    assert said(read_embedded(picture(tmp_path / "a.jpg", extra=segment))) == COLOGNE


@pytest.mark.parametrize("description", [b"OLYMPUS DIGITAL CAMERA    ", b"SONY DSC", b"IMG_0042", b" \0 "])
def test_what_cameras_write_is_dropped(tmp_path, description):
    assert read_embedded(picture(tmp_path / "a.jpg", description, "0000:00:00 00:00:00")) == Embedded()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "gif"])
def test_no_pixels_are_decoded(tmp_path, monkeypatch, suffix):
    Image.new("RGB", (16, 16)).save(file := tmp_path / f"a.{suffix}")
    loaded = []
    monkeypatch.setattr(ImageFile.ImageFile, "load", loaded.append)
    assert (read_embedded(file), loaded) == (Embedded(), [])


def test_a_missing_file_says_nothing(tmp_path):
    assert read_embedded(tmp_path / "gone.jpg") == Embedded()


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 700), st.binary(min_size=1, max_size=6))
def test_damage_never_raises_or_gives_unstorable_text(tmp_path_factory, at, noise):
    def damaged(data):
        return data[:at] + noise + data[at + len(noise) :]

    file = picture(tmp_path_factory.getbasetemp() / "damaged.jpg", b"A dog", xmp=XMP)
    file.write_bytes(damaged(file.read_bytes()))
    texts = [read_caption(damaged(b"A dog")), *(read_voc(damaged(VOC)) or ())]
    for found in (read_embedded(file), read_xmp(damaged(XMP))):
        texts += [found.caption, *found.keywords]
    assert b"\0" not in "".join(texts).encode()


def test_a_real_photo(datasets):
    found = read_embedded(datasets / "formats/metadata/BlueSquare.jpg")
    assert found.caption.startswith("XMPFiles BlueSquare test file")
    assert "Blue Square" in found.keywords
