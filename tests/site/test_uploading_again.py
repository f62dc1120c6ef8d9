"""Uploads that repeat, repair or collide with earlier ones, or that stop halfway."""

import errno
import io
import os
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.jobs import queue
from apps.jobs.models import Run
from apps.jobs.runner import work_once
from apps.library.ingest import receiving
from apps.library.ingest.report import entries, tally


def contents(collection):
    return {image.path: image.file.read_bytes() for image in collection.images.present()}


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return {"Upload.zip": stream.getvalue()}


@pytest.mark.parametrize("packed", [dict, zipped])
def test_a_folder_sent_again_with_one_file_repaired_does_not_double(upload, photos, packed):
    cards = [{f"DCIM/{at}.jpg": photos[start + at] for at in range(3)} for start in (0, 3)]
    for card in cards:
        upload(packed(card | {"DCIM/1.jpg": card["DCIM/1.jpg"][:900]}))
    for card in reversed(cards):
        collection = upload(packed(card))
    assert contents(collection) == cards[0] | {f"Upload/{path}": data for path, data in cards[1].items()}
    assert [tally(collection)[outcome] for outcome in ("added", "failed", "waiting")] == [6, 0, 0]


def test_another_version_of_a_readable_picture_joins_it_with_its_own_caption(upload, photos):
    files = {"a.jpg": photos[0], "b.jpg": photos[1], "b.txt": "old"}
    upload(files)
    for _ in range(2):
        collection = upload(files | {"b.jpg": photos[2], "b.txt": "new"})
    assert contents(collection) == {"a.jpg": photos[0], "b.jpg": photos[1], "b (2).jpg": photos[2]}
    assert list(collection.images.order_by("pk").values_list("caption", flat=True)) == ["", "old", "new"]


def test_a_new_pictures_sidecar_does_not_displace_anothers(upload, photos):
    upload({"a.jpg": photos[0], "a.txt": "first"})
    collection = upload({"a.jpeg": photos[1], "a.txt": "second"})
    assert list(collection.images.order_by("pk").values_list("caption", flat=True)) == ["first", "second"]


def test_a_folder_sent_again_with_a_corrected_table_loses_the_deleted_captions(upload, photos):
    files = {f"Trip/{at}.jpg": photos[at] for at in range(3)}
    upload(files | {"Trip/metadata.csv": "nonsense"})
    upload(files | {"Trip/metadata.csv": "path,caption\n0.jpg,zero\n1.jpg,one\n2.jpg,two"})
    collection = upload(files | {"Trip/metadata.csv": "path,caption\n0.jpg,nought"})
    assert list(collection.images.order_by("path").values_list("caption", flat=True)) == ["nought", "", ""]


def test_two_cards_that_wait_together_stay_apart(upload, photos):
    upload({"DCIM/1.jpg": photos[0], "DCIM/1.txt": "A"}, finish=False)
    collection = upload({"DCIM/1.jpg": photos[1], "DCIM/1.txt": "B"})
    assert dict(collection.images.values_list("path", "caption")) == {
        "DCIM/1.jpg": "A",
        "Upload/DCIM/1.jpg": "B",
    }


def test_files_of_one_name_and_size_are_both_kept(upload, photos, api, settle):
    collection = upload({"first.jpg": photos[0]})
    both = [photos[at].ljust(200_000, b"\0") for at in (1, 2)]
    api.post(
        "/api/v1/collections/scenes/files", {"files": [SimpleUploadedFile("a.jpg", data) for data in both]}
    )
    settle()
    assert sorted(contents(collection).values()) == sorted([photos[0], *both])


@pytest.mark.parametrize("jobs_done", [None, 0, 1])
def test_the_pictures_of_a_cancelled_upload_are_listed_and_can_be_indexed(
    upload, photos, admin, settle, jobs_done
):
    collection = upload({"a.jpg": photos[0], "b.jpg": photos[1]}, finish=False)
    if jobs_done is not None:
        admin.post("/c/scenes/add/")
        for _ in range(jobs_done):
            work_once()
        queue.cancel(Run.objects.get())
    assert [path for path, _ in entries(collection, "waiting")] == ["a.jpg", "b.jpg"]
    assert "2 waiting" in admin.get("/c/scenes/files/").text
    assert "2 files</a> arrived" in admin.get("/c/scenes/add/").text
    admin.post("/c/scenes/rescan")
    settle()
    assert [tally(collection)[outcome] for outcome in ("added", "duplicate", "waiting")] == [2, 0, 0]


def test_an_upload_needs_no_hard_links_and_survives_a_stop_halfway(upload, photos, monkeypatch, sync):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    first, second = ({f"{at}.jpg": photos[start + at] for at in range(3)} for start in (0, 3))
    upload(first)
    moves = iter([receiving._move, refuse])
    with monkeypatch.context() as patch:
        patch.setattr(receiving, "_move", lambda *arguments: next(moves)(*arguments))
        collection = upload(second)
    assert sync(collection).error == ""
    assert contents(collection) == first | {f"Upload/{path}": data for path, data in second.items()}


@pytest.mark.parametrize(
    ("rows", "expected"), [("c.jpg,C\nd.jpg,D", ["A", "B", "C", "D"]), ("a.jpg,AA", ["AA", "", "", ""])]
)
def test_a_table_sent_alone_replaces_only_one_about_the_same_pictures(upload, photos, rows, expected):
    upload({"a.jpg": photos[0], "b.jpg": photos[1], "metadata.csv": "path,caption\na.jpg,A\nb.jpg,B"})
    upload({"c.jpg": photos[2], "d.jpg": photos[3]})
    collection = upload({"metadata.csv": f"path,caption\n{rows}"})
    assert list(collection.images.order_by("path").values_list("caption", flat=True)) == expected


def test_a_rescan_during_its_upload_does_not_split_a_second_card(upload, photos, admin, sync):
    first, second = ({f"DCIM/{at}.jpg": photos[start + at] for at in range(2)} for start in (0, 2))
    upload(first)
    collection = upload(second, finish=False)
    (late := collection.uploads.get(path="DCIM/1.jpg")).file.unlink()
    sync(collection)
    admin.put(f"/c/scenes/uploads/{late.pk}/0", second["DCIM/1.jpg"])
    sync(collection)
    assert contents(collection) == first | {f"Upload/{path}": data for path, data in second.items()}
