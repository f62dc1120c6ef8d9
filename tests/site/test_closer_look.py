"""The closer look: what it reads and when, what it leaves alone, and who hears of it."""

import json
import os
import shutil
from datetime import timedelta

import numpy as np
import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from apps.indexing import closer_look, pipeline
from apps.indexing.deleting import delete_collection
from apps.indexing.derive.checkpoints import checkpoint_folder
from apps.indexing.extract import backlog, closer_looks, writing
from apps.indexing.models import Descriptor, LiveIndex
from apps.indexing.store.reader import live_snapshot
from apps.jobs import queue
from apps.jobs.models import Job, Run, State
from apps.jobs.progress import progress_of
from apps.jobs.runner import run_job, work, work_once
from apps.library.models import Change, Collection, Looked
from apps.upkeep.backups import back_up
from apps.upkeep.embeddings import forget_false
from apps.upkeep.restoring import restore
from lookalike.encoder import EncoderError, cache, prepare
from lookalike.encoder.layout import REGION_FILES
from lookalike.ranking.ann import screen
from lookalike.rows import EVERY
from tests.drawings import jpeg, photo
from tests.resetting import start_afresh
from tests.site.test_verifying import verify  # noqa: F401
from tests.text_readers import CRASHES, FAILS, blind, troubled

API = "/api/v1/collections/scenes"
FILES = {f"{number}.jpg": jpeg(photo(number, (96, 64))) for number in range(6)}


@pytest.fixture(autouse=True)
def _on(settings, monkeypatch):
    """The real text reader takes seconds to load, so only tests/programs/test_two_looks.py has it."""
    settings.CLOSER_LOOK, settings.THREADS = True, 1
    monkeypatch.setattr(writing, "read_lines", troubled)


@pytest.fixture
def decoded(monkeypatch):
    """The name of each file that the closer look decodes. What the test appends to `.then` follows each."""

    class Names(list):
        then = []

    def read(decode, image, stamp):
        names.append(image.path)
        for action in names.then:
            action(image)
        return real(decode, image, stamp)

    names, real = Names(), closer_looks.read_unchanged
    monkeypatch.setattr(closer_looks, "read_unchanged", read)
    return names


@pytest.fixture
def quick(folder):
    """Imports as `add --quick` does."""

    def add(files=FILES, name="scenes", **fields):
        collection = Collection.objects.create(name=name, folder=str(folder(files)), public=True, **fields)
        pipeline.start_import(collection)
        work(until_idle=True, spare=False)
        return collection

    return add


def states(collection):
    return [Looked(each).name for each in collection.images.order_by("path").values_list("looked", flat=True)]


def rows(kind):
    return Descriptor.objects.filter(kind__startswith=kind)


def falsify_embeddings(collection):
    """So that it shows whether they are replaced, in the database and in the index."""
    for row in rows("embedding"):
        rows("embedding").filter(pk=row.pk).update(values=(-np.frombuffer(row.values, "<f2")).tobytes())
    Change.objects.bulk_create(
        Change(collection=collection, image=each.pk) for each in collection.images.all()
    )
    pipeline.apply_edits(collection)
    work(until_idle=True, spare=False)
    return indexed(collection)


def indexed(collection):
    return np.array(live_snapshot(collection).column("embeddings")[EVERY])


def turns(count):
    for _ in range(count):
        work_once()


