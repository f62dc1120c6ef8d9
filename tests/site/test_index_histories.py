"""Any history of changes and merges ranks as a fresh build does. LOOKALIKE_SEEDS=100 tries more of them."""

import os

import pytest

from apps.indexing import pipeline, publishing
from apps.indexing.store import merging
from apps.indexing.store.reader import live_snapshot
from apps.jobs.models import Run, State
from tests.site.histories import History, orphans, shrink, small_vocabularies

KINDS = [  # the collection, and the layers that it must come to have
    ({"labeller": "portmanteau"}, {"portmanteau", "semantics"}),
    ({"labels": False}, {"zero-shot", "semantics"}),
    ({"labeller": "linear"}, {"linear", "semantics"}),
    ({"features": "portmanteau"}, {"portmanteau"}),
    ({"labels": False, "captions": False}, {"zero-shot"}),
]
SEEDS = range(int(os.environ.get("LOOKALIKE_SEEDS", 2)))


def type_things(history):
    changes = [history.describe, history.describe, history.remove, history.restore]
    for change in history.random.choices(changes, k=history.random.randint(1, 3)):
        change()
    publishing.publish_edits(history.collection)


def change_files(history):
    changes = [history.add_file, history.copy_file, history.edit_file, history.move_file, history.delete_file]
    for change in history.random.choices(changes, [3, 1, 1, 1, 1], k=history.random.randint(1, 5)):
        change()
    history.scan()


def refit_while_people_type(history):
    history.teach()
    history.describe()
    publishing.publish(history.collection)
    publishing.refit(history.collection, lambda *_: history.random.random() < 0.2 and type_things(history))


def merge_while_people_type(history):
    merged, turns = merging.merged, [type_things]

    def interrupted(snapshot, chosen):
        turn = turns.pop() if turns else id
        if is_before := history.random.random() < 0.5:
            turn(history)
        segment = merged(snapshot, chosen)
        if not is_before:
            turn(history)
        return segment

    lineage = live_snapshot(history.collection).manifest.lineage
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merging, "merged", interrupted)
        publishing.tidy(history.collection)
    assert live_snapshot(history.collection).manifest.lineage == lineage


def rebuild_while_people_type(history):
    publishing.rebuild(history.collection, lambda *_: history.random.random() < 0.2 and type_things(history))


def compare_while_people_type(history):
    turns = [type_things]
    publishing.compare(history.collection, lambda *_: turns and turns.pop()(history))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_history_ranks_as_a_fresh_build_does(seed, tmp_path, monkeypatch, settle):
    fields, layers = KINDS[seed % len(KINDS)]
    shrink(monkeypatch, screened=bool(seed % 2))
    small_vocabularies(monkeypatch)
    history = History(tmp_path / "folder", 32, seed, **fields)

    def learn(history):
        pipeline.apply_edits(history.collection)
        settle()
        assert not Run.objects.exclude(state=State.DONE).exists()
        assert not orphans(history.collection)

    learn(history)
    assert layers <= set(live_snapshot(history.collection).models)
    assert ("colour-codes" in live_snapshot(history.collection)) == bool(seed % 2)
    steps = [type_things, change_files] * 3
    steps += [refit_while_people_type, merge_while_people_type, compare_while_people_type]
    steps += [rebuild_while_people_type, learn]
    for step in history.random.sample(steps, len(steps)):
        step(history)
        history.assert_as_fresh()
        assert step in (type_things, change_files) or not orphans(history.collection)
