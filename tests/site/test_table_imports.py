"""Tables from ExifTool, VOC and Lookalike itself, given to a collection."""

import subprocess

from django.test import Client

from apps.library.ingest.scanning import scan
from apps.library.metadata.tables import State, add_table, read_source
from apps.library.models import TableRow
from tests.servers import exiftool_program

IMAGES = "/api/v1/collections/{}/images"


def use(collection, name, data):
    add_table(collection, name, data, State.OFFERED, replaces_others=True)
    collection.tables.update(replaces_others=True)
    scan(collection)


def test_exiftool_and_voc(add, folder, photos, api, tmp_path, untrained):
    tagged = tmp_path / "tagged"
    (tagged / "x").mkdir(parents=True)
    for name, photo in zip(("x/a.jpg", "b.jpg"), photos, strict=False):
        (tagged / name).write_bytes(photo)
    (tagged / "notes.txt").write_text("no picture")
    tags = {
        **{"Description": "A quay", "Subject": "boat", "Label": "Red", "Rating": "4", "XMP:State": "Maule"},
        **{"XMP:City": "Talca", "Make": "NIKON CORPORATION", "Model": "NIKON D1", "GPSLatitude": "35.5"},
        **{"GPSLatitudeRef": "S", "GPSLongitude": "71.5", "GPSLongitudeRef": "W"},
        "DateTimeOriginal": "2019:03:21 16:28:39",
    }
    forms = {"plain.csv": ["-csv"], "groups.csv": ["-csv", "-G", "-n"], "nested.json": ["-json", "-g"]}
    command = [
        exiftool_program(),
        "-q",
        "-overwrite_original",
        *(f"-{tag}={text}" for tag, text in tags.items()),
    ]
    subprocess.run([*command, "x/a.jpg"], cwd=tagged, check=True)
    collection = add(folder({"x/a.jpg": photos[0], "b.jpg": photos[1], "scan.v2.jpeg": photos[2]}))

    def records(client=api):
        return {image["path"]: image for image in client.get(IMAGES.format("scenes")).json()["results"]}

    for name, options in forms.items():
        use(collection, name, subprocess.check_output([exiftool_program(), *options, "-r", tagged]))
        quay, blank = records()["x/a.jpg"], records()["b.jpg"]
        assert [
            quay[key] for key in ("caption", "keywords", "labels", "date", "time", "camera", "rating")
        ] == (["A quay", ["boat"], [], "2019-03-21", "16:28:39", "Nikon D1", 4])
        assert (quay["colour_label"], quay["position"]) == ("Red", [-35.5, -71.5])
        assert quay["place"].startswith("Talca, Maule")
        assert (blank["caption"], blank["date"], blank["fields"]) == ("", None, {})
        assert not collection.notices.filter(origin="rows")
    shown = str(records(Client()))
    assert [word for word in ("Talca", "Maule", "35.5", "35 deg") if word in shown] == []

    (voc := tmp_path / "voc").mkdir()
    for name in ("b", "scan.v2"):
        text = f"<annotation><filename>{name}</filename><object><name>dog</name></object></annotation>"
        (voc / f"{name}.xml").write_text(text)
    use(collection, "voc", read_source(voc))
    assert [records()[path]["labels"] for path in ("b.jpg", "scan.v2.jpeg", "x/a.jpg")] == [
        ["dog"],
        ["dog"],
        [],
    ]


def test_exports_come_back_as_they_were(add, folder, photos, admin, untrained):
    table = (
        "path,label,caption,tags,Date,Title,score,Split no,camera,City,Country,-x\n"
        "-a.jpg,\"['Portrait, male']\",=1+1,@home;b,2019-03-21,Dom,7,+4,X100V,Köln,Germany,'=kept\n"
        "b.jpg,,'tis,,,,,,,,,\n"
    )
    root = folder({"-a.jpg": photos[0], "b.jpg": photos[1], "t.csv": table + "c.jpg,,,,43545\n"})
    first, second = add(root, metadata=root / "t.csv"), add(root, name="second")
    assert first.notices.filter(reason__contains="“43545” in line 4 is a spreadsheet's number")

    def said(collection):
        return list(
            collection.images.order_by("path").values("labels", "caption", "keywords", "date", "fields")
        )

    exports = {kind: admin.get(f"/c/scenes/labels.{kind}").getvalue() for kind in ("csv", "json")}
    assert b"'=1+1" in exports["csv"]
    for kind, data in exports.items():
        use(second, f"export.{kind}", data)
        assert said(second) == said(first)
        assert [image.about for image in second.images.order_by("path")] == (
            [image.about for image in first.images.order_by("path")]
        )
    assert said(second)[0]["labels"] == ["Portrait, male"]
    assert said(second)[0]["fields"]["-x"] == "'=kept"

    # Rows as an earlier release stored them are read again by the scan that follows an upgrade.
    TableRow.objects.update(said={"caption": "old"})
    first.images.update(given={}, details={})
    first.ask_for_full_scan()
    scan(first)
    assert first.images.get(path="-a.jpg").about.place == "Köln, Germany"