def test_it_reads_each_content_once_and_every_collection_gains(quick, settle, decoded, api, client, admin):
    scenes = quick(FILES | {"copy.jpg": FILES["0.jpg"]})
    other = quick({}, "other", closer_look=False)
    before = falsify_embeddings(scenes)
    turns(1)
    job = api.get(f"{API}/job").json()
    assert (job["state"], job["closer_look"]["state"], job["closer_look"]["total"]) == ("done", "running", 7)
    for page in (
        client.get("/c/scenes/"),
        admin.get("/c/scenes/manage/"),
        client.get("/"),
        client.get("/search/"),
    ):
        assert "Looking closer: 0 of 7 pictures" in page.text
        assert "data-busy" not in page.text

    settle()
    assert sorted(decoded) == list(FILES)
    assert ((indexed(scenes) * before).sum(axis=1) < -0.9).all()
    assert np.array_equal(indexed(other), indexed(scenes))
    assert (states(scenes), scenes.changes.count() + other.changes.count()) == (["CLOSER"] * 7, 0)
    assert api.get(f"{API}/job").json()["closer_look"]["state"] == "done"
    assert "closer-look" not in client.get("/c/scenes/").text
    assert "The closer look has ended" in client.get("/c/scenes/status?followed").text

    api.patch("/api/v1/collections/other", {"closer_look": True}, "application/json")
    settle()
    assert (states(other), len(decoded)) == (["CLOSER"] * 7, 6)


def test_models_and_tables_follow_it_but_portmanteau_is_not_trained_again(imported, settle, settings):
    settings.CLOSER_LOOK = False  # as for every other test that shares this import
    labelled = imported(labels=True)
    settings.CLOSER_LOOK = True

    def parts():
        manifest = live_snapshot(labelled).manifest
        return {name: part.file for name, part in (manifest.models | manifest.links).items()}

    checkpoint = checkpoint_folder(labelled) / "portmanteau.npz"
    falsify_embeddings(labelled)
    trained, false = checkpoint.stat().st_mtime_ns, parts()
    settle()
    renewed = {name for name, file in parts().items() if file != false.get(name)}
    assert renewed >= {"linear", "geometry", "semantics", "content-table"}
    assert checkpoint.stat().st_mtime_ns == trained


def test_it_gives_way_to_any_import_and_repeats_nothing(quick, settle, decoded):
    scenes, other = quick(), Collection.objects.create(name="other")
    turns(1)
    job = queue.claim("w")
    importing = pipeline.start_import(other)
    run_job(job)
    assert len(decoded) == states(scenes).count("CLOSER") == 1
    progress = progress_of(job.run)
    assert (progress.done, progress.total) == (len(decoded), 6)
    assert [each.run for each in queue.next_jobs()] == [importing]
    # An import that no worker serves must not stop a command that waits for this collection.
    Run.objects.update(served=F("served") - queue.TAKEN_WITHIN)
    work(scenes.subject, until_idle=True)
    assert sorted(decoded) == list(FILES)


def test_learning_goes_first_until_the_closer_look_is_overdue(quick):
    scenes = quick()
    pipeline.start_learning(scenes, at_once=True)
    assert [job.handler for job in queue.next_jobs()] == ["refit", "list_due"]
    Run.objects.filter(spare=True).update(served=F("served") - queue.OVERDUE)
    turns(1)
    assert [job.handler for job in queue.next_jobs()] == ["refit", "look_closer"]


def test_old_turns_are_folded_and_still_counted(quick, monkeypatch):
    quick()
    monkeypatch.setattr(closer_look, "TURN_SECONDS", 0)
    monkeypatch.setattr(closer_look, "RATE_WINDOW", timedelta(0))
    turns(4)
    progress = progress_of(Run.objects.get(spare=True))
    assert (progress.done, progress.total) == (3, 6)
    assert Job.objects.filter(handler="look_closer", state=State.DONE).count() == 2


def test_an_unplugged_folder_waits_without_spinning(quick, settle, tmp_path, admin):
    scenes = quick()
    scenes.root.rename(tmp_path / "away")
    settle()
    assert states(scenes) == ["POSTPONED"] * 6
    assert "6 files that are out of reach" in admin.get("/c/scenes/files/").text
    pipeline.catch_up()
    pipeline.apply_edits(scenes)
    settle()
    assert Run.objects.filter(spare=True).count() == 1
    (tmp_path / "away").rename(scenes.root)
    pipeline.catch_up()
    settle()
    assert states(scenes) == ["CLOSER"] * 6


