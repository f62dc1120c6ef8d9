"""A RAW and its JPEG are one picture, whatever happens to either."""

import pytest

from apps.indexing.models import Descriptor
from apps.indexing.pipeline import start_import
from apps.indexing.trash import expire, restore
from apps.library.ingest.receiving import receive
from apps.library.ingest.report import entries, tally
from apps.library.models import FOLDER, Notice, Removal
from apps.search.models import Entry, Shortlist
from apps.upkeep.checks import collection_faults
from lookalike.progress import no_progress
from tests.camera_files import dng, quarters
from tests.described_pictures import jpeg, listed, xmp

pytestmark = pytest.mark.usefixtures("untrained")
IMAGES, THEN = "/api/v1/collections/scenes/images", "2010:05:01 10:00:00"


def raw(seed, taken=THEN):
    return dng(quarters(colours=[(seed, 30 * n, 90) for n in range(4)]), place=b"Secret cove", taken=taken)


def shown(api):
    return {each["path"]: each for each in api.get(IMAGES).json()["results"]}


def files(api):
    return sorted([file["path"] for file in each["files"]] for each in shown(api).values())


def test_the_files_of_one_shot_are_one_result(add, folder, api, ask, admin, client):
    pairs = [
        ["IMG_7.jpg", "img_7.DNG", "img_7.NEF"],
        ["PXL_1.RAW-01.MP.COVER.jpg", "PXL_1.RAW-02.ORIGINAL.dng"],
        ["day/JPG/b.jpg", "day/RAW/b.dng"],
        ["day/c.jpg", "day/raw/c.dng"],
        ["only.dng", "only.nef"],
    ]
    apart = [["edit.dng"], ["edit.tif"], ["old.cr2"], ["old.jpg"], ["other/c.dng"]]
    paths = [path for each in pairs + apart for path in each]
    given = {path: jpeg(n) if path.endswith(("jpg", "tif")) else raw(n) for n, path in enumerate(paths)}
    given |= {"old.jpg": jpeg(50, "2015:05:01 10:00:00"), "day/c.jpg": jpeg(51, "2010:05:01 10:00:02")}
    said = {
        "IMG_7.xmp": xmp(listed("dc:subject", "heron")),
        "img_7.NEF.xmp": xmp(listed("dc:subject", "reeds")),
        "table.csv": "path,labels\nimg_7.DNG,bird\nIMG_7.jpg,lake\n",
        "film.mov": "1",
    }
    root = folder(given | said)
    collection = add(root, metadata=root / "table.csv")

    assert files(api) == sorted(pairs + apart)
    assert ask({"limit": 99}).json()["total"] == Descriptor.objects.values("digest").distinct().count() == 10
    record = shown(api)["IMG_7.jpg"]
    assert (sorted(record["keywords"]), record["labels"]) == (["heron", "reeds"], ["bird", "lake"])
    assert (record["date"], record["creators"]) == ("2010-05-01", ["Ann Artist"])
    assert ask({"text": "img_7.nef"}).json()["results"][0]["path"] == "IMG_7.jpg"
    counts = {"added": 10, "partner": 6, "sidecar": 3, "skipped": 1}
    assert {name: count for name, count in tally(collection).items() if count} == counts
    page = admin.get("/c/scenes/files/?outcome=partner").text
    assert all(
        text in page for text in ("20 files", "6 RAW partners", "3 sidecars", "One picture with IMG_7.jpg")
    )

    address = f"/c/scenes/images/{record['files'][2]['id']}/original"
    assert address in client.get(f"/c/scenes/images/{record['id']}/").text
    assert admin.get(address).getvalue() == given["img_7.NEF"]
    visitors = client.get(address)
    assert (visitors.status_code, b"Secret cove" in visitors.getvalue()) == (200, False)

    folder({"img_7.NEF": raw(99)})
    assert [fault.text[:21] for fault in collection_faults(collection)] == ["img_7.NEF has changed"]


