"""A folder that changes at random, and the index that a single fresh build would give it."""

import os
import uuid
from dataclasses import replace
from itertools import count
from random import Random

import numpy as np
import pytest

from apps.indexing import pipeline, publishing
from apps.indexing.derive.layers import write_segment
from apps.indexing.generations import Generation, live_generation
from apps.indexing.models import index_folder
from apps.indexing.store import format as index_format
from apps.indexing.store import merging
from apps.indexing.store.reader import Snapshot, live_snapshot
from apps.jobs.runner import has_work, work_once
from apps.library import fulltext
from apps.library.ingest.sources import named_collection, point_at
from apps.library.metadata.precedence import edit
from apps.library.removal import remove_images, restorable, restore_images
from apps.search.query.filters import Filters
from apps.search.query.finding import Search, find
from lookalike.errors import UserError
from lookalike.ranking.ann import screen
from lookalike.ranking.query import Mark, Method, Round
from lookalike.visual_words import product, vocabularies
from tests.drawings import jpeg, photo

LABELS = ["heron", "barge", "kiln"]
WORDS = ["river", "smoke", "morning", "reeds"]


def shrink(monkeypatch, *, screened=False):
    """Have a few dozen pictures meet what a million do."""
    for name, value in {"SEGMENT_ROWS": 16, "FIRST_ROWS": 12, "CROWD": 4, "QUICK_MERGE": 6}.items():
        monkeypatch.setattr(publishing, name, value)
    monkeypatch.setitem(merging.next_merge.__kwdefaults__, "most_rows", 16)
    for module in (index_format, merging):
        monkeypatch.setattr(module, "SMALL", 8)
    monkeypatch.setattr(index_format, "DRIFT", 1 / 4)
    if screened:
        monkeypatch.setattr(screen, "SCREENED_FROM", 16)
        monkeypatch.setattr(screen, "FEWEST_CANDIDATES", 8)


def small_vocabularies(monkeypatch):
    monkeypatch.setattr(vocabularies, "SHAPE_WORDS", 20)
    monkeypatch.setattr(vocabularies, "COLOUR_WORDS", 10)
    monkeypatch.setattr(product, "CLUSTERS", 40)


def work_in_foreground():
    while has_work(background=False):
        work_once(background=False)


def orphans(collection):
    live = live_snapshot(collection)
    return {file.name for file in index_folder(collection.pk).glob("*")} - (
        live.manifest.files if live else set()
    )