def test_a_changed_file_is_never_filed_under_its_old_digest(quick, settle, sync, decoded):
    scenes = quick()
    old = [scenes.images.get(path=path).digest for path in ("0.jpg", "1.jpg", "2.jpg")]
    (scenes.root / "0.jpg").write_bytes(jpeg(photo(10, (96, 64))))
    under_the_decoder = {"1.jpg": jpeg(photo(11, (96, 64))), "2.jpg": b"half written"}
    decoded.then.append(
        lambda image: (
            image.path in under_the_decoder and image.file.write_bytes(under_the_decoder[image.path])
        )
    )
    settle()
    assert states(scenes) == ["POSTPONED"] * 3 + ["CLOSER"] * 3
    assert not Descriptor.objects.filter(digest__in=old, kind__regex="^(writing|closer)").exists()
    decoded.then.clear()
    sync(scenes)
    assert states(scenes)[:2] == ["CLOSER"] * 2


def test_a_picture_that_breaks_the_reader_is_blamed_once(quick, settle, sync, decoded, monkeypatch, admin):
    scenes = quick({f"{width}.jpg": jpeg(photo(width, (width, 64))) for width in (CRASHES, FAILS, 42)})
    settle()
    assert (states(scenes), rows("closer-look-1").count()) == (["FAILED", "FAILED", "CLOSER"], 3)
    page = admin.get("/c/scenes/files/").text
    assert "crashes the decoder" in page
    assert "failed unexpectedly" in page
    sync(scenes)
    pipeline.catch_up()
    settle()
    assert len(decoded) == 3
    monkeypatch.setattr(writing, "read_lines", blind)
    admin.post("/c/scenes/rescan", {"reread": ""})
    settle()
    assert states(scenes) == ["CLOSER"] * 3


def test_a_picture_that_keeps_killing_the_worker_is_singled_out(quick, settle):
    scenes = quick()
    turns(1)
    for _ in range(2):
        Job.objects.filter(pk=queue.next_jobs()[0].pk).update(attempts=2)
        turns(1)
    settle()
    assert states(scenes) == ["FAILED"] + ["CLOSER"] * 5


def test_deleting_meanwhile_leaves_nothing(quick, settle, decoded, settings):
    scenes = quick()

    def delete(_):
        if len(decoded) == 2:
            delete_collection(Collection.objects.get(pk=scenes.pk))
            connection.close()

    decoded.then.append(delete)
    settle()
    assert (Descriptor.objects.count(), scenes.changes.count(), Collection.with_trashed.count()) == (0, 0, 0)
    assert not [file for file in settings.DATA_FOLDER.glob("derived/**/*") if file.is_file()]
    closer_looks.save(scenes, "0" * 64, [closer_looks.failure("0" * 64, "Late.")], None, replaces=True)
    assert not Descriptor.objects.exists()


def test_turning_it_off_stops_it_and_turning_it_on_resumes(quick, settle, decoded, admin, api, settings):
    scenes, form = quick(), {"name": "scenes", "public": "on", "features": "auto"}
    admin.post("/c/scenes/manage/", form)
    settle()
    assert (decoded, api.get(API).json()["closer_look"]) == ([], False)
    assert api.get(f"{API}/job").json()["closer_look"]["state"] == "off"
    admin.post("/c/scenes/manage/", form | {"closer_look": "on"})
    work(until_idle=True, spare=False)
    turns(1)
    settings.CLOSER_LOOK = False
    settle()
    assert (decoded, Run.objects.under_way().count()) == ([], 0)
    settings.CLOSER_LOOK = True
    pipeline.catch_up()
    settle()
    assert api.patch(API, json.dumps({"closer_look": False}), "application/json").status_code == 200
    settle()
    assert (states(scenes), rows("writing").count()) == (["CLOSER"] * 6, 6)


def test_without_it_an_earlier_collection_gains_regions_and_keeps_its_embeddings(quick, settle):
    scenes = quick(closer_look=False)
    assert not Run.objects.filter(spare=True).exists()
    rows("regions").delete()
    before = falsify_embeddings(scenes)
    scenes.images.update(looked=Looked.UNKNOWN)
    pipeline.catch_up()
    settle()
    assert (states(scenes), rows("regions").count(), rows("writing").count()) == (["FIRST"] * 6, 6, 0)
    assert np.array_equal(indexed(scenes), before)


