"""What a table or a sidecar says stays with its picture, until a person takes it back."""

import errno
import io
import os
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.library.ingest.report import entries
from apps.library.models import MetadataTable, Sidecar, TableRow

VOC = "<annotation><filename>IMG_0001.jpg</filename><object><name>dog</name></object></annotation>"

pytestmark = pytest.mark.usefixtures("untrained")


def captions(collection):
    return dict(collection.images.present().values_list("path", "caption"))


@pytest.fixture
def give(admin, api, settle):
    """Gives a table on the page or through the API."""

    def give_table(text, name="sheet.csv", way="page", **more):
        file = SimpleUploadedFile(name, text.encode())
        if way == "api":
            assert api.post("/api/v1/collections/scenes/metadata", {"file": file}).status_code == 202
        else:
            admin.post(admin.post("/c/scenes/metadata/", {"metadata": file}).url, {"do": "use", **more})
        settle()

    return give_table


@pytest.mark.parametrize("written", ["IMG_0001.jpg", "DCIM/IMG_0001.jpg"])
@pytest.mark.parametrize("newcomer", ["July/DCIM/IMG_0001.jpg", "IMG_0001.jpg"])
def test_a_row_stays_with_its_picture_when_a_namesake_arrives(add, sync, folder, photos, written, newcomer):
    root = folder({"June/DCIM/IMG_0001.jpg": photos[0], "m.csv": f"path,label,caption\n{written},dog,Rex"})
    collection = add(root, metadata=root / "m.csv")
    folder({newcomer: photos[1]})
    for caption in ("Rex", "Rex the dog"):
        folder({"m.csv": f"path,label,caption\n{written},dog,{caption}"})
        sync(collection)
        assert captions(collection) == {"June/DCIM/IMG_0001.jpg": caption, newcomer: ""}


def test_a_table_stored_without_its_matches_finds_them_again(add, sync, folder, photos):
    root = folder({"June/1.jpg": photos[0], "m.csv": "path,caption\n1.jpg,Rex"})
    collection = add(root, metadata=root / "m.csv")
    TableRow.objects.all().delete()
    MetadataTable.objects.update(columns=None)
    folder({"April/1.jpg": photos[1]})
    sync(collection)
    assert captions(collection) == {"June/1.jpg": "Rex", "April/1.jpg": ""}


def test_rows_follow_renumbered_files_whether_or_not_the_table_does(add, sync, folder, photos):
    def table(*texts):
        return {"m.csv": "path,caption\n" + "".join(f"{at}.jpg,{text}\n" for at, text in enumerate(texts))}

    root = folder({f"{at}.jpg": photos[at] for at in range(3)} | table("zero", "one", "two"))
    collection = add(root, metadata=root / "m.csv")
    folder({f"{(at + 1) % 3}.jpg": photos[at] for at in range(3)})
    for texts, last in (("zero one two", "two"), ("zero one TWO", "TWO"), ("TWO zero one", "TWO")):
        folder(table(*texts.split()))
        sync(collection)
        assert captions(collection) == {"1.jpg": "zero", "2.jpg": "one", "0.jpg": last}


def test_an_annotation_stays_when_a_namesake_arrives_and_a_caption_when_its_picture_moves(
    add, sync, folder, photos
):
    root = folder(
        {"June/IMG_0001.jpg": photos[0], "June/IMG_0001.txt": "Rex", "Annotations/IMG_0001.xml": VOC}
    )
    collection = add(root)
    folder({"July/IMG_0001.jpg": photos[1]})
    (root / "June/IMG_0001.jpg").rename(root / "best.jpg")
    sync(collection)
    assert list(collection.images.order_by("pk").values_list("labels", "caption")) == [
        (["dog"], "Rex"),
        ([], ""),
    ]
    (root / "June/IMG_0001.txt").unlink()
    sync(collection)
    assert captions(collection)["best.jpg"] == ""


@pytest.mark.parametrize(
    ("way", "name"), [("page", "sheet.csv"), ("page", "final.csv"), ("api", "sheet (1).csv")]
)
def test_a_corrected_sheet_takes_the_old_ones_place(add, folder, photos, give, way, name):
    collection = add(folder({f"{at}.jpg": photos[at] for at in range(3)}))
    give("path,caption\n0.jpg,zero\n1.jpg,wrong\n2.jpg,private", way=way)
    give("path,caption\n0.jpg,nought\n1.jpg,", name, way)
    assert captions(collection) == {"0.jpg": "nought", "1.jpg": "", "2.jpg": ""}
    assert list(collection.tables.order_by("pk").values_list("state", flat=True)) == ["unused", "active"]


def test_a_sheet_of_other_pictures_or_other_columns_adds_to_the_first(add, folder, photos, give):
    collection = add(folder({f"{at}.jpg": photos[at] for at in range(4)}))
    give("path,caption\n0.jpg,zero\n1.jpg,one", way="api")
    give("path,caption\n1.jpg,\n2.jpg,two\n3.jpg,three", way="api")
    give("path,label\n0.jpg,dog\n1.jpg,cat", "labels.csv")
    give("path,caption\n2.jpg,deux\n3.jpg,", "french.csv", keep=collection.tables.order_by("pk")[1].pk)
    assert captions(collection) == {"0.jpg": "zero", "1.jpg": "", "2.jpg": "deux", "3.jpg": "three"}


