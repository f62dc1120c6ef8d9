"""Building a generation from descriptor rows, and making it the live one."""

import shutil
import time
from contextlib import suppress

import numpy as np
from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from apps.indexing.comparing import compare
from apps.indexing.descriptors import COLOURS, embeddings_by
from apps.indexing.drafts import Draft, blocks
from apps.indexing.encoders import vectors_of
from apps.indexing.generations import CUES, Manifest, live_generation, vectors_in
from apps.indexing.ingredients import gather
from apps.indexing.labellers import zero_shot_for
from apps.indexing.labelling import write_content
from apps.indexing.members import Members
from apps.indexing.models import LiveIndex, index_folder
from apps.indexing.screens import write_screen
from apps.indexing.shelf import flattened
from apps.library.models import Collection
from lookalike import colour
from lookalike.encoder import Encoder
from lookalike.progress import OnProgress
from lookalike.ranking.calibration import measure
from lookalike.ranking.tables import table_bytes
from lookalike.semantics.vocabulary import everyday_concepts

PARTIAL_SHARE = 0.03  # of a worker's time, at most, goes to indexes of a collection that is still filling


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
    began = time.monotonic()
    ingredients = gather(collection)
    members, encoder = ingredients.members, ingredients.encoder
    if not members.ids:
        LiveIndex.objects.filter(collection=collection).delete()
        return
    has_tables = len(CUES) * table_bytes(len(members.ids)) <= settings.TABLE_BUDGET
    fingerprint = ingredients.fingerprint(tables_progress and [has_tables])
    if (live := live_generation(collection)) and live.manifest.fingerprint == fingerprint:
        return

    if live and not tables_progress and live.manifest.encoder != (encoder.identity if encoder else ""):
        return  # the old model's index serves until the new one is whole

    draft = Draft(index_folder(collection.pk))
    try:
        _write_colours(draft, members)
        if encoder:
            _write_embeddings(draft, members, encoder)
        in_use = live.manifest.labeller if live else None
        by_example = bool(tables_progress or (live and live.manifest.validation))
        labelling = write_content(draft, ingredients, in_use, by_example=by_example)
        draft.put(flattened("calibration", measure(vectors_in(draft.arrays), draft.arrays["layouts"])))
        write_screen(draft, vectors_in(draft.arrays))
        build_seconds = time.monotonic() - began
        if tables_progress:
            compare(draft, ingredients, has_tables, tables_progress)
        taught = [each.name for each in ingredients.taught]
        Manifest(
            fingerprint=fingerprint,
            model=collection.model_name if encoder else "",
            encoder=encoder.identity if encoder else "",
            **vars(labelling),
            concepts=ingredients.concepts + ingredients.extras + taught,
            taught=taught,
            examples=members.truth.sum(axis=0).tolist(),
            counts=[int(np.count_nonzero(row > 0.5)) for row in draft.arrays["content"]],
            arrays=list(draft.arrays),
        ).write(draft.folder)
        draft.sync()
        pointer = {"name": draft.folder.name, "build_seconds": build_seconds}
        LiveIndex.objects.update_or_create(collection=collection, defaults=pointer)
    finally:
        _delete_dead_generations(collection)


def _write_colours(draft: Draft, members: Members) -> None:
    draft.put({"ids": np.array(members.ids, np.int64)})
    bands = draft.blank("colour", (3 * len(colour.NAMES), len(members.ids)))
    grids = draft.blank("layouts", (9 * len(colour.NAMES), len(members.ids)))
    for block in blocks(len(members.ids)):
        layouts = np.reshape(COLOURS.read(members.digests[block]), (-1, 3, 3, len(colour.NAMES)))
        bands[:, block] = colour.bands(layouts).T
        grids[:, block] = layouts.reshape(len(layouts), -1).T


def _write_embeddings(draft: Draft, members: Members, encoder: Encoder) -> None:
    draft.put({"background": vectors_of(everyday_concepts(), encoder)})
    zero_shot = zero_shot_for(encoder, draft.arrays["background"])
    embeddings = draft.blank("embeddings", (len(members.ids), encoder.dimensions))
    baselines = draft.blank("baselines", (len(members.ids),))
    for block in blocks(len(members.ids)):
        embeddings[block] = embeddings_by(encoder.identity).read(members.digests[block])
        baselines[block] = zero_shot.baselines(embeddings[block])


def _delete_dead_generations(collection: Collection) -> None:
    """Readers keep their mapped files, and so finish undisturbed."""
    live = LiveIndex.objects.filter(collection=collection).values_list("name", flat=True).first()
    for folder in index_folder(collection.pk).glob("*"):
        if folder.name != live:
            shutil.rmtree(folder, ignore_errors=True)
