"""Changes to a watched folder that take their time: copies, moves between disks, and unplugged disks."""

import os
import shutil
import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import User

from apps.indexing import pipeline
from apps.indexing.trash import restore, trash_collection
from apps.indexing.watching import STALLED_SECONDS, Backlog
from apps.jobs import queue, terminal
from apps.jobs.models import Run, State
from apps.library.files.decoding import HUNG
from apps.library.ingest.stale_paths import differing_paths
from apps.library.metadata.precedence import edit
from apps.library.models import Collection
from apps.search.models import Entry, Shortlist
from tests.site.test_partial_scans import imported, watched
from tests.site.test_watching import after


def test_a_stalled_copy_waits_and_a_damaged_picture_does_not_wait_for_ever(folder, photos):
    collection = watched(folder({"a.jpg": photos[0]}))
    queue.start(collection.subject, [])
    backlog, half = Backlog(collection), photos[1][: len(photos[1]) // 2]
    folder({"slow.jpg": half, "damaged.jpg": half, "whole.jpg": photos[2]})
    assert after(backlog, 0, "slow.jpg", "damaged.jpg", "whole.jpg") is None
    assert (after(backlog, 3), after(backlog, 60, "slow.jpg")) == (["whole.jpg"], None)
    folder({"slow.jpg": photos[1]})
    assert (after(backlog, 61, "slow.jpg"), after(backlog, 64)) == (None, ["slow.jpg"])
    assert (after(backlog, STALLED_SECONDS + 9), len(backlog)) == (["damaged.jpg"], 0)


@pytest.mark.parametrize("is_whole", [True, False])
def test_people_s_work_follows_a_copy_whose_original_is_deleted_later(folder, is_whole):
    root = folder({f"cats/{name}.jpg": name for name in "abc"})
    collection = watched(root)
    collection.created -= timedelta(seconds=0.02)  # a disk's clock is coarse
    typed, starred, both = collection.images.order_by("path")
    shortlist = Shortlist.objects.create(collection=collection, owner=User.objects.create(username="ann"))
    Entry.objects.create(shortlist=shortlist, image=starred)
    for image in (typed, both):
        edit(image, caption="Typed")
    shutil.copytree(root / "cats", root / "dogs", copy_function=shutil.copy)
    folder({"dogs/b.txt": "Rex"})
    edit(copy := imported(collection, ["dogs"]).images.get(path="dogs/c.jpg"), caption="Its own")

    shutil.rmtree(root / "cats")
    imported(collection, None if is_whole else ["cats"])
    assert list(
        collection.images.present().order_by("pk").values_list("pk", "path", "caption", "labels")
    ) == [
        (typed.pk, "dogs/a.jpg", "Typed", ["dogs"]),
        (starred.pk, "dogs/b.jpg", "Rex", ["dogs"]),
        (copy.pk, "dogs/c.jpg", "Its own", ["dogs"]),
    ]
    assert (list(collection.images.missing()), list(shortlist.images)) == ([both], [starred])
    assert list(differing_paths(collection, None)) == []


def test_a_picture_that_moves_to_another_row_s_path_has_both_rows(folder):
    root = folder({"a.jpg": "a", "c.jpg": "c", "m.csv": "path,label\na.jpg,cat\nb.jpg,dog\nc.jpg,cow\n"})
    collection = watched(root, table="m.csv")
    (root / "a.jpg").rename(root / "b.jpg")
    assert imported(collection, ["a.jpg", "b.jpg"]).images.get(path="b.jpg").labels == ["cat", "dog"]


def test_a_disk_that_takes_its_mount_point_away_loses_nothing_until_a_rescan(folder, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda place: place.name in ("first", "later"))
    collection = watched(root := folder({"a.jpg": "a", "first/b.jpg": "b", "plain/c.jpg": "c"}))
    folder({"later/old/d.jpg": "d"})
    imported(collection, ["later/old/d.jpg"])
    for name in ("first", "later", "plain"):
        shutil.rmtree(root / name)
    assert list(differing_paths(collection, None)) == ["plain/c.jpg"]
    collection.ask_for_full_scan()
    assert imported(collection, ["a.jpg"]).images.missing().get().path == "plain/c.jpg"
    assert list(differing_paths(collection, ["first", "later"])) == []
    assert (imported(collection).images.missing().count(), collection.notices.count()) == (3, 0)


def test_a_collection_back_from_the_trash_is_watched_at_once(folder):
    collection = watched(folder({"a.jpg": "a"}))
    pipeline.start_import(collection)
    pipeline.apply_edits(collection)
    trash_collection(collection)
    Collection.objects.create(name="scenes")  # so it comes back under another name
    restore([collection])
    Run.objects.under_way().update(state=State.DONE)
    assert not Backlog(collection).is_on_hold()


def test_only_a_rescan_tries_again_a_file_that_hangs_the_decoder(folder):
    collection = watched(folder({"a.jpg": "a"}))
    collection.images.update(digest="", error=HUNG)
    for paths in (["b.jpg"], None):
        pipeline.scan(None, collection.pk, paths)
        assert collection.images.get().changed == (paths is None)


def test_a_command_ends_though_runs_keep_coming(monkeypatch):
    def end_one_and_start_another(_):
        Run.objects.filter(pk=Run.objects.under_way().first().pk).update(state=State.DONE)
        assert Run.objects.create(subject="a").pk < ours.pk + 9

    ours = Run.objects.create(subject="a")
    monkeypatch.setattr(time, "sleep", end_one_and_start_another)
    assert terminal.follow(ours) == ours
