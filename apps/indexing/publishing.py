"""Building a generation from descriptor rows, and making it the live one."""

import shutil
import time
from contextlib import suppress

import numpy as np
from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from apps.indexing.appearance import write_colours, write_comparable, write_embeddings
from apps.indexing.comparing import write_neighbours, write_tables
from apps.indexing.drafts import Compute, Draft
from apps.indexing.extract.descriptors import COLOURS, Kind, embeddings_by
from apps.indexing.generations import CUES, Manifest, live_generation
from apps.indexing.ingredients import Ingredients, gather
from apps.indexing.inheriting import heritage_of
from apps.indexing.labelling import Labelling, likely_counts, write_content
from apps.indexing.models import LiveIndex, index_folder
from apps.library.models import Collection
from lookalike.progress import OnProgress
from lookalike.ranking.pairwise import table_bytes

PARTIAL_SHARE = 0.015  # of a worker's time, at most, goes to indexes of a collection that is still filling


def publish(collection: Collection, tables_progress: OnProgress | None = None) -> None:
    """Make search reflect the collection as it now is. Distance tables are built if progress is given."""
    with _lock(collection):
        _publish(collection, tables_progress)


def publish_now_and_then(collection: Collection) -> None:
    """Make what has been described so far searchable, unless that was done a moment ago."""
    with suppress(Timeout), _lock(collection).acquire(timeout=0):
        live = LiveIndex.objects.filter(collection=collection).first()
        if not live or (timezone.now() - live.built).total_seconds() * PARTIAL_SHARE > live.build_seconds:
            _publish(collection, None)


def _lock(collection: Collection) -> FileLock:
    return FileLock(settings.SCRATCH_FOLDER / f"{collection.subject}.lock")


def _publish(collection: Collection, tables_progress: OnProgress | None) -> None:
    try:
        _build(collection, tables_progress)
    finally:
        _delete_dead_generations(collection)


def _build(collection: Collection, tables_progress: OnProgress | None) -> None:
    began = time.monotonic()
    ingredients = gather(collection)
    members, encoder = ingredients.members, ingredients.encoder
    if not len(members.ids):
        LiveIndex.objects.filter(collection=collection).delete()
        return
    has_tables = len(CUES) * table_bytes(len(members.ids)) <= settings.TABLE_BUDGET
    fingerprint = ingredients.fingerprint(tables_progress and [has_tables])
    if (live := live_generation(collection)) and live.manifest.fingerprint == fingerprint:
        return

    if live and not tables_progress and live.manifest.encoder != (encoder.identity if encoder else ""):
        return  # the old model's index serves until the new one is whole

    draft = Draft(index_folder(collection.pk), len(members.ids), heritage_of(live, ingredients))
    _write_pixels(draft, ingredients)
    in_use = live.manifest.labeller if live else None
    by_example = bool(tables_progress or (live and live.manifest.validation))
    labelling = write_content(draft, ingredients, in_use, by_example=by_example)
    write_comparable(draft)
    build_seconds = time.monotonic() - began
    if tables_progress:
        if has_tables:
            write_tables(draft, tables_progress)
        write_neighbours(draft, ingredients, tables_progress)
    _manifest(draft, ingredients, labelling, fingerprint).write(draft.folder)
    draft.sync()
    pointer = {"name": draft.folder.name, "build_seconds": build_seconds}
    LiveIndex.objects.update_or_create(collection=collection, defaults=pointer)
    live_generation(collection)  # which lets go of the old one's files


def _write_pixels(draft: Draft, ingredients: Ingredients) -> None:
    def reader(kind: Kind) -> Compute:
        return lambda block: np.array(kind.read(members.digests[block]))

    members, encoder = ingredients.members, ingredients.encoder
    draft.put({"ids": members.ids, "keys": members.keys})
    write_colours(draft, reader(COLOURS))
    if encoder:
        write_embeddings(draft, encoder, reader(embeddings_by(encoder.identity)))


def _manifest(draft: Draft, ingredients: Ingredients, labelling: Labelling, fingerprint: str) -> Manifest:
    encoder, taught = ingredients.encoder, [each.name for each in ingredients.taught]
    return Manifest(
        fingerprint=fingerprint,
        model=ingredients.collection.model_name if encoder else "",
        encoder=encoder.identity if encoder else "",
        **vars(labelling),
        concepts=ingredients.concepts + ingredients.extras + taught,
        taught=taught,
        examples=ingredients.members.given.sum(axis=0).tolist(),
        counts=likely_counts(draft.records["content"]),
        arrays=[*draft.arrays, *draft.records],
    )


def _delete_dead_generations(collection: Collection) -> None:
    """Readers keep their mapped files, and so finish undisturbed."""
    live = LiveIndex.objects.filter(collection=collection).values_list("name", flat=True).first()
    for folder in index_folder(collection.pk).glob("*"):
        if folder.name != live:
            shutil.rmtree(folder, ignore_errors=True)