def test_an_earlier_build_indexes_without_its_weights_and_regions_follow(
    quick, settle, settings, monkeypatch, tmp_path
):
    def offline(*_):
        raise EncoderError("There is no network.")

    settings.MODEL_CACHE = shutil.copytree(settings.MODEL_CACHE, tmp_path / "cache", copy_function=os.link)
    build = prepare(settings.MODEL, settings.MODEL_CACHE)
    for name in REGION_FILES:
        (build / name).unlink()
    monkeypatch.setattr(screen, "SCREENED_FROM", 0)
    with monkeypatch.context() as cut_off:
        cut_off.setattr(cache, "published", offline)
        collection = quick()
        settle()
    live = live_snapshot(collection)
    assert (len(live), len(live.ragged("regions", np.arange(6)).values)) == (6, 0)
    assert closer_look.stopped_run(collection).error == "There is no network."
    closer_look.start(collection)
    settle()
    live = live_snapshot(collection)
    assert (live.ragged("regions", np.arange(6)).lengths.tolist(), "cells" in live) == ([16] * 6, True)


def test_without_an_encoder_it_reads_text_alone_until_there_is_one(quick, settle, sync):
    scenes = quick(features="portmanteau")
    settle()
    assert set(Descriptor.objects.values_list("kind", flat=True)) == {"colours-1", writing.WRITING.name}
    read = set(rows("writing"))
    Collection.objects.update(features="auto")
    sync(Collection.objects.get())
    assert (states(scenes), rows("closer-look-1").count(), set(rows("writing"))) == (["CLOSER"] * 6, 6, read)


def test_finding_what_is_left_reads_only_its_own_index(quick):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite's plans are fixed")
    scenes = quick()
    with CaptureQueriesContext(connection) as queries:
        closer_look.start(scenes)
        backlog.take_up_postponed(scenes)
        list(backlog.due(scenes).filter(pk__range=(1, 10**6)).order_by("pk"))
    selects = [each["sql"] for each in queries if "library_image" in each["sql"]]
    plans = [str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()) for sql in selects]
    assert [plan for plan in plans if "unlooked (collection_id=? AND looked=?" in plan] == plans != []


def test_verify_and_restore_leave_no_mark_without_what_it_stands_for(quick, settle, verify, tmp_path):  # noqa: F811
    scenes = quick()
    settle()
    assert "in order" in verify()
    rows("regions").first().delete()
    rows("writing").last().delete()
    assert "2 pictures have lost" in verify()
    assert "in order" in verify("--repair")
    assert rows("regions").count() == rows("writing").count() == 6

    rows("embedding").first().delete()
    closer_look.turn(scenes, on=False)
    back_up(tmp_path / "backup.tar")
    start_afresh()
    restore(tmp_path / "backup.tar")
    settle()
    scenes = Collection.objects.get()
    assert (scenes.closer_look, LiveIndex.objects.count(), rows("closer-look-1").count()) == (False, 1, 5)
    assert sorted(states(scenes)) == ["CLOSER"] * 5 + ["FIRST"]


def test_mending_a_model_spares_true_close_looks_and_repeats_a_false_one(quick, settle, decoded):
    scenes = quick()
    settle()
    last = rows("embedding").order_by("pk").last()
    rows("embedding").filter(pk=last.pk).update(values=(-np.frombuffer(last.values, "<f2")).tobytes())
    forget_false(scenes)
    assert [rows(kind).count() for kind in ("embedding", "regions", "closer-look-1")] == [5, 5, 5]
    pipeline.start_reindex(scenes)
    settle()
    assert (states(scenes), decoded[6:]) == (["CLOSER"] * 6, [scenes.images.get(digest=last.digest).path])
    assert bytes(rows("embedding").get(digest=last.digest).values) == bytes(last.values)
