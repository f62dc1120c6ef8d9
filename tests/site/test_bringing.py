import datetime
import io
import json
import os
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image
from safetensors.numpy import load_file, save_file

from apps.indexing.generations import live_generation
from apps.indexing.pipeline import start_import, start_reindex
from apps.indexing.stages import Stage
from apps.jobs import queue
from apps.jobs.runner import run_job, work
from apps.library.ingest.listing import file_digest
from apps.library.ingest.report import OUTCOMES, entries, tally
from apps.library.models import Collection
from lookalike.sample import write_sample
from tests.tiny_model import write_tiny_model

TABLE = "path,label,caption,split,Inventar\n"
TABLE += 'Köln/a.jpg,Straße,"Süd, früh",train,007\n_b.jpg,horse|grass,,test,010\n'


@pytest.fixture
def few(drawn_scenes, tmp_path):
    """Three pictures: Köln/a.jpg, _b.jpg and 東京.jpg."""
    (tmp_path / "few" / "Köln").mkdir(parents=True)
    for number, path in enumerate(["Köln/a.jpg", "_b.jpg", "東京.jpg"], 1):
        shutil.copy(drawn_scenes / f"scene-00{number}.jpg", tmp_path / "few" / path)
    return tmp_path / "few"


def described(collection, *columns):
    return {path: tuple(rest) for path, *rest in collection.images.present().values_list("path", *columns)}


def test_every_file_has_one_outcome_and_the_counts_add_up(add, few, admin):
    shutil.copy(few / "_b.jpg", few / "copy.JPG")
    for name, data in {
        "bad.png": b"x",
        "film.mp4": b"x",
        "_b.txt": b"A caption.",
        "Thumbs.db": b"",
        ".DS_Store": b"",
    }.items():
        (few / name).write_bytes(data)
    collection = add(few)
    assert [tally(collection)[outcome] for outcome in OUTCOMES] == [3, 1, 1, 1, 0, 1, 0]
    assert list(entries(collection, "duplicate")) == [("copy.JPG", "The same file as _b.jpg")]
    assert "7 files" in admin.get("/c/scenes/files/").text


def test_the_same_table_saved_in_other_ways_gives_the_same_collection(add, few, tmp_path):
    columns = ("labels", "caption", "split", "fields")
    versions = [
        TABLE.encode(),
        TABLE.replace(",", ";").replace("Süd;", "Süd,").encode(),
        TABLE.encode("utf-8-sig"),
        TABLE.replace("\n", "\r\n").encode("cp1252"),
        f"Bestand 2024,,,,\n\n{TABLE}".encode(),
        TABLE.replace("\n", "\n,,,,\n\n").encode(),
        TABLE.replace("path,label,caption,split", "PATH,Label,Caption,SPLIT").encode(),
        TABLE.replace("Köln/", ".\\Köln\\").encode(),
    ]
    for number, data in enumerate(versions):
        (tmp_path / "m.csv").write_bytes(data)
        assert described(add(few, name=str(number), metadata=tmp_path / "m.csv"), *columns) == {
            "Köln/a.jpg": (["Straße"], "Süd, früh", "train", {"Inventar": "007"}),
            "_b.jpg": (["grass", "horse"], "", "test", {"Inventar": "010"}),
            "東京.jpg": ([], "", "", {}),
        }, data


def test_sidecars_and_embedded_metadata(add, few, client):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "From the camera"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2019:05:04 10:00:00"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    Image.open(few / "_b.jpg").save(few / "shot.jpg", exif=exif)
    (few / "Köln" / "A.txt").write_text("From a text file\n")
    (few / "Annotations").mkdir()
    (few / "Annotations" / "_b.xml").write_text(
        "<annotation><filename>_b.jpg</filename><object><name>dog</name></object></annotation>"
    )
    collection = add(few)
    assert described(collection, "labels", "caption", "date") == {
        "Köln/a.jpg": ([], "From a text file", None),
        "_b.jpg": (["dog"], "", None),
        "shot.jpg": ([], "From the camera", datetime.date(2019, 5, 4)),
        "東京.jpg": ([], "", None),
    }
    shot = collection.images.get(path="shot.jpg")
    for url in (shot.preview_url, shot.thumbnail_url):
        assert not Image.open(io.BytesIO(client.get(url).getvalue())).getexif()


