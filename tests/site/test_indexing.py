import base64
import os
import re
import shutil

import numpy as np
import pytest

from apps.indexing.deleting import delete_collection
from apps.indexing.extract import describing
from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor, index_folder
from apps.indexing.pipeline import start_import
from apps.indexing.stages import Stage
from apps.indexing.trash import expire
from apps.jobs import queue
from apps.jobs.models import Job
from apps.jobs.runner import run_job, work
from apps.library.files.renditions import rendition_path
from apps.library.ingest.report import entries
from apps.library.ingest.sources import collection_for_folder, point_at
from apps.library.models import Removal
from apps.library.removal import forget_missing
from lookalike import colour, imaging
from lookalike.errors import UserError
from lookalike.sample import LABELS, write_sample
from lookalike.semantics.everyday import everyday_concepts


def ids_by_path(collection):
    return dict(collection.images.present().values_list("path", "pk"))


def run_until(stage):
    """Run the jobs before `stage`, and return its first job, claimed."""
    while (job := queue.claim("test")).stage < stage:
        run_job(job)
    return job


def test_each_image_gets_its_own_descriptors_and_the_folder_is_untouched(add, scenes):
    before = {file: file.read_bytes() for file in scenes.iterdir()}
    (scenes / "scene-010a.jpg").write_bytes(b"not a picture")
    collection = add(scenes)
    generation = live_generation(collection)
    assert generation.concepts == list(everyday_concepts())
    assert len(generation) == 40
    for row, pk in enumerate(generation.index.ids):
        image = collection.images.get(pk=pk)
        pixels = imaging.decode(image.file).pixels
        assert generation.index.colour.descriptors[:, row] == pytest.approx(
            colour.bands(colour.layout(pixels))
        )
        assert generation.index.vectors[row] == pytest.approx(
            generation.encoder.embed_image(pixels), abs=1e-3
        )
        assert all(rendition_path(kind, image.digest).exists() for kind in ("thumbnail", "preview"))
    (scenes / "scene-010a.jpg").unlink()
    assert {file: file.read_bytes() for file in scenes.iterdir()} == before


def test_unreadable_files_are_listed_with_reasons(add, scenes):
    (scenes / "empty.png").touch()
    (scenes / "half.jpg").write_bytes((scenes / "scene-001.jpg").read_bytes()[:3000])
    (scenes / "link.jpg").symlink_to(scenes / "nowhere")
    (scenes / "._scene-001.jpg").write_bytes(b"litter")
    collection = add(scenes)
    reasons = dict(entries(collection, "failed"))
    assert list(reasons) == ["empty.png", "half.jpg", "link.jpg"]
    assert "empty" in reasons["empty.png"]
    assert "cut short" in reasons["half.jpg"]
    assert len(live_generation(collection)) == 40


