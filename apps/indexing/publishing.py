"""Building a generation from descriptor rows, and making it the live one."""

import os
import shutil
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout
from numpy.lib.format import open_memmap
from numpy.typing import DTypeLike, NDArray

from apps.indexing.describing import kinds_for
from apps.indexing.descriptors import COLOURS, embeddings_by
from apps.indexing.encoders import vectors_of
from apps.indexing.generations import CUES, FORMAT, Manifest, live_generation, zero_shot_for
from apps.indexing.members import Members, members_of
from apps.indexing.models import LiveIndex, index_folder
from apps.library.models import Collection
from lookalike import colour
from lookalike.encoder import Encoder
from lookalike.ranking.tables import table_bytes, tabulate
from lookalike.semantics.given import with_given_labels
from lookalike.semantics.linear import train_linear
from lookalike.semantics.vocabulary import everyday_concepts

BLOCK = 8192  # images in memory at once
PARTIAL_SHARE = 0.03  # of a worker's time, at most, goes to indexes of a collection that is still filling

Progress = Callable[[int, int], None]


class Draft:
    """A generation's folder while it is written."""

    def __init__(self, parent: Path) -> None:
        self.folder = parent / uuid.uuid4().hex
        self.folder.mkdir(parents=True)
        self.arrays: dict[str, NDArray] = {}

    def blank(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray:
        file = self.folder / f"{name}.npy"
        self.arrays[name] = open_memmap(file, "w+", dtype, shape)
        # Writing to a mapped file that a full disk cannot back would kill the process.
        if hasattr(os, "posix_fallocate"):
            with file.open("r+b") as stream:
                os.posix_fallocate(stream.fileno(), 0, file.stat().st_size)
        return self.arrays[name]

    def put(self, name: str, values: NDArray) -> None:
        self.blank(name, values.shape, values.dtype)[...] = values

    def sync(self) -> None:
        for file in self.folder.iterdir():
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())


def publish(collection: Collection, encoder: Encoder, progress: Progress) -> None:
    """Make search reflect the collection as it now is, distance tables included."""
    with _lock(collection):
        _publish(collection, encoder, progress)


def publish_partial(collection: Collection, encoder: Encoder) -> None:
    """Make what has been described so far searchable, unless that was done a moment ago."""
    with suppress(Timeout), _lock(collection).acquire(timeout=0):
        live = LiveIndex.objects.filter(collection=collection).first()
        if not live or (timezone.now() - live.built).total_seconds() * PARTIAL_SHARE > live.build_seconds:
            _publish(collection, encoder, None)


def _lock(collection: Collection) -> FileLock:
    return FileLock(settings.SCRATCH_FOLDER / f"{collection.subject}.lock")


def _publish(collection: Collection, encoder: Encoder, tables_progress: Progress | None) -> None:
    began = time.monotonic()
    members = members_of(collection, kinds_for(encoder))
    if not members.ids:
        LiveIndex.objects.filter(collection=collection).delete()
        return
    concepts = members.concepts or collection.vocabulary or list(everyday_concepts())
    has_tables = len(CUES) * table_bytes(len(members.ids)) <= settings.TABLE_BUDGET
    recipe = (FORMAT, settings.MODEL, encoder.identity, concepts, tables_progress and [has_tables])
    fingerprint = members.fingerprint(*recipe)
    if (live := live_generation(collection)) and live.manifest.fingerprint == fingerprint:
        return

    draft = Draft(index_folder(collection.pk))
    try:
        _write_features(draft, members, encoder)
        _write_content(draft, members, concepts, encoder)
        build_seconds = time.monotonic() - began
        if tables_progress:
            _write_tables(draft, has_tables, tables_progress)
        Manifest(
            fingerprint=fingerprint,
            model=settings.MODEL,
            encoder=encoder.identity,
            labeller="linear" if members.concepts else "zero-shot",
            concepts=concepts,
            counts=[int(np.count_nonzero(row > 0.5)) for row in draft.arrays["content"]],
            arrays=list(draft.arrays),
        ).write(draft.folder)
        draft.sync()
        pointer = {"name": draft.folder.name, "build_seconds": build_seconds}
        LiveIndex.objects.update_or_create(collection=collection, defaults=pointer)
    finally:
        _delete_dead_generations(collection)


def _blocks(images: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, images, BLOCK)]


def _write_features(draft: Draft, members: Members, encoder: Encoder) -> None:
    images = len(members.ids)
    draft.put("ids", np.array(members.ids, np.int64))
    draft.put("background", vectors_of(everyday_concepts(), encoder))
    zero_shot = zero_shot_for(encoder, draft.arrays["background"])
    embeddings = draft.blank("embeddings", (images, encoder.dimensions))
    baselines = draft.blank("baselines", (images,))
    bands = draft.blank("colour", (3 * len(colour.NAMES), images))
    for block in _blocks(images):
        embeddings[block] = embeddings_by(encoder.identity).read(members.digests[block])
        baselines[block] = zero_shot.baselines(embeddings[block])
        layouts = np.reshape(COLOURS.read(members.digests[block]), (-1, 3, 3, len(colour.NAMES)))
        bands[:, block] = colour.bands(layouts).T


def _write_content(draft: Draft, members: Members, concepts: list[str], encoder: Encoder) -> None:
    """The semantic descriptors d_s: learned from the labels if there are any, or else zero-shot."""
    embeddings = draft.arrays["embeddings"]
    content = draft.blank("content", (len(concepts), len(embeddings)))
    vectors = vectors_of(concepts, encoder)
    if members.concepts:
        labeller = train_linear(embeddings[members.labelled], members.truth, name_vectors=vectors)
        for name, values in vars(labeller).items():
            draft.put(name, values)
        for block in _blocks(len(embeddings)):
            content[:, block] = with_given_labels(labeller.probabilities(embeddings[block]), False)
        content[:, members.labelled] = with_given_labels(labeller.held_out, members.truth.T)
    else:
        draft.put("vectors", vectors)
        zero_shot = zero_shot_for(encoder, draft.arrays["background"])
        for block in _blocks(len(embeddings)):
            content[:, block] = zero_shot.probabilities(
                vectors, embeddings[block], draft.arrays["baselines"][block]
            )


def _write_tables(draft: Draft, has_tables: bool, progress: Progress) -> None:
    images = len(draft.arrays["ids"])
    # A cue's share of the work is its number of bins.
    bins = [len(draft.arrays[cue]) for cue in CUES]

    def report(number: int, rows: int) -> None:
        progress((sum(bins[:number]) * images + bins[number] * rows) // sum(bins), images)

    for number, cue in enumerate(CUES):
        table = draft.blank(f"{cue}-table", (images, images), np.uint16) if has_tables else None
        neighbours = tabulate(
            draft.arrays[cue], table=table, threads=settings.THREADS, progress=partial(report, number)
        )
        draft.put(f"{cue}-neighbours", neighbours)


def _delete_dead_generations(collection: Collection) -> None:
    """Readers keep their mapped files, and so finish undisturbed."""
    live = LiveIndex.objects.filter(collection=collection).values_list("name", flat=True).first()
    for folder in index_folder(collection.pk).glob("*"):
        if folder.name != live:
            shutil.rmtree(folder, ignore_errors=True)
