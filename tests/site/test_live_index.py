"""What follows a change, at once and in the background, and what is left alone."""

import gc
import os
import shutil
import weakref

import numpy as np
import pytest

from apps.indexing import pipeline, publishing
from apps.indexing.derive.labellers import LinearLayer
from apps.indexing.derive.portmanteau.training import trained_portmanteau
from apps.indexing.extract import describing
from apps.indexing.extract.descriptors import Kind, kinds_for, regions_by
from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor, index_folder
from apps.indexing.stages import Stage
from apps.indexing.store import writer
from apps.indexing.store.format import FACETS, REGIONS
from apps.indexing.store.reader import live_snapshot
from apps.jobs import queue
from apps.jobs.models import Job, Run
from apps.jobs.runner import work_once
from apps.library.removal import remove_images
from apps.search.query.finding import Search
from lookalike.encoder import Encoder, cache, layout, prepared
from lookalike.ranking.distances import shortfall
from lookalike.rows import EVERY
from tests.site.histories import History, shrink, small_vocabularies, work_in_foreground

URL = "/api/v1/collections/scenes"


@pytest.fixture
def patch(api):
    def send(image, **edit):
        assert api.patch(f"{URL}/images/{image.pk}", edit, "application/json").status_code == 200

    return send


@pytest.fixture
def found(ask):
    def ids(**body):
        answer = ask({"limit": 100} | body)
        assert answer.status_code == 200, answer.json()
        return [result["id"] for result in answer.json()["results"]]

    return ids


def calls(monkeypatch, owner, name):
    made, function = [], getattr(owner, name)

    def counted(*arguments, **options):
        made.append(arguments)
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, counted)
    return made


def jobs_one_by_one():
    """Yields each job once it has run."""
    while jobs := queue.next_jobs() or (queue.hurry() and queue.next_jobs()):
        work_once(pk=jobs[0].pk)
        yield jobs[0]
    assert not Run.objects.exclude(error="").exists()


def test_edits_show_at_once_and_are_learned_once_while_all_else_stays_up(
    tmp_path, monkeypatch, settle, api, patch, found
):
    small_vocabularies(monkeypatch)
    history = History(tmp_path / "folder", 24)
    history.copy_file()
    history.scan()
    settle()
    collection, (first, second, *others) = history.collection, history.images
    links = live_snapshot(collection).manifest.links
    assert {"content-table", "colour-table", "content-neighbours"} <= set(links)

    def what_stays():
        generation = live_generation(collection)
        assert len(found(rounds=[{"marks": {first.pk: "like"}}], method="ris")) == 24
        neighbours = [generation.neighbours(cue, 0).tolist() for cue in ("content", "colour")]
        return api.get(f"{URL}/duplicates").json()["groups"], neighbours

    before = what_stays()
    assert len(before[0]) == 1
    fits, embedded = calls(monkeypatch, LinearLayer, "fitted"), calls(monkeypatch, Encoder, "embed_image")

    patch(first, labels=["Zeppelin"])
    assert found(text="zeppelin")[0] == first.pk
    assert found(filters={"label": "zeppelin"}) == [first.pk]
    patch(second, caption="A marmoset")
    assert found(text="marmoset")[0] == second.pk
    third = next(each for each in others if each.pk not in found(filters={"label": "kiln"}))
    patch(third, labels=["kiln"])
    assert third.pk in found(filters={"label": "kiln"})

    handlers = []
    for job in jobs_one_by_one():
        handlers.append(job.handler)
        assert what_stays() == before
    assert handlers == ["publish", "refit", "compare", "learn_vocabularies", *["try_alpha"] * 4, "train"]
    assert (len(fits), embedded) == (1, [])
    assert "Zeppelin" in api.get(URL).json()["concepts"]
    after = live_snapshot(collection).manifest.links
    assert {link for link in links if links[link] != after[link]} == {"content-table", "content-tabled"}