def test_linked_folders_are_followed_once(add, scenes, tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root" / "linked").symlink_to(scenes)
    (scenes / "loop").symlink_to(tmp_path / "root")
    assert len(live_generation(add(tmp_path / "root"))) == 40


def test_a_rescan_follows_changes_and_keeps_ids(unlabelled, sync, scenes):
    before = ids_by_path(unlabelled)
    deleted = unlabelled.images.get(path="scene-002.jpg").digest
    (scenes / "scene-001.jpg").rename(scenes / "moved.jpg")
    (scenes / "scene-002.jpg").unlink()
    shutil.copy(scenes / "scene-004.jpg", scenes / "scene-003.jpg")
    sync(unlabelled)
    after = ids_by_path(unlabelled)
    assert after["moved.jpg"] == before["scene-001.jpg"]
    assert after["scene-003.jpg"] == before["scene-003.jpg"]
    generation = live_generation(unlabelled)
    assert generation.index.ids.tolist() == sorted(after.values())
    third, fourth = generation.index.rows([after["scene-003.jpg"], after["scene-004.jpg"]])
    assert generation.index.colour.table[third][fourth] == 0
    forget_missing(unlabelled)
    expire(Removal.with_trashed.all())
    sync(unlabelled)
    assert not Descriptor.objects.filter(digest=deleted)
    assert not rendition_path("thumbnail", deleted).exists()
    assert {file.name for file in index_folder(unlabelled.pk).iterdir()} == live_generation(
        unlabelled
    ).manifest.files


def test_files_that_were_only_touched_are_not_decoded_again(unlabelled, sync, scenes):
    name = live_generation(unlabelled).name
    thumbnail = rendition_path("thumbnail", unlabelled.images.get(path="scene-001.jpg").digest)
    thumbnail.unlink()
    os.utime(scenes / "scene-001.jpg", (1, 1))
    sync(unlabelled)
    assert not thumbnail.exists()
    assert live_generation(unlabelled).name == name


@pytest.mark.parametrize("emptied", [False, True])
def test_an_unplugged_folder_is_an_error_and_deletes_nothing(unlabelled, sync, scenes, emptied):
    shutil.rmtree(scenes)
    if emptied:
        scenes.mkdir()
    assert "nothing was changed" in sync(unlabelled).error
    assert unlabelled.images.count() == len(live_generation(unlabelled)) == 40


def test_a_name_cannot_be_pointed_at_another_folder_unless_its_own_has_moved(unlabelled, scenes, tmp_path):
    other = shutil.copytree(scenes, tmp_path / "other")
    with pytest.raises(UserError, match="another name"):
        point_at(unlabelled, other)
    shutil.rmtree(scenes)
    point_at(unlabelled, other)
    assert unlabelled.root == other


def test_labels_become_the_concepts_and_test_labels_are_never_read(labelled, add, scenes):
    generation = live_generation(labelled)
    assert generation.concepts == sorted(LABELS)
    table = re.sub(r"jpg,[^,]+(,.*,test)", r"jpg,leak\1", (scenes / "metadata.csv").read_text())
    assert "leak" in table
    (scenes / "other.csv").write_text(table + "absent.jpg,car,,train")
    other = add(scenes, name="other", metadata=scenes / "other.csv")
    assert np.array_equal(
        live_generation(other).index.content.descriptors, generation.index.content.descriptors
    )
    assert list(entries(other, "note")) == [("absent.jpg", "Line 42 of other.csv matches no file.")]


def test_one_label_does_not_push_out_the_everyday_concepts(add, scenes, ask):
    (scenes / "m.csv").write_text("path,label\nscene-001.jpg,Dog\n")
    concepts = live_generation(add(scenes, metadata=scenes / "m.csv")).concepts
    assert concepts == ["Dog", *(name for name in everyday_concepts() if name != "dog")]
    image = base64.b64encode((scenes / "scene-017.jpg").read_bytes()).decode()
    assert ask({"image": image, "method": "classic"}).json()["results"][0]["path"] == "scene-017.jpg"


def test_labels_from_folders_ignore_letter_case(add, scenes):
    for number, folder in enumerate(["a/Boat", "b/boat", "c/boat", "Tree"], 1):
        os.renames(scenes / f"scene-00{number}.jpg", scenes / folder / "x.jpg")
    assert live_generation(add(scenes, labels_from_folders=True)).concepts == ["boat", "Tree"]


def test_beyond_the_budget_there_are_neighbours_but_no_tables_and_the_same_ranking(
    add, scenes, settings, ask
):
    def ranking(collection):
        body = {"text": "a boat", "rounds": [{"marks": {ids_by_path(collection)["scene-007.jpg"]: "like"}}]}
        return [(each["path"], each["score"]) for each in ask(body, collection.name).json()["results"]]

    tabled = add(scenes, name="tabled")
    settings.TABLE_BUDGET = 0
    scanned = add(scenes, name="scanned")
    assert live_generation(tabled).index.content.table.stored.shape == (40, 40)
    assert live_generation(scanned).index.content.table is None
    assert live_generation(scanned).snapshot.links["content-neighbours"].shape == (40, 24)
    assert ranking(scanned) == ranking(tabled)


def test_a_collection_is_searchable_while_it_fills(tmp_path, ask, admin):
    write_sample(tmp_path / "scenes", per_label=9)
    collection = collection_for_folder(tmp_path / "scenes")
    collection.public = True
    collection.save()
    start_import(collection)
    assert ask({}).status_code == 409
    run_job(run_until(Stage.DESCRIBE))
    assert ask({"text": "a boat"}).json()["total"] == 64
    assert "64 of 72 pictures" in admin.get("/c/scenes/").text
    assert "Nearest by content" in admin.get(collection.images.earliest("pk").get_absolute_url()).text
    work(until_idle=True)
    assert ask({"text": "a boat"}).json()["total"] == 72


def test_a_file_that_keeps_killing_workers_is_singled_out(scenes, sync):
    collection = collection_for_folder(scenes)
    start_import(collection)
    job = run_until(Stage.DESCRIBE)
    culprit = ids_by_path(collection)["scene-005.jpg"]
    while job:
        if culprit in job.arguments.get("ids", []) and job.attempts <= 2:
            queue.release(job, crashed=True)
        else:
            run_job(job)
        job = queue.claim("test")
    assert list(entries(collection, "failed")) == [("scene-005.jpg", describing.CRASHED)]
    assert len(live_generation(collection)) == 39
    assert not Job.objects.exists()


def test_a_missing_model_names_the_cause_and_can_be_retried(scenes, settings, admin, tiny_model, tmp_path):
    settings.MODEL = str(tmp_path)
    start_import(collection := collection_for_folder(scenes))
    work(until_idle=True)
    page = admin.get("/c/scenes/").text
    assert "config.json" in page
    assert "Try again" in page
    settings.MODEL = str(tiny_model)
    admin.post("/c/scenes/rescan")
    work(until_idle=True)
    assert len(live_generation(collection)) == 40
    assert "Try again" not in admin.get("/c/scenes/").text


def test_everything_derived_comes_back(unlabelled, sync, settings, client, ask):
    before = ask({"text": "a boat"}).json()
    shutil.rmtree(settings.DATA_FOLDER / "derived")
    sync(unlabelled)
    assert index_folder(unlabelled.pk).exists()
    assert ask({"text": "a boat"}).json() == before
    assert client.get(unlabelled.images.first().thumbnail_url).status_code == 200


def test_deleting_a_collection_spares_its_folder_and_shared_content(unlabelled, add, scenes):
    twin = add(scenes, name="twin")
    delete_collection(unlabelled)
    assert Descriptor.objects.count() == 3 * 40
    delete_collection(twin)
    assert not Descriptor.objects.exists()
    assert len(list(scenes.glob("*.jpg"))) == 40
