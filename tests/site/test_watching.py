"""When a folder's changes start a run. Runs are only scanned here: test_live_folder.py goes on to search."""

import shutil
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.indexing import watching
from apps.indexing.pipeline import start_import
from apps.indexing.watching import Backlog
from apps.jobs import queue
from apps.jobs.models import Job, Run, State
from apps.library.ingest.sources import point_at
from apps.library.models import Collection
from lookalike.errors import UserError
from tests.servers import wait_until
from tests.site.test_partial_scans import imported, watched


@pytest.fixture
def collection(folder, monkeypatch):
    monkeypatch.setattr(watching, "COPIES_AT_ONCE", 0)  # these files are no real pictures
    collection = watched(folder({"a.jpg": "a", "disk/b.jpg": "b", "film.mov": "1"}))
    queue.start(collection.subject, [])
    return collection


def taken(collection):
    """The paths of the run under way, which this scans and ends."""
    if not (run := Run.objects.under_way().filter(subject=collection.subject).first()):
        return None
    (paths,) = (job["arguments"]["paths"] for job in run.first_jobs if "paths" in job["arguments"])
    imported(collection, paths)
    Run.objects.filter(pk=run.pk).update(state=State.DONE, ended=timezone.now())
    return paths


def after(backlog, now, *hints):
    backlog.hints.update(hints)
    backlog.advance(now)
    return taken(backlog.collection)


def test_a_file_waits_while_it_grows_and_holds_up_no_other(collection, folder):
    backlog = Backlog(collection)
    folder({"new/slow.jpg": "s", "new/quick.jpg": "q"})
    assert after(backlog, 0, "new") is None
    folder({"new/slow.jpg": "sl"})
    assert [after(backlog, now) for now in (3, 4, 6)] == [["new/quick.jpg"], None, ["new/slow.jpg"]]

    collection.images.filter(path="new/slow.jpg").update(digest="", error="It is cut short.")  # it stalled
    folder({"new/slow.jpg": "slow"})
    assert (after(backlog, 7, "new/slow.jpg"), after(backlog, 10)) == (None, ["new/slow.jpg"])
    assert not collection.images.unreadable().exists()


def test_what_changes_no_picture_starts_no_run(collection, folder):
    backlog, root = Backlog(collection), folder({"film.mov": "12", ".hidden/c.jpg": "c"})
    (root / "disk").rename(root.parent / "unmounted")
    (root / "disk").mkdir()
    assert (after(backlog, 0, "a.jpg", "film.mov", ".hidden", "disk"), after(backlog, 9)) == (None, None)
    (root / "a.jpg").unlink()  # and now it is empty
    assert (after(backlog, 10, "a.jpg"), after(backlog, 19)) == (None, None)


def test_a_long_copy_makes_ever_fewer_runs(collection, folder, monkeypatch):
    monkeypatch.setattr(watching, "FILES_A_SECOND", 1)
    backlog, runs = Backlog(collection), []
    for now in range(40):
        folder({(path := f"{now}.jpg"): path})
        runs.append(after(backlog, now, path))
    runs.append(after(backlog, 42))
    assert [len(paths) for paths in runs if paths] == [1, 1, 2, 4, 8, 16, 8]


def test_a_cancelled_import_rests(collection, folder):
    backlog = Backlog(collection)
    folder({"c.jpg": "c"})
    queue.cancel(start_import(collection))
    queue.start(collection.subject, [], "Update scenes")
    assert (after(backlog, 0, "c.jpg"), after(backlog, 9)) == (None, None)
    Run.objects.update(ended=timezone.now() - timedelta(hours=1))
    assert (after(backlog, 10), after(backlog, 19)) == (None, ["c.jpg"])


@pytest.mark.parametrize("has_events", [True, False])
def test_a_folder_is_followed_through_an_outage_and_a_move(
    collection, folder, monkeypatch, caplog, has_events
):
    def exhausted(*_, **__):
        raise OSError("OS file watch limit reached.")

    def watch():
        watching.watch_collections(stopping)
        connection.close()

    def next_run():
        return wait_until(lambda: taken(collection))

    monkeypatch.setattr(watching, "TICK_SECONDS", 0.02)
    monkeypatch.setattr(watching, "STEADY_SECONDS", 0.05)
    monkeypatch.setattr(watching, "SWEEP_SHARE", 1)
    monkeypatch.setattr(watching, "LEAST_SWEEP_SECONDS", 3600 if has_events else 0.05)
    if not has_events:
        monkeypatch.setattr(watching.watchfiles, "watch", exhausted)
    root, stopping, others = folder({"before.jpg": "0"}), threading.Event(), set(threading.enumerate())
    threading.Thread(target=watch).start()
    try:
        assert next_run() == ["before.jpg"]
        folder({"a.txt": "Rex"})
        assert next_run() == ["a.txt"]

        (away := root.rename(root.parent / "away")).joinpath("meanwhile.jpg").write_text("1")
        root.mkdir()
        away.rename(root)
        assert next_run() == ["meanwhile.jpg"]

        point_at(collection, moved := root.rename(root.parent / "moved"))
        (moved / "a.jpg").unlink()
        assert "a.jpg" in next_run()
    finally:
        stopping.set()
        for thread in set(threading.enumerate()) - others:
            thread.join()
    assert sorted(collection.images.missing().values_list("path", "caption")) == [("a.jpg", "Rex")]
    assert len(caplog.records) == len({record.message for record in caplog.records}) == 2 * (not has_events)


def test_a_folder_that_leaves_an_empty_mount_point_can_be_pointed_to(collection, admin, settings):
    old, new = collection.root, shutil.copytree(collection.root, collection.root.with_name("new"))
    settings.ROOTS = [old.parent]

    def post(place):
        return admin.post("/c/scenes/manage/", {"name": "scenes", "features": "auto", "moved_to": place})

    assert f"It was at {old}." in admin.get("/c/scenes/manage/").text
    assert "are still in" in post(new).text
    with pytest.raises(UserError, match="already holds"):
        point_at(collection, new)
    shutil.rmtree(old)
    old.mkdir()
    assert "must be inside" in post(old.parent.parent).text
    assert post(new).status_code == 302
    collection.refresh_from_db()
    assert (collection.root, Run.objects.under_way().count()) == (new, 1)

    new.rename(old)
    new.mkdir()
    point_at(collection, old)  # as `add` does
    assert imported(collection).images.present().count() == collection.images.count() == 2


def test_a_dropped_file_goes_ahead_of_another_collection_s_import(
    add, folder, photos, scenes, settle, monkeypatch
):
    small, report = add(folder({"a.jpg": photos[0]}), "small"), Job.report
    point_at(large := Collection(name="large"), scenes)

    def drop_a_file(job, done, total):
        if (done, total, job.unit) == (5, 40, "pictures"):
            folder({"b.jpg": photos[1]})
            start_import(small, ["b.jpg"])
        report(job, done, total)

    def note_progress(subject, **_):
        indexed.setdefault(subject, large.images.readable().count())

    indexed = {}
    monkeypatch.setattr(Job, "report", drop_a_file)
    queue.closed.connect(note_progress)
    start_import(large)
    settle()
    queue.closed.disconnect(note_progress)
    assert indexed == {small.subject: 5, large.subject: 40}
    assert small.images.readable().count() == 2