@pytest.mark.parametrize("remembered", [True, False])
@pytest.mark.parametrize("closed", ["June", "1.txt"])
def test_what_cannot_be_read_takes_nothing_away(add, sync, folder, photos, monkeypatch, closed, remembered):
    collection = add(
        folder({"June/1.jpg": photos[0], "June/1.txt": "Rex", "2.jpg": photos[1], "2.txt": "Tom"})
    )
    if not remembered:  # as the first release left it
        Sidecar.objects.all().delete()

    def guarded(call):  # since no permission stops root
        def refuse(path, *more, **options):
            if isinstance(path, str | Path) and Path(path).name == closed:
                raise PermissionError(errno.EACCES, "Permission denied")
            return call(path, *more, **options)

        return refuse

    for module, name in ((os, "scandir"), (os, "open"), (io, "open")):
        monkeypatch.setattr(module, name, guarded(getattr(module, name)))
    folder({"2.txt": ""})
    sync(collection)
    assert captions(collection) == {"June/1.jpg": "Rex", "2.jpg": ""}
    assert "Permission denied" in entries(collection, "failed")[0][1]


def test_a_link_to_a_file_elsewhere_is_not_published(add, sync, folder, photos, tmp_path, admin, settings):
    root = folder(
        {"1.jpg": photos[0], "2.jpg": photos[1], "texts/all": "Inside", "m.csv": "path,label\n1.jpg,a"}
    )
    (secret := tmp_path / "secret").write_text("path,caption\n1.jpg,hunter2")
    (settings.DATA_FOLDER / "private.jpg").write_bytes(photos[2])
    for link, target in {
        "1.txt": secret,
        "2.txt": root / "texts/all",
        "3.jpg": settings.DATA_FOLDER / "private.jpg",
    }.items():
        (root / link).symlink_to(target)
    collection = add(root, metadata=root / "m.csv")
    for name in ("m.csv", "found.csv"):
        (root / name).unlink(missing_ok=True)
        (root / name).symlink_to(secret)
    sync(collection)
    assert captions(collection) == {"1.jpg": "", "2.jpg": "Inside"}
    assert "hunter2" not in admin.post("/c/scenes/metadata/", {"found": "found.csv"}, follow=True).text


def test_a_table_that_finds_no_room_leaves_nothing_behind(add, sync, folder, photos, admin, monkeypatch):
    collection = add(folder({"1.jpg": photos[0]}))

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        file = SimpleUploadedFile("m.csv", b"path,caption\n1.jpg,Rex")
        assert "No space left" in admin.post("/c/scenes/metadata/", {"metadata": file}).text
    assert (collection.tables.count(), list(collection.storage.glob("metadata/*"))) == (0, [])


@pytest.mark.parametrize(("state", "caption"), [("offered", ""), ("active", "Rex")])
def test_a_table_whose_copy_is_lost_blocks_nothing_and_erases_nothing(
    add, sync, folder, photos, give, admin, state, caption
):
    collection = add(folder({"1.jpg": photos[0]}))
    give("path,caption\n1.jpg,Rex")
    collection.tables.update(state=state)
    (table := collection.tables.get()).file.unlink()
    folder({"2.jpg": photos[1]})
    assert sync(collection).error == ""
    assert captions(collection) == {"1.jpg": caption, "2.jpg": ""}
    assert "Give it again" in admin.get(f"/c/scenes/metadata/{table.pk}/").text


@pytest.mark.parametrize("way", ["page", "api"])
def test_a_sheet_for_namesakes_does_not_land_on_the_first_ones(add, sync, folder, photos, give, way):
    collection = add(folder({"June/1.jpg": photos[0], "June/2.jpg": photos[1]}))
    give("path,caption\n1.jpg,Rex\n2.jpg,Tom", way=way)
    folder({"July/1.jpg": photos[2], "July/2.jpg": photos[3]})
    sync(collection)
    give("path,caption\n1.jpg,Beach\n2.jpg,Boat", way=way)
    assert captions(collection) == {
        "June/1.jpg": "Rex",
        "June/2.jpg": "Tom",
        "July/1.jpg": "",
        "July/2.jpg": "",
    }
    give("path,caption\n1.jpg,Rex\n2.jpg,Tomcat", way=way)
    assert (captions(collection)["June/2.jpg"], captions(collection)["July/2.jpg"]) == ("Tomcat", "")


def test_a_sheet_of_the_same_name_replaces_the_old_one_however_much_it_has_grown(add, folder, photos, give):
    collection = add(folder({f"{at}.jpg": photos[at] for at in range(4)}))
    give("path,caption\n0.jpg,zero\n1.jpg,private")
    give("path,caption\n0.jpg,zero\n2.jpg,two\n3.jpg,three")
    assert captions(collection)["1.jpg"] == ""


def test_a_removed_pictures_annotation_and_row_go_to_no_namesake_until_rewritten(
    add, sync, folder, photos, admin, give
):
    collection = add(
        folder({"June/IMG_0001.jpg": photos[0], "Annotations/IMG_0001.xml": VOC, "b.jpg": photos[1]})
    )
    give("path,caption\nJune/IMG_0001.jpg,Rex")
    admin.post(f"/c/scenes/remove?image={collection.images.get(caption='Rex').pk}")
    folder({"June/IMG_0001.jpg": photos[2]})
    sync(collection)
    assert list(collection.images.present().values_list("labels", "caption")) == [([], "")] * 2
    give("path,caption\nJune/IMG_0001.jpg,Tom")
    assert captions(collection)["June/IMG_0001.jpg"] == "Tom"


def test_a_sheet_that_has_grown_keeps_its_old_rows_with_their_pictures(add, sync, folder, photos, give):
    collection = add(folder({"a.jpg": photos[0]}))
    give("path,caption\na.jpg,Rex", way="api")
    folder({"moved.jpg": photos[0], "a.jpg": photos[1], "b.jpg": photos[2]})
    sync(collection)
    give("path,caption\na.jpg,Rex\nb.jpg,Tom", way="api")
    assert captions(collection) == {"moved.jpg": "Rex", "a.jpg": "", "b.jpg": "Tom"}