def test_a_table_is_previewed_and_mapped_before_it_counts(add, few, admin):
    collection = add(few)
    (few / "Bestand.csv").write_text("Datei;Gattung\n_b.jpg;Pferd\nweg.jpg;Hund\n")
    with (few / "Bestand.csv").open("rb") as file:
        address = admin.post("/c/scenes/metadata/", {"metadata": file}).url
    assert "Line 3 of Bestand.csv matches no file" in admin.get(address).text
    assert not collection.images.exclude(given={})
    for action, labels in (("use", ["Pferd"]), ("drop", [])):
        admin.post(address, {"role": ["path", "label"], "do": action})
        work(until_idle=True)
        assert collection.images.get(path="_b.jpg").labels == labels


def test_a_spoilt_table_loses_no_label(add, sync, few):
    (few / "m.csv").write_text(TABLE)
    collection = add(few, metadata=few / "m.csv")
    (few / "m.csv").write_text("path,label\nnope.jpg,dog\n")
    sync(collection)
    assert collection.images.get(path="Köln/a.jpg").labels == ["Straße"]
    assert "earlier version stays" in entries(collection, "note")[0][1]


def test_moved_and_briefly_missing_files_keep_their_ids_labels_and_edits(add, sync, few, admin, tmp_path):
    (few / "m.csv").write_text(TABLE)
    collection = add(few, metadata=few / "m.csv")
    image = collection.images.get(path="Köln/a.jpg")
    admin.post(f"{image.get_absolute_url()}edit", {"labels": "Straße", "caption": "Edited"})
    (few / "Köln").rename(tmp_path / "away")
    sync(collection)
    assert (tally(collection)["missing"], image.pk in live_generation(collection).index) == (1, False)
    (tmp_path / "away").rename(few / "Cologne")
    sync(collection)
    assert described(collection, "pk", "labels", "caption")["Cologne/a.jpg"] == (
        image.pk,
        ["Straße"],
        "Edited",
    )
    assert image.pk in live_generation(collection).index


def test_rows_follow_their_pictures_through_renumbering(unlabelled, sync, scenes):
    before = dict(unlabelled.images.values_list("digest", "pk"))
    for old, new in ((4, 99), (3, 4), (2, 3), (1, 2), (5, 6)):  # which overwrites 6
        (scenes / f"scene-{old:03}.jpg").rename(scenes / f"scene-{new:03}.jpg")
    sync(unlabelled)
    assert {before[file_digest(image.file)] == image.pk for image in unlabelled.images.present()} == {True}
    assert [tally(unlabelled)[outcome] for outcome in ("added", "missing")] == [39, 1]


def test_an_unplugged_folder_keeps_its_index_through_a_change_of_model(add, few, tmp_path, ask):
    collection = add(few, features="portmanteau")
    few.rename(tmp_path / "away")
    Collection.objects.update(features="auto")
    run = start_reindex(Collection.objects.get())
    work(until_idle=True)
    run.refresh_from_db()
    assert ("cannot be reached" in run.error, ask({}).json()["total"], tally(collection)["failed"]) == (
        True,
        3,
        0,
    )


def test_renaming_a_label_outlasts_a_rescan(labelled, admin, sync):
    for old, new in (("tent", "Shelter"), ("house", "Shelter"), ("Shelter", "home")):
        admin.post("/c/scenes/concepts/", {"form": "rename", "old": old, "new": new})
    admin.post("/c/scenes/concepts/", {"form": "drop", "old": "car"})
    sync(labelled)
    assert live_generation(labelled).concepts == [
        "flower",
        "home",
        "hot air balloon",
        "lighthouse",
        "sailboat",
        "tree",
    ]


