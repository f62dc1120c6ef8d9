"""ExifTool writes, and then both it and Lookalike read."""

import csv
import datetime
import json
import struct
import subprocess
import tracemalloc
import zlib

import brotli
import numpy as np
import pylibjxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from lookalike.imaging import formats  # noqa: F401 (it lets Pillow write HEIC)
from lookalike.metadata import Embedded, read_embedded, read_xmp
from lookalike.metadata.cameras import camera_name
from lookalike.metadata.details import REJECTED, Details
from lookalike.metadata.moments import moment_in_name, read_moment
from tests.described_pictures import jpeg, listed, xmp
from tests.servers import exiftool_program

FORMATS = ["jpg", "tif", "png", "webp", "heic", "avif", "jxl", "psd"]
CAMERA = """EXIF:Make=FUJIFILM|EXIF:Model=X100V|EXIF:LensModel=XF23mmF2|EXIF:ExposureTime=1/250
|EXIF:FNumber=2.8|EXIF:ISO=200|EXIF:FocalLength=35|EXIF:DateTimeOriginal=2019:07:14 12:20:56
|GPS:GPSLatitude=33.8568|GPS:GPSLatitudeRef=S|GPS:GPSLongitude=70.5|GPS:GPSLongitudeRef=W""".replace(
    "\n", ""
).split("|")
EDITOR = [
    *("MWG:Description=Möwen im Hafen", "MWG:Keywords=Möwe", "MWG:Creator=Inês Karvonel", "MWG:Rating=4"),
    *("MWG:City=Lübeck", "MWG:State=Holstein", "MWG:Country=Deutschland", "MWG:Location=Hafen"),
    *("XMP-dc:Title=Morgen", "XMP-dc:Title-en=Morning", "XMP:Headline=Sturm", "XMP:Label=Red"),
    *("EXIF:UserComment=Für Oma", "HierarchicalSubject=Tiere|Vögel", "PersonInImage=Ada"),
]
SHOT = Details(
    camera="Fujifilm X100V",
    lens="XF23mmF2",
    exposure="1/250 s, f/2.8, ISO 200, 35 mm",
    time="12:20:56",
    position=(-33.8568, -70.5),
)
RW2 = bytes.fromhex("88e774d8f8251d4d947a6e77822b5d6a")
LONG = "A keyword so long that IPTC has no room for all of it, though XMP has"
AREA = "Area={X=0.5,Y=0.5,W=0.1,H=0.1}"
IN_IPTC = [
    "IPTC:Caption-Abstract=In IPTC",
    "IPTC:City=Porto",
    "IPTC:By-line=Ana",
    "IPTC:DateCreated=1954:03:02",
]
IN_XMP = ["XMP:Description=In XMP", "XMP:City=Faro", "XMP:Creator=Rui", "XMP:DateCreated=1960:01:02"]
WRITTEN = {f"all.{suffix}": CAMERA + EDITOR for suffix in FORMATS} | {
    "camera.jpg": CAMERA,
    "camera.tif": CAMERA,
    "no_digest.jpg": IN_IPTC + IN_XMP,
    "digest_fits.jpg": [*IN_IPTC, *IN_XMP, "IPTCDigest=new"],
    "iptc_is_newer.jpg": [*IN_IPTC, *IN_XMP, f"IPTCDigest={'1' * 32}"],
    "digest_fits.tif": [*IN_IPTC, *IN_XMP, "IPTCDigest=new"],
    "iptc_is_newer.tif": [*IN_IPTC, *IN_XMP, f"IPTCDigest={'1' * 32}"],
    "iptc_is_newer.psd": [*IN_IPTC, *IN_XMP, f"IPTCDigest={'1' * 32}"],
    "only_iptc.png": IN_IPTC,
    "exif_first.jpg": [*IN_XMP, "EXIF:ImageDescription=In EXIF", "EXIF:Artist=Eva", CAMERA[7]],
    "cut.jpg": [f"IPTC:Keywords={LONG}", f"XMP:Subject={LONG}", "IPTC:Keywords=Łódź", "XMP:Subject=Łódź"],
    "declared.jpg": ["IPTC:CodedCharacterSet=UTF8", "IPTC:City=Łódź"],
    "windows.jpg": [
        *("XPTitle=Garden", "XPComment=Planted by Pemberlow", "XPSubject=Roses", "XPKeywords=red;white"),
        *("XPAuthor=Ann; Bo", "EXIF:RatingPercent=75", "Comment=From the porch"),
    ],
    "trees.jpg": [
        *(
            "TagsList=Places/Peru",
            "LastKeywordXMP=Food/Cake",
            "XMP-mediapro:CatalogSets=Jobs|Hansen",
            "XMP:Subject=AC/DC",
        ),
        *("TagsList=AC/DC", "HierarchicalKeywords={Keyword=Boats,Children=[{Keyword=Yawl}]}"),
        "XMP-acdsee:Categories=<Categories><Category>Art<Category>Oil</Category></Category></Categories>",
        f"RegionInfo={{RegionList=[{{{AREA},Type=Face,Name=Ada}},{{{AREA},Type=Pet,Name=Rex}}]}}",
        *("RegionInfoMP={Regions=[{PersonDisplayName=Bo}]}", "XMP-digiKam:ColorLabel=4", "PickLabel=1"),
    ],
    "extended.jpg": [f"XMP:Description={'word ' * 14_000}", "XMP:Title=Short"],
    "void.jpg": [*CAMERA, "GPS:GPSStatus#=V"],
    "no_fix.jpg": ["GPS:GPSLatitude=0", "GPS:GPSLongitude=0", "Comment=CREATOR: gd-jpeg v1.0, quality = 90"],
}