def test_portmanteau_gives_way_to_an_edit_and_is_taken_up_again(tmp_path, monkeypatch, patch):
    small_vocabularies(monkeypatch)
    history = History(tmp_path / "folder", 12, captions=False)
    pipeline.apply_edits(history.collection)
    jobs = jobs_one_by_one()
    while next(jobs).stage < Stage.TRIALS:
        pass
    patch(history.images[0], labels=["zeppelin"])
    work_in_foreground()
    queue.hurry()
    while next(jobs).stage != Stage.FIT:
        assert trained_portmanteau(history.collection) is None
    assert "zeppelin" in live_generation(history.collection).concepts
    assert [*jobs][-1].stage == Stage.TRAIN
    assert "zeppelin" in trained_portmanteau(history.collection).concepts


def test_a_small_change_writes_only_itself_and_the_tables_still_equal_the_kernel(tmp_path, settle, patch):
    history = History(tmp_path / "folder", 20, labels=False, captions=False)
    settle()
    collection, folder = history.collection, index_folder(history.collection.pk)
    before = live_snapshot(collection).manifest

    patch(history.images[3], labels=["sky"])
    after = live_snapshot(collection).manifest
    [old, new] = after.segments
    assert (old.layers, old.deleted, new.rows) == (before.segments[0].layers, 1, 1)
    assert {file.name for file in folder.iterdir()} == before.files | {old.tombstones, *new.layers.values()}

    for change in (history.remove, history.edit_file, history.add_file, history.scan):
        change()
    index = live_generation(collection).index
    for cue in (index.content, index.colour):
        assert 2 <= np.count_nonzero(cue.table.places < 0) <= 3
        for row in range(len(index.ids)):
            assert np.array_equal(cue.table[row], shortfall(cue.at(np.array([row])).T, cue.at(EVERY))[0])


def test_a_replaced_generation_is_freed_without_the_garbage_collector(tmp_path, patch, found, request):
    history = History(tmp_path / "folder", 3, labels=False, captions=False)
    found(text="a first search")  # whose compiling leaves cycles
    request.addfinalizer(gc.enable)
    gc.disable()
    patch(first := history.images[0], caption="Reeds")
    found(text="a quiet harbour", rounds=[{"marks": {first.pk: "like"}}], explain=True)
    older = weakref.ref(live_generation(history.collection).snapshot)
    patch(first, caption="Smoke")
    assert older() is None


def test_a_slow_first_import_is_searchable_as_it_goes(tmp_path, monkeypatch, api):
    monkeypatch.setattr(describing, "SAVED_EVERY", -1)
    counts, report = [], Job.report

    def look(job, *progress):
        if job.handler == "describe":
            counts.append(api.get(URL).json()["pictures"])
        report(job, *progress)

    monkeypatch.setattr(Job, "report", look)
    History(tmp_path / "folder", 6, labels=False, captions=False)
    assert counts == [0, 1, 2, 3, 4, 5]


def test_named_vectors_and_regions_survive_publishing_deleting_and_merging(tmp_path, monkeypatch):
    shrink(monkeypatch)
    history = History(tmp_path / "folder", 9, labels=False)
    collection, random, given = history.collection, np.random.default_rng(0), {}
    kinds = {
        "looks": Kind("looks-1", "<f4"),
        "things": regions_by(live_snapshot(collection).manifest.encoder),
    }
    Descriptor.objects.filter(kind=kinds["things"].name).delete()
    for number, image in enumerate(history.images):
        looks, things = given[image.pk] = random.random(5, "f4"), random.integers(256, size=(number % 4, 8))
        Descriptor.objects.bulk_create(
            [kinds["looks"].row(image.digest, looks), kinds["things"].row(image.digest, things)]
        )
    monkeypatch.setattr(
        publishing, "kinds_for", lambda encoder: kinds_for(encoder) | {"looks": kinds["looks"]}
    )

    def check():
        live = live_snapshot(collection)
        assert live.order.ids.tolist() == [image.pk for image in history.images]
        for row, pk in enumerate(live.order.ids):
            looks, things = given[pk]
            assert np.array_equal(live.column("looks")[row], looks)
            assert np.array_equal(live.ragged("regions", np.array([row, 0, row]))[2], things)
        return len(live.segments)

    publishing.publish(collection)
    publishing.rebuild(collection)
    assert check() == 1
    for row in (4, 3):  # one has no regions
        history.describe(history.images[row])
        publishing.publish(collection)
    remove_images(collection, [history.images[1].pk])
    publishing.publish(collection)
    assert check() == 3
    publishing.tidy(collection)
    assert check() == 1