def test_a_removed_image_stays_out_and_its_file_stays_put(add, sync, few, admin):
    collection = add(few)
    image = collection.images.get(path="_b.jpg")
    assert "Remove this picture" in admin.get(f"/c/scenes/remove?image={image.pk}").text
    admin.post(f"/c/scenes/remove?image={image.pk}")
    image.file.rename(few / "renamed.jpg")
    sync(collection)
    assert (len(live_generation(collection)), (few / "renamed.jpg").exists()) == (2, True)
    assert admin.get(image.thumbnail_url).status_code == 404
    admin.post("/c/scenes/files/", {"restore": ""})
    work(until_idle=True)
    assert image.pk in live_generation(collection).index


def test_an_upload_carries_on_where_it_stopped(admin, few):
    data = (few / "_b.jpg").read_bytes()
    admin.post("/upload/", {"first_file": "Trip/../b.jpg"})
    files = [
        {"path": path, "size": len(data), "stamp": "1"}
        for path in ("Trip/../b.jpg", "Trip/.DS_Store", "Trip/film.mov")
    ]

    def announce():
        return admin.post("/c/Trip/uploads/", json.dumps({"files": files}), "application/json").json()[
            "files"
        ]

    picture, litter, film = announce()
    assert (litter, film["size"]) == (None, 0)
    address = f"/c/Trip/uploads/{picture['id']}"
    for offset in (0, 0, 2000):  # a chunk, the same again, and one that leaves a gap
        assert admin.put(f"{address}/{offset}", data[offset : offset + 1000]).json()["received"] == 1000
    assert "1 upload is unfinished" in admin.get("/c/Trip/add/").text
    assert admin.put(f"{address}/1000", data).status_code == 400
    assert announce()[0] == picture | {"received": 1000}
    admin.put(f"{address}/1000", data[1000:])
    admin.post("/c/Trip/add/")
    work(until_idle=True)
    collection = Collection.objects.get()
    assert collection.images.readable().get(path="Trip/b.jpg").file.read_bytes() == data
    assert [path for path, _ in entries(collection, "skipped")] == ["Trip/film.mov"]

    files = [{"path": "huge.zip", "size": 10**15}]
    assert (
        "larger than" in admin.post("/c/Trip/uploads/", json.dumps({"files": files}), "application/json").text
    )


def test_a_server_folder_must_be_under_a_root(admin, few, settings, tmp_path):
    assert admin.post("/upload/", {"server_folder": few}).status_code == 400
    settings.ROOTS = [few]
    (few / "way-out").symlink_to(tmp_path)
    for outside in (few / "..", few / "way-out"):
        assert "must be inside" in admin.post("/upload/", {"server_folder": outside}).text
    assert admin.post("/upload/", {"server_folder": few / "Köln"}).url == "/c/K%C3%B6ln/"
    work(until_idle=True)
    assert len(live_generation(Collection.objects.get())) == 1


def test_the_old_index_serves_until_another_models_is_whole(add, ask, tmp_path):
    write_sample(tmp_path / "scenes", per_label=9)
    collection = add(tmp_path / "scenes")
    before = ask({"text": "a boat"}).json()
    other = write_tiny_model(tmp_path / "other")
    weights = load_file(other / "model.safetensors")
    save_file({name: values * 1.5 for name, values in weights.items()}, other / "model.safetensors")
    collection.model = os.fspath(other)
    collection.save()
    start_import(collection)
    while (job := queue.claim("test")).stage < Stage.PUBLISH:
        run_job(job)
        assert ask({"text": "a boat"}).json() == before
    run_job(job)
    assert live_generation(collection).manifest.model == collection.model
    assert ask({"text": "a boat"}).json() != before


def test_the_eight_orientations_give_the_same_descriptors(add, datasets):
    index = live_generation(add(datasets / "formats" / "orientation")).index
    assert np.abs(index.colour.descriptors - index.colour.descriptors[:, :1]).sum(axis=0).max() < 0.02
    assert (index.vectors @ index.vectors[0]).min() > 0.99