def exiftool(folder, *arguments):
    (folder / "arguments").write_text("\n".join(arguments), encoding="utf-8")
    return subprocess.run(
        [exiftool_program(), "-@", "arguments"], cwd=folder, capture_output=True, check=True
    ).stdout


def blank(file):
    if file.suffix == ".jxl":
        file.write_bytes(pylibjxl.encode(np.zeros((16, 16, 3), np.uint8), jumbf=bytes(8)))
    elif file.suffix == ".psd":
        file.write_bytes(struct.pack(">4sH6xHIIHH3IH", b"8BPS", 1, 3, 16, 16, 8, 3, 0, 0, 0, 0) + bytes(768))
    else:
        Image.new("RGB", (16, 16)).save(file)


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def directory(tags):
    (exif := Image.Exif()).update(tags)
    return exif.tobytes()[6:]


def raw_layouts(folder):
    """The shells of RAW files, as their layouts are published, around what ExifTool wrote."""
    photo, tiff = ((folder / f"camera.{suffix}").read_bytes() for suffix in ("jpg", "tif"))
    with Image.open(folder / "camera.jpg") as picture:
        exif, block = picture.getexif(), picture.info["exif"][6:]
    parts = {
        b"CMT1": {271: exif[271], 272: exif[272]},
        b"CMT2": exif.get_ifd(0x8769),
        b"CMT4": exif.get_ifd(0x8825),
    }
    canon = [bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")]
    canon += [box(kind, directory({tag: tags[tag] for tag in tags if tag})) for kind, tags in parts.items()]
    ttw = b"\0TTW" + len(block).to_bytes(4) + block
    packed = box(b"brob", b"Exif", brotli.compress(bytes(4) + block))
    blank(folder / "blank.jxl")
    return {
        "shell.orf": b"IIRO" + tiff[4:],
        "shell.rw2": struct.pack("<4sI16sHHHIII", b"IIU\0", 24, RW2, 1, 0x2E, 7, len(photo), 42, 0) + photo,
        "shell.raf": b"FUJIFILMCCD-RAW 0201".ljust(84, b"\0")
        + struct.pack(">II56x", 148, len(photo))
        + photo,
        "shell.cr3": box(b"ftyp", b"crx \0\0\0\1crx isom") + box(b"moov", box(b"uuid", *canon)),
        "shell.mrw": b"\0MRM" + len(ttw).to_bytes(4) + ttw,
        "packed.jxl": (folder / "blank.jxl").read_bytes() + packed,
    }


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, arguments = tmp_path_factory.mktemp("written"), []
    for name, tags in WRITTEN.items():
        blank(folder / name)
        arguments += ["-m", "-overwrite_original", *(f"-{tag}" for tag in tags), name, "-execute"]
    exiftool(folder, *arguments[:-1])
    for name, data in raw_layouts(folder).items():
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(scope="module")
def reference(written):
    raw = ["-json", "-Model", "-Composite:GPSLatitude#", *(file.name for file in written.glob("shell.*"))]
    mwg = ["-json", "-m", "-MWG:Description", "-MWG:City", "-MWG:Creator", "-MWG:DateTimeOriginal", *WRITTEN]
    found = json.loads(exiftool(written, *raw, "-execute", *mwg).replace(b"}]\n[{", b"},{"))
    return {each["SourceFile"]: each for each in found}


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format(written, suffix):
    details = SHOT.stored | {"title": "Morgen", "notes": ["Sturm", "Morning", "Für Oma"], "people": ["Ada"]}
    details |= {"creators": ["Inês Karvonel"], "rating": 4, "colour_label": "Red", "spot": "Hafen"}
    details |= {"town": "Lübeck", "region": "Holstein", "country": "Deutschland"}
    keywords, date = ("Möwe", "Tiere", "Vögel"), datetime.date(2019, 7, 14)
    assert read_embedded(written / f"all.{suffix}") == Embedded(
        "Möwen im Hafen", keywords, date, Details.of(details)
    )


@pytest.mark.parametrize("name", [name for name, tags in WRITTEN.items() if IN_XMP[0] in tags])
def test_sources_that_disagree_are_reconciled_as_exiftool_does(written, reference, name):
    found, told = read_embedded(written / name), reference[name]
    assert (found.caption, found.details.town) == (told["Description"], told["City"])
    assert (*found.details.creators, f"{found.date:%Y:%m:%d}") == (
        told["Creator"],
        told["DateTimeOriginal"][:10],
    )
    if name.startswith("iptc_is_newer"):
        assert (found.caption, *found.details.notes, *found.details.places) == (
            *("In IPTC", "In XMP", "Rui", "Porto", "Faro"),
        )


@pytest.mark.parametrize("suffix", ["orf", "rw2", "raf", "cr3", "mrw"])
def test_raw_layouts(written, reference, suffix):
    told = reference[f"shell.{suffix}"]
    assert (told["Model"], told["GPSLatitude"]) == ("X100V", -33.8568)
    assert read_embedded(written / f"shell.{suffix}").details == SHOT


def test_what_each_program_adds(written):
    def read(name):
        return read_embedded(written / f"{name}.jpg")

    windows, trees = read("windows"), read("trees")
    assert (windows.caption, windows.keywords) == ("Garden", ("red", "white"))
    notes = ("Planted by Pemberlow", "Roses", "From the porch")
    assert windows.details == Details(title="Garden", notes=notes, creators=("Ann", "Bo"), rating=4)
    assert (
        " ".join(sorted(trees.keywords)) == "AC/DC Art Boats Cake Food Hansen Jobs Oil Peru Places Rex Yawl"
    )
    assert trees.details == Details(people=("Ada", "Bo"), rating=REJECTED, colour_label="Green")
    assert (read("cut").keywords, read("declared").details.town) == ((LONG, "Łódź"), "Łódź")
    assert (read("extended").caption[:9], read("extended").details.title) == ("word word", "Short")
    assert (read("void").details.position, read("no_fix")) == (None, Embedded())
    assert read_embedded(written / "only_iptc.png").caption == "In IPTC"
    assert read_embedded(written / "packed.jxl").details == SHOT
    darktable = read_xmp(xmp(listed("darktable:colorlabels", 3), "<xmp:Rating>-1</xmp:Rating>"))
    assert darktable.details == Details(rating=REJECTED, colour_label="Blue")


def with_iptc(file, *datasets):
    iptc = b"".join(struct.pack(">BBBH", 0x1C, *tag, len(text)) + text for *tag, text in datasets)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(iptc).to_bytes(4) + iptc
    file.write_bytes(jpeg("", extra=b"\xff\xed" + (len(block) + 2).to_bytes(2) + block))
    return read_embedded(file)


@pytest.mark.parametrize(
    ("encoding", "declared", "caption", "keyword"),
    [
        ("cp1251", b"", "Закат над рекой в Норвегии", "Норвегия"),
        ("cp1250", b"", "Święto żniw w Łomży", "Łomża"),
        ("mac_roman", b"", "Fête à Orléans, été", "Orléans"),
        ("iso8859-2", b"\x1b-B", "Brno", "ř"),
    ],
)
def test_legacy_iptc(tmp_path, encoding, declared, caption, keyword):
    texts = (2, 120, caption.encode(encoding)), (2, 25, keyword.encode(encoding))
    found = with_iptc(tmp_path / "a.jpg", (1, 90, declared), *texts, (2, 55, b"19540000"))
    assert (found.caption, found.keywords) == (caption, (keyword,))
    assert (found.date, found.details.precision) == (datetime.date(1954, 1, 1), "year")


def chunk(kind, data):
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)