def test_a_picture_keeps_its_id_while_its_files_come_and_go(add, folder, api, admin, settle):
    def after(*paths):
        start_import(collection, paths)
        settle()
        return next(
            (each["labels"], each["path"], len(each["files"]))
            for each in shown(api).values()
            if each["id"] == pk
        )

    root = folder({"a.nef": raw(1), "b.jpg": jpeg(2)})
    collection, pk = add(root), shown(api)["a.nef"]["id"]
    api.patch(f"{IMAGES}/{pk}", {"labels": ["owl"]}, "application/json")

    folder({"a.jpg": jpeg(1, THEN)})
    assert after("a.jpg") == (["owl"], "a.jpg", 2)
    (root / "a.jpg").unlink()
    assert after("a.jpg") == (["owl"], "a.nef", 1)
    folder({"a.jpg": jpeg(1, THEN)})
    assert after("a.jpg") == (["owl"], "a.jpg", 2)
    folder({"a.jpg": "cut short"})
    assert after("a.jpg") == (["owl"], "a.nef", 1)
    folder({"a.jpg": jpeg(1, THEN)})
    assert after("a.jpg") == (["owl"], "a.jpg", 2)

    (root / "a.jpg").rename(root / "z.jpg")
    assert (after("a.jpg", "z.jpg"), files(api)) == ((["owl"], "z.jpg", 1), [["a.nef"], ["b.jpg"], ["z.jpg"]])
    alone = shown(api)["a.nef"]["id"]
    api.patch(f"{IMAGES}/{alone}", {"labels": ["night"]}, "application/json")
    shortlist = Shortlist.objects.create(collection=collection, owner_id=admin.session["_auth_user_id"])
    Entry.objects.create(shortlist=shortlist, image_id=alone)
    (root / "a.nef").rename(root / "z.nef")
    assert after("a.nef", "z.nef") == (["night", "owl"], "z.jpg", 2)
    assert [image.pk for image in shortlist.images] == [pk]

    (root / "z.nef").unlink()
    assert after("z.nef") == (["night", "owl"], "z.jpg", 1)
    assert (shown(api)["z.jpg"]["creators"], files(api)) == ([], [["b.jpg"], ["z.jpg"]])
    assert list(collection_faults(collection)) == []


def test_an_uploaded_pair_goes_to_the_trash_and_comes_back_as_one(upload, api, client, settle):
    upload({"a.jpg": jpeg(1), "b.jpg": jpeg(2)})
    collection, (pk, partner) = (
        upload({"a.nef": raw(1)}),
        (file["id"] for file in shown(api)["a.jpg"]["files"]),
    )
    api.delete(f"{IMAGES}/{pk}")
    upload({"a.dng": raw(2)})
    assert (files(api), client.get(f"{IMAGES}/{partner}/original").status_code) == ([["b.jpg"]], 404)
    restore(Removal.with_trashed.all())
    settle()
    assert files(api) == [["a.jpg", "a.dng", "a.nef"], ["b.jpg"]]

    api.delete(f"{IMAGES}/{pk}")
    expire(Removal.with_trashed.all())
    settle()
    assert [file.name for file in collection.root.iterdir()] == ["b.jpg"]
    upload({"a.nef": raw(1)})
    assert (files(api), list(collection_faults(collection))) == ([["a.nef"], ["b.jpg"]], [])


def test_files_that_an_earlier_release_skipped_are_gained_by_a_scan(add, folder, api, sync):
    collection = add(folder({"a.jpg": jpeg(1)}))
    folder({"a.nef": raw(1), "b.nef": raw(2)})
    for path in ("a.nef", "b.nef"):
        Notice.objects.create(collection=collection, origin=FOLDER, outcome="skipped", path=path, stamp=0)
    sync(collection)
    assert (files(api), list(entries(collection, "skipped"))) == ([["a.jpg", "a.nef"], ["b.nef"]], [])


def test_an_uploaded_pair_keeps_one_name_when_that_of_one_file_is_taken(upload):
    for files in ({"a.jpg": "1", "b.jpg": "2"}, {"a.jpg": "3", "a.nef": "4", "b.jpg": "2"}):
        receive(collection := upload(files, finish=False), no_progress)
    assert sorted(file.name for file in collection.root.iterdir()) == [
        "a (2).jpg",
        "a (2).nef",
        "a.jpg",
        "b.jpg",
    ]
