"""What a sidecar and a file's name add to a picture."""

import io
import json
import zipfile

import pytest

from apps.indexing.pipeline import start_import
from apps.library.ingest.report import entries
from apps.library.metadata.applying import FOUND_TABLE
from apps.library.metadata.precedence import edit, inherit
from tests.described_pictures import jpeg, listed, xmp
from tests.site.test_partial_scans import imported, watched

pytestmark = pytest.mark.usefixtures("untrained")

LISBON = "<exif:GPSLatitude>38,42.8N</exif:GPSLatitude><exif:GPSLongitude>9,8.4W</exif:GPSLongitude>"
NOTE = "Wharfside, at 38.71333, -9.14000"
NOON = 1434196800  # 2015-06-13 in UTC
LONG = "A_long_walk_along_the_river_and_back_again_home"


def when(image):
    return str(image.date), image.about.time, image.about.precision


def by_name(collection):
    return {image.file_name: image for image in collection.images.present()}


def takeout(title, taken=NOON, **more):
    times = {"photoTakenTime": {"timestamp": str(taken)}, "creationTime": {"timestamp": "1600000000"}}
    return json.dumps({"title": title, "description": title, **times, **more})


def test_a_sidecar_adds_and_corrects_but_displaces_nothing_better(add, folder):
    own = xmp(
        listed("dc:subject", "Fenwicke", "wedding"),
        listed("dc:description", "On the steps"),
        listed("ext:PersonInImage", "Ada"),
        "<xmp:Rating>2</xmp:Rating>",
    )
    pairs = {
        "added": xmp(
            "<xmp:CreateDate>2024-07-30T09:00:00</xmp:CreateDate>",
            listed("dc:title", "Steps"),
            listed("dc:subject", "changed", "cake"),
            listed("lr:hierarchicalSubject", "darktable|changed"),
            listed("ext:PersonInImage", "Bo"),
        ),
        "corrected": xmp(
            "<photoshop:DateCreated>1987-06</photoshop:DateCreated><xmp:Rating>0</xmp:Rating>",
            listed("dc:description", "By the door"),
        ),
        "tabled": xmp(listed("dc:subject", "cake"), listed("dc:description", "By the door")),
    }
    files = {f"{name}.jpg": jpeg(name, taken="2019:07:14 12:20:56", xmp=own) for name in pairs}
    files |= {f"{name}.jpg.xmp": said for name, said in pairs.items()}
    root = folder(files | {"t.csv": "path,keywords,date\ntabled.jpg,guests,2001-02-03\n"})
    added, corrected, tabled = map(by_name(add(root, metadata=root / "t.csv")).get, list(files)[:3])

    assert when(added) == ("2019-07-14", "12:20:56", "day")
    assert (added.caption, added.keywords) == ("On the steps", ["Fenwicke", "wedding", "cake"])
    assert (added.about.title, added.about.people, added.about.rating) == ("Steps", ("Ada", "Bo"), 2)
    assert when(corrected) == ("1987-06-01", "", "month")
    assert (corrected.caption, corrected.about.notes) == ("By the door", ("On the steps",))
    assert corrected.about.rating == 0
    assert (when(tabled), tabled.keywords) == (("2001-02-03", "", "day"), ["guests"])


def test_sidecars_count_apart_and_a_damaged_one_is_reported_and_takes_nothing_away(folder):
    whole = xmp(listed("dc:subject", "cake"))
    files = {"a.jpg": "a", "a.xmp": whole, "a.jpg.xmp": xmp(), "a.jpg.pp3": "[Exposure]", "a.mov": "film"}
    collection = watched(folder(files))
    for content, failed in ((whole, []), (whole[:-40], ["a.xmp"]), (b"", ["a.xmp"]), (whole, [])):
        folder({"a.xmp": content})
        assert imported(collection).images.get().keywords == ["cake"]
        told = [sorted(dict(entries(collection, each))) for each in ("failed", "skipped", "sidecar")]
        assert told == [failed, ["a.mov"], sorted({"a.jpg.pp3", "a.jpg.xmp", "a.xmp"} - {*failed})]


def test_written_places_win_and_located_ones_are_still_found(add, folder, ask, api):
    written = {
        "bare": "",
        "agreeing": "<photoshop:City>Lisboa</photoshop:City><core:Location>Alfama</core:Location>",
        "elsewhere": "<photoshop:City>Madrid</photoshop:City>" + listed("exif:UserComment", NOTE),
        "hamlet": "<photoshop:City>Valdobrenna</photoshop:City>",
        "moved": "<photoshop:City>Lisboa</photoshop:City><photoshop:Country>Portugal</photoshop:Country>",
    }
    files = {f"{name}.jpg": jpeg(name, xmp=xmp(LISBON, said)) for name, said in written.items()}
    images = by_name(add(folder(files | {"moved.xmp": xmp("<photoshop:City>Vigo</photoshop:City>")})))
    bare, agreeing, elsewhere, hamlet, moved = (images[name].about for name in files)
    assert (bare.town, bare.country, bare.position) == ("Lisbon", "Portugal", (38.713333, -9.14))
    assert (agreeing.spot, agreeing.town, agreeing.country) == ("Alfama", "Lisboa", "Portugal")
    assert (hamlet.town, hamlet.country) == ("Valdobrenna", "Portugal")
    assert (elsewhere.place, moved.place) == ("Madrid", "Vigo")
    assert all({"Lisbon", "Portugal"} <= set(each.places) for each in (agreeing, elsewhere, moved))
    assert (elsewhere.notes, elsewhere.shown(with_location=False).stored) == ((NOTE,), {})
    asked = {"text": "-Wharfside"}
    admins = api.post("/api/v1/collections/scenes/search", asked, "application/json")
    assert (admins.json()["total"], ask(asked).json()["total"]) == (4, 5)