def png_ending_in(file, *chunks):
    blank(file)
    file.write_bytes(file.read_bytes()[:-12] + b"".join(chunks) + chunk(b"IEND", b""))
    return file


def test_png_behind_the_pixels(tmp_path):
    exif = directory({270: "Mill"})
    profile = b"Raw profile type exif\0\0" + zlib.compress(
        b"\nexif\n%8d\n%s\n" % (len(exif), exif.hex().encode())
    )
    for late in (chunk(b"eXIf", exif), chunk(b"zTXt", profile), chunk(b"tEXt", b"Description\0Mill")):
        assert read_embedded(png_ending_in(tmp_path / "a.png", late)).caption == "Mill"
    texts = "Title\0Vo\u0308gel", "Author\0Ada", "Creation Time\0Wed, 9 Aug 2017 10:00:00 GMT"
    found = read_embedded(
        png_ending_in(tmp_path / "a.png", *(chunk(b"tEXt", text.encode()) for text in texts))
    )
    assert found.details == Details(title="Vögel", creators=("Ada",), time="10:00:00")
    assert found.date == datetime.date(2017, 8, 9)


@pytest.mark.parametrize(
    "spoilt",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: b"\xef\xbb\xbf\r\n<?xml version='1.0'?>" + text.encode() + b"\0\0junk",
        lambda text: text.replace("Hafen", "Ha\x0bfen&#x0;").encode(),
    ],
)
def test_xmp_as_careless_programs_write_it(spoilt):
    assert read_xmp(spoilt(xmp(listed("dc:title", "Möwen im Hafen")).decode())).caption == "Möwen im Hafen"


