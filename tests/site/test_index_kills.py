"""A death, a full disk or damage at any step of changing the index loses nothing."""

import errno
import gc
import os
import shutil
import sys
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from django.db import connection

from apps.indexing import generations, pipeline, publishing
from apps.indexing.deleting import delete_collection
from apps.indexing.generations import live_generation
from apps.indexing.models import LiveIndex, index_folder
from apps.indexing.store import reader, writer
from apps.indexing.store.files import damaged_files
from apps.indexing.store.reader import live_snapshot
from apps.library.models import Change
from apps.library.removal import remove_images
from apps.search.query.finding import Search
from lookalike.ranking.query import Mark, Round
from tests.site.histories import History, orphans, shrink
from tests.tiny_model import zero_half

WORK = ["publish", "refit", "tidy", "rebuild", "compare"]
# The longer pieces of work die at every fifth step, or at every step when LOOKALIKE_SEEDS is set.
STRIDE = 1 if os.environ.get("LOOKALIKE_SEEDS") else 5

_listeners = []


def _tell(event, arguments):
    if _listeners and (
        event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & os.O_CREAT)
    ):
        _listeners[0](event, str(arguments[0]))


sys.addaudithook(_tell)


class Death(BaseException):
    pass


@contextmanager
def listening(listener):
    """It hears of each change to the index's files, pointer or log, before that is made."""

    def execute(run, sql, *rest):
        if sql.startswith(
            ('UPDATE "indexing_liveindex', 'INSERT INTO "indexing_live', 'DELETE FROM "library_change')
        ):
            listener("sql")
        return run(sql, *rest)

    _listeners.append(lambda event, path: "/derived/indexes/" in path and listener(event))
    try:
        with connection.execute_wrapper(execute):
            yield
    finally:
        _listeners.clear()


def dies(work, step):
    """Whether `work` got as far as that step. From then on it can change nothing, not even to clean up."""
    steps = count()

    def listener(_):
        if next(steps) >= step:
            raise Death

    with suppress(Death), listening(listener):
        work()
        return False
    return True


@contextmanager
def undone(collection):
    """Afterwards, the index and the log are as they were."""
    pointers, log = list(LiveIndex.objects.all()), list(Change.objects.all())
    folder = index_folder(collection.pk)
    kept = shutil.copytree(folder, folder.parent.with_name("kept"), copy_function=os.link)
    yield
    for model, rows in ((LiveIndex, pointers), (Change, log)):
        model.objects.all().delete()
        model.objects.bulk_create(rows)
    shutil.rmtree(folder)
    kept.rename(folder)


def restart():
    reader._live.clear()
    generations._opened.clear()
    gc.collect()


@pytest.fixture
def history(tmp_path, monkeypatch):
    """Three segments, one with tombstones, models that are out of date, and changes that wait."""
    shrink(monkeypatch)
    history = History(tmp_path / "folder", 10, labels=False, captions=False)
    for _ in range(2):  # the two new segments are due to be merged
        history.add_file()
        history.scan()
    remove_images(history.collection, [history.images[0].pk])
    publishing.publish(history.collection)
    history.teach()
    history.has_captions = True
    history.describe()
    history.remove()
    return history


@pytest.mark.parametrize("name", WORK)
def test_a_death_at_any_step_loses_nothing(history, name):
    collection, work = history.collection, getattr(publishing, name)
    search = Search("river", rounds=[Round(marks={history.images[0].pk: Mark.LIKE})])

    def ranking():
        return pytest.approx(history.scores(live_generation(collection), search), abs=1e-4)

    def recover():
        work(collection)
        publishing.publish(collection)
        with writer.drafting(collection):  # as the learning that follows every run does
            pass

    before = ranking()
    with undone(collection):
        work(collection)
        committed = ranking()
        recover()
        history.assert_as_fresh()
        after = ranking()
    assert before != after.expected
    for step in count(0, 1 if name == "publish" else STRIDE):
        with undone(collection):
            if not dies(lambda: work(collection), step):
                break
            assert not damaged_files(index_folder(collection.pk), live_snapshot(collection).manifest.files)
            assert ranking().expected in (before, committed)
            recover()
            assert ranking().expected == after
            assert not orphans(collection)
            assert not collection.changes.exists()
    assert step > 4


def test_what_fills_the_disk_gives_its_room_back(history):
    def listener(event):
        if event == "open" and next(files):
            raise OSError(errno.ENOSPC, "No space left on device")

    for name in WORK:
        files = count()
        with pytest.raises(OSError, match="No space"), listening(listener):
            getattr(publishing, name)(history.collection)
        assert not orphans(history.collection), name
    publishing.publish(history.collection)
    history.assert_as_fresh()


def test_a_lost_or_damaged_file_is_made_again(history, settle):
    collection, folder = history.collection, index_folder(history.collection.pk)
    publishing.publish(collection)

    (folder / live_snapshot(collection).manifest.segments[0].layers["geometry"]).unlink()
    pipeline.catch_up()
    settle()
    assert not damaged_files(folder, live_snapshot(collection).manifest.files)

    zero_half(folder / live_snapshot(collection).manifest.models["concepts"].file)
    restart()
    assert live_generation(collection) is None
    history.scan()

    history.add_file()
    history.scan()
    largest = max(live_snapshot(collection).manifest.segments, key=lambda each: each.rows)
    zero_half(folder / largest.layers["concepts"])
    remove_images(collection, [image.pk for image in history.images[:3]])
    publishing.publish(collection)
    publishing.tidy(collection)
    history.assert_as_fresh()
    assert not orphans(collection)


@pytest.mark.parametrize("end", ["emptied", "deleted"])
def test_a_collection_that_ends_during_a_refit_leaves_no_files(history, end):
    collection = history.collection

    def end_it(*_):
        if end == "emptied":
            remove_images(collection, [image.pk for image in history.images])
            publishing.publish_edits(collection)
        elif live_snapshot(collection):
            delete_collection(collection)

    publishing.refit(collection, end_it)
    assert not LiveIndex.objects.exists()
    assert not orphans(collection)