NAMINGS = {
    "a.jpg": "a.jpg.json",
    "a(1).jpg": "a.jpg(1).json",
    "b.JPG": "b.JPG.supplemental-metadata.json",
    "b(2).JPG": "b.JPG.supplemental-metadata(2).json",
    "c(1).jpg": "c(1).jpg.json",
    "d.jpg": "d.json",
    "e-edited.jpg": "e.HEIC.json",
    "f-bearbeitet(1).jpg": "f.jpg(1).json",
    "g(1)-modifie\u0301.jpg": "g.jpg.supplemental-metadata(1).json",
    "PXL_20230815_142536789.PORTRAIT.jpg": "PXL_20230815_142536789.PORTRAIT.jpg.supplement.json",
    f"{'h' * 41}.jpg": f"{'h' * 41}.jpg..json",
    f"{'i' * 44}.jpg": f"{'i' * 44}.j.json",
    f"{'j' * 44}-ed.jpg": f"{'j' * 44}.j.json",
    f"{LONG}.jpg": f"{LONG[:46]}.json",
    f"{LONG[:46]}2.jpg": f"{LONG[:46]}(1).json",
}
TITLES = {f"{LONG}.jpg": f"{LONG}_at_dusk.jpg", f"{'j' * 44}-ed.jpg": f"{'j' * 44}.jpg"}


@pytest.mark.parametrize("pictures_come_later", [False, True])
def test_takeout_under_each_of_its_namings(add, folder, settle, pictures_come_later):
    pictures = {f"Trip/{name}": jpeg(name) for name in NAMINGS}
    sidecars = {
        f"Trip/{each}": takeout(TITLES.get(name, name), description=each) for name, each in NAMINGS.items()
    }
    others = {"a.jpg": jpeg("elsewhere"), "Trip/a.png": jpeg("namesake")}
    collection = add(folder(sidecars | others | ({} if pictures_come_later else pictures)))
    if pictures_come_later:
        start_import(collection, list(folder(pictures) and pictures))
        settle()
    captions = dict(collection.images.values_list("path", "caption"))
    assert captions == {f"Trip/{name}": each for name, each in NAMINGS.items()} | dict.fromkeys(others, "")


def test_what_takeout_says(upload):
    nowhere, lisbon = ({"latitude": north, "longitude": east} for north, east in ((0.0, 0.0), (38.71, -9.14)))
    files = {
        "bare.jpg": jpeg("bare"),
        "bare.jpg.json": takeout(
            "Picnic", people=[{"name": "Orla Venn"}], geoData=nowhere, geoDataExif=lisbon, favorited=True
        ),
        "auckland.jpg": jpeg("auckland", taken="2015:06:14 00:00:05"),
        "auckland.jpg.json": takeout("", NOON + 5, geoData=nowhere),
        "corrected.jpg": jpeg("corrected", taken="2000:01:01 10:00:00"),
        "corrected.jpg.json": takeout(""),
        "IMG-20190714-WA0001.jpg": jpeg("uploaded"),
        "IMG-20190714-WA0001.jpg.json": takeout("", 1600000000),
        "film.mp4.json": takeout("film.mp4"),
        "metadata.json": json.dumps({"title": "Trip", "description": "", "date": {"timestamp": "1"}}),
        "print-subscriptions.json": "[]",
        "bare.json": json.dumps([{"path": "bare.jpg", "labels": "lawn"}]),
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(f"Takeout/{name}", data)
    collection = upload({"takeout.zip": packed.getvalue()})
    bare, auckland, corrected, uploaded = (by_name(collection)[name] for name in list(files)[:8:2])

    assert (bare.caption, bare.about.people, bare.about.rating) == ("Picnic", ("Orla Venn",), 5)
    assert (when(bare), bare.about.town) == (("2015-06-13", "", "day"), "Lisbon")
    assert (when(auckland), auckland.about.position) == (("2015-06-14", "00:00:05", "day"), None)
    assert (str(corrected.date), str(uploaded.date)) == ("2015-06-13", "2019-07-14")
    assert not collection.tables.exists()
    [offered] = collection.notices.filter(reason=FOUND_TABLE)
    assert offered.path.endswith("/bare.json")
    assert not collection.notices.filter(outcome__in=["failed", "note"]).exists()


def test_a_date_in_the_name_counts_last_follows_a_rename_and_yields_to_a_copy_s(add, folder, settle):
    root = folder(
        {
            "IMG_20190714_122056.jpg": jpeg("named"),
            "IMG_20200101_000001.jpg": jpeg("taken", taken="1993:00:00 12:00:00", xmp=xmp(LISBON)),
        }
    )
    collection = add(root)
    named, taken = collection.images.order_by("path")
    assert [when(named), when(taken)] == [("2019-07-14", "12:20:56", "day"), ("1993-01-01", "", "year")]
    edit(named, caption="Typed")
    for name, date in {"dog.jpg": "None", "2018-03-04 dog.jpg": "2018-03-04"}.items():
        named.file.rename(root / name)
        start_import(collection, [named.path, name])
        settle()
        named.refresh_from_db()
        assert (when(named), named.caption) == ((date, "", "day"), "Typed")
    inherit(named, taken)
    named.refresh_from_db()
    assert (when(named), named.about.town, named.fields) == (("1993-01-01", "", "year"), "Lisbon", {})