def test_huge_metadata_costs_little_and_hides_nothing_else(tmp_path):
    bomb = chunk(b"zTXt", b"XML:com.adobe.xmp\0\0" + zlib.compress(b"<a>" * 10**7, 1))
    ancestors = xmp(listed("photoshop:DocumentAncestors", *range(200_000)), listed("dc:title", "Kept"))
    file = png_ending_in(tmp_path / "a.png", *[bomb] * 3, chunk(b"tEXt", b"Title\0Kept"))
    repeated = xmp(f'<dc:a xmlns:b="{"b" * 10**5}">', *(f"<b:c{each}/>" for each in range(1000)), "</dc:a>")
    tracemalloc.start()
    read_xmp(repeated)
    captions = read_embedded(file).caption, read_xmp(ancestors).caption
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert captions == ("Kept", "Kept")
    assert peak < 30 * 10**6


@settings(max_examples=60, deadline=None)
@given(st.data())
def test_damage_to_any_format_never_raises(written, data):
    names = [*(f"all.{each}" for each in FORMATS), "shell.cr3", "shell.rw2", "packed.jxl", "trees.jpg"]
    content = bytearray((written / data.draw(st.sampled_from(names))).read_bytes())
    for at, byte in data.draw(st.lists(st.tuples(st.integers(0, len(content) - 1), st.integers(0, 255)))):
        content[at] = byte
    (file := written / "damaged").write_bytes(content)
    found = read_embedded(file)
    assert "\\u0000" not in json.dumps([found.caption, found.keywords, found.details.stored], allow_nan=False)