class History:
    """The collection "scenes". No change is published unless its method says so."""

    def __init__(self, folder, pictures, seed=0, *, labels=True, captions=True, **fields):
        self.folder, self.random, self._numbers = folder, Random(seed), count(1000 * seed)
        self.has_labels, self.has_captions = labels, captions
        folder.mkdir()
        for _ in range(pictures):
            self.add_file()
        self.collection = named_collection("scenes")
        vars(self.collection).update(fields, public=True)
        point_at(self.collection, folder)
        self.scan()
        for image in self.images if labels or captions else ():
            self.describe(image)

    @property
    def images(self):
        return list(self.collection.images.readable().order_by("pk"))

    def scan(self):
        """Which publishes."""
        run = pipeline.start_import(self.collection)
        work_in_foreground()
        run.refresh_from_db()
        assert (run.state, run.error) == ("done", "")

    def add_file(self):
        self._draw(self._new_path())

    def copy_file(self):
        self._new_path().write_bytes(self._file().read_bytes())

    def edit_file(self):
        self._draw(self._file())

    def move_file(self):
        self._file().rename(self._new_path())

    def delete_file(self):
        self._file().unlink()

    def remove(self):
        remove_images(self.collection, [self.random.choice(self.images).pk])

    def restore(self):
        restore_images(self.collection, [image.pk for image in restorable(self.collection)][:2])

    def describe(self, image=None):
        choose = self.random.choice
        labels = self.random.sample(LABELS, choose([0, 1, 1, 1, 2])) if self.has_labels else None
        caption = choose(["", *[f"{choose(WORDS)} and {choose(WORDS)}"] * 4]) if self.has_captions else None
        edit(image or choose(self.images), labels, caption)

    def teach(self):
        *positives, negative = (image.pk for image in self.random.sample(self.images, 4))
        self.collection.taught.update_or_create(
            name="mine", defaults={"positives": positives, "negatives": [negative]}
        )

    def _file(self):
        return self.random.choice(sorted(self.folder.rglob("*.jpg")))

    def _new_path(self):
        path = self.folder / self.random.choice("ab") / f"p{next(self._numbers)}.jpg"
        path.parent.mkdir(exist_ok=True)
        return path

    def _draw(self, path):
        path.write_bytes(jpeg(photo(next(self._numbers), self.random.choice([(64, 48), (48, 64)]))))

    def fresh(self):
        """One segment of the database's rows under the live models, with no tombstones and no links."""
        live, folder = live_snapshot(self.collection), self.folder.with_name(uuid.uuid4().hex)
        folder.mkdir()
        for part in live.manifest.models.values():
            os.link(live.folder / part.file, folder / part.file)
        bare = replace(live.manifest, segments=[], links={})
        pictures = publishing.read_pictures(self.collection, [each.pk for each in self.images], bare.encoder)
        segment = write_segment(Snapshot(folder, bare), pictures)
        return Generation(Snapshot(folder, replace(bare, segments=[segment]), folder.name))

    def assert_as_fresh(self):
        live, fresh = live_generation(self.collection), self.fresh()
        ids = [image.pk for image in self.images]
        assert live.index.ids.tolist() == fresh.index.ids.tolist() == ids
        assert np.array_equal(live.snapshot.column("stamps"), fresh.snapshot.column("stamps"))
        assert live.counts == fresh.counts
        for search in self._searches(ids):
            found, expected = (self.scores(each, search) for each in (live, fresh))
            assert found == pytest.approx(expected, rel=1e-4, abs=2e-3), search
        for row in self.random.sample(range(len(ids)), min(4, len(ids))):
            for cue in ("content", "colour"):
                found, expected = (
                    _nearness(fresh, cue, row, each.neighbours(cue, row)) for each in (live, fresh)
                )
                assert found == pytest.approx(expected, abs=1e-4)
        for row in self.collection.images.readable().values("words__text", *fulltext.SOURCES):
            assert row["words__text"] == fulltext.words_of(row, False)

    def scores(self, generation, search):
        """By id, since near ties may fall either way. Or the refusal."""
        try:
            ranking = find(self.collection, generation, replace(search, limit=1000)).ranking
        except UserError as error:
            return {str(error): 0}
        return dict(zip(ranking.ids.tolist(), ranking.scores.tolist(), strict=True))

    def _searches(self, ids):
        choose = self.random.choice
        filters = [Filters(label=choose(LABELS)), Filters(folder="a"), Filters(orientation="portrait")]
        for method in Method:
            marks = {choose(ids): mark for mark in (choose(list(Mark)), Mark.UNLIKE, Mark.LIKE)}
            search = Search(rounds=[Round([choose(ids)], marks)], weight=self.random.random(), method=method)
            yield search
            text = choose([*LABELS, *WORDS, "mine", "red heron", "a quiet harbour"])
            yield replace(search, text=text, filters=choose([Filters(), Filters(), *filters]))
        yield Search(choose(LABELS + WORDS))


def _nearness(generation, cue, row, ids):
    """Copies tie, so either may be listed."""
    index, rows = generation.index, generation.index.rows(ids)
    if cue == "colour":
        return np.minimum(index.colour.at(rows), index.colour.at(np.array([row]))).sum(axis=0).tolist()
    return (index.vectors[rows] @ index.vectors[row]).tolist() if len(rows) else []