def test_an_index_of_format_3_gains_its_layers_and_takes_changes(tmp_path, monkeypatch):
    shrink(monkeypatch)
    history = History(tmp_path / "folder", 6, labels=False)
    publishing.publish(history.collection)
    live = live_snapshot(collection := history.collection)
    widths = live.column("sides")[EVERY].tolist()
    for entry in live.manifest.segments:
        del entry.layers[FACETS], entry.layers[REGIONS]
    writer.commit(collection, live.manifest)
    publishing.add_layers(collection)
    live = live_snapshot(collection)
    assert live.column("sides")[EVERY].tolist() == widths
    assert live.ragged("regions", np.arange(6)).lengths.tolist() == [0] * 6
    history.describe(history.images[2])
    publishing.publish(collection)
    publishing.tidy(collection)
    assert live_snapshot(collection).ragged("regions", np.arange(6)).lengths.tolist() == [0, 0, 16, 0, 0, 0]
    assert len(history.scores(live_generation(collection), Search("a red heron"))) == 6


@pytest.mark.parametrize("keeps_old_build", [True, False])
def test_a_new_recipe_never_breaks_search(
    keeps_old_build, tmp_path, monkeypatch, settings, settle, patch, found
):
    settings.MODEL_CACHE = shutil.copytree(settings.MODEL_CACHE, tmp_path / "cache", copy_function=os.link)
    history = History(tmp_path / "folder", 8, labels=False, captions=False)
    settle()
    pipeline.catch_up()
    assert not queue.next_jobs()
    collection, before = history.collection, found(text="a quiet harbour")
    old = live_snapshot(collection).manifest.encoder

    if not keeps_old_build:
        shutil.rmtree(prepared(settings.MODEL, settings.MODEL_CACHE))
    for module in (layout, cache):
        monkeypatch.setattr(module, "RECIPE", module.RECIPE + 1)
    monkeypatch.setattr("apps.indexing.extract.encoders.PATIENCE_SECONDS", 300)
    assert found(text="a quiet harbour") == before

    commit, commits = writer.commit, []

    def recorded(collection, manifest, *applied):
        commits.append((manifest.encoder != old, manifest.images))
        return commit(collection, manifest, *applied)

    def type_something(*_):
        patch(image := history.random.choice(history.images), caption=(word := f"word{len(commits)}x"))
        assert found(text=word)[0] == image.pk
        return image.pk, word

    monkeypatch.setattr(writer, "commit", recorded)
    rebuild, typed = publishing.rebuild, []
    monkeypatch.setattr(
        publishing,
        "rebuild",
        lambda each, _: rebuild(each, lambda *_: typed.append(type_something())),
    )
    pipeline.catch_up()
    for job in jobs_one_by_one():
        assert len(found(text="a quiet harbour")) == 8
        if job.stage < Stage.PUBLISH:
            type_something()
        elif job.stage == Stage.PUBLISH:
            assert found(text=typed[-1][1])[0] == typed[-1][0]
    assert commits == sorted(commits)
    assert set(commits) == {(False, 8), (True, 8)}
    history.assert_as_fresh()
    pipeline.catch_up()
    assert not queue.next_jobs()