@pytest.mark.parametrize(
    ("make", "model", "name"),
    [
        ("NIKON CORPORATION", "NIKON D1", "Nikon D1"),
        ("EASTMAN KODAK COMPANY", "KODAK CX7530", "Kodak CX7530"),
        ("OLYMPUS IMAGING CORP.  ", "E-M5", "Olympus E-M5"),
        ("RICOH IMAGING COMPANY, LTD.", "PENTAX K-1", "Pentax K-1"),
        ("Canon", "CanoScan 9000F", "Canon CanoScan 9000F"),
        ("samsung", "SM-G960F", "Samsung SM-G960F"),
        ("DJI", "FC220", "DJI FC220"),
        ("", "X100V", "X100V"),
    ],
)
def test_the_make_is_said_once(make, model, name):
    assert camera_name(make, model) == name


def shown(moment):
    return moment and f"{moment.date} {moment.time or moment.precision}"


def test_written_dates():
    expected = {
        "1993:00:00 12:00:00": "1993-01-01 year",
        "1987:06:   00:00:00": "1987-06-01 month",
        "1987-06": "1987-06-01 month",
        "19540302 101112+0100": "1954-03-02 10:11:12",
        "2024-01-28T18:58:08.66-05:00": "2024-01-28 18:58:08",
        "2007:09:11 24:53:33": "2007-09-11 day",
    } | dict.fromkeys(["0000:00:00 00:00:00", "    :  :     :  :  ", "2019:02:30", "soon"])
    assert {text: shown(read_moment(text)) for text in expected} == expected


def test_dates_in_names():
    timed = """IMG_20190714_122056|PXL_20190714_122056789.MP|20190714_122056(0)|IMG20190714122056
    |Screenshot 2019-07-14 at 12.20.56|Screen Shot 2019-07-14 at 12.20.56\u202fPM|2019-07-14 12.20.56-1
    |Screenshot_20190714-122056_Maps|Bildschirmfoto 2019-07-14 um 12.20.56|signal-2019-07-14-122056
    |WhatsApp Image 2019-07-14 at 12.20.56 (1)|photo_2019-07-14_12-20-56|DJI_20190714122056_0001_D"""
    days = "IMG-20190714-WA0001|2019-07-14 Paris|Paris 2019.07.14|20190714-DSC_0042|20190714_0042"
    numbers = """000000201907|2008_001203|COCO_val2014_000020190714|20190714|frame_20190714|n02084071_20190714
    |DSC20190714|ab20190714122056cd9f|20190714-1220-4561-a716-446655440000|20190714_3f2a9c1b7e|2019-13-14
    |IMG_20990714_122056|1563106856000|2019-07-14/a|20190714122_5f1c2d3e4a_o"""
    for names, date in ((timed, "2019-07-14 12:20:56"), (days, "2019-07-14 day"), (numbers, None)):
        found = {name: shown(moment_in_name(f"{name.strip()}.jpg")) for name in names.split("|")}
        assert found == dict.fromkeys(found, date)


def test_real_cameras_and_editors(datasets):
    with (datasets / "cameras/manifest.csv").open(encoding="utf-8") as manifest:
        rows = list(csv.DictReader(manifest))
    for row in rows:
        file = datasets / "cameras" / row["file"]
        found = read_xmp(file.read_bytes()) if file.suffix == ".xmp" else read_embedded(file)
        about, make = found.details, row["make"].lower().removeprefix("eastman ").partition(" ")[0]
        assert about.camera.lower().startswith(make), file
        assert about.camera.lower().endswith(row["model"].lower()), file
        assert (f"{found.date:%Y:%m:%d} {about.time}" if found.date else "") == row["date"][:19], file
        position = [float(row[name]) for name in ("latitude", "longitude") if row[name]]
        assert list(about.position or ()) == pytest.approx(position, abs=2e-6), file
        assert (about.rating or 0) == int(row["rating"] or 0), file
    assert len(rows) == 26
