"""Keeping the index in step with the library: applying the change log, refitting models, and merging.

Applying the log costs what the change does, and holds the write lock. Refitting, merging and rebuilding
are done beside it, and take that lock only to catch up with what was committed meanwhile.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from filelock import Timeout

from apps.indexing.derive.columns import NO_REGIONS, Said, identity_columns, region_columns
from apps.indexing.derive.duplicates.grouping import refresh_duplicates
from apps.indexing.derive.layers import completed, models_of, refitted, write_segment
from apps.indexing.derive.pairwise import refresh_tables
from apps.indexing.derive.samples import Sample, live_sample
from apps.indexing.extract.describing import kinds_of
from apps.indexing.extract.descriptors import forget, kinds_for, regions_by
from apps.indexing.extract.encoders import encoder_for
from apps.indexing.extract.writing import lines_of
from apps.indexing.store import merging, writer
from apps.indexing.store.facet_columns import FACET_SOURCES, facet_columns
from apps.indexing.store.files import damaged_files
from apps.indexing.store.format import (
    FACETS,
    PICTURES,
    REGIONS,
    SEGMENT_ROWS,
    Columns,
    Manifest,
    SegmentEntry,
)
from apps.indexing.store.merging import next_merge, next_tidying
from apps.indexing.store.reader import Snapshot, live_snapshot
from apps.library import changes
from apps.library.batches import batches
from apps.library.fulltext import index_words
from apps.library.id_arrays import ids_of
from apps.library.models import HELD_OUT, Collection, Image, ImageQuerySet
from lookalike import colour
from lookalike.arrays import Integers
from lookalike.errors import UserError
from lookalike.progress import OnProgress, no_progress
from lookalike.rows import EVERY

FIRST_ROWS = 4096  # of a new index, so that there is soon something to search
AT_ONCE = 500  # the most changes that a request applies itself
PATIENCE_SECONDS = 2  # for which it waits for the write lock
CROWD, QUICK_MERGE = 8, 2048  # so many small segments are merged at once, up to so many rows
MOST_LOST = 0.01  # of the pictures, in a change of encoder


def publish(collection: Collection, progress: OnProgress = no_progress, *, filling: bool = False) -> None:
    """Make search reflect the collection as it now is."""
    while publish_some(collection, filling=filling):
        progress(0, 0)
        with suppress(Timeout), writer.drafting(collection, timeout=0):
            live = live_snapshot(collection)
            if live and models_of(live)["geometry"].is_outgrown(len(live), filling=filling):
                _refit(collection, progress, quick=filling)
            while (live := live_snapshot(collection)) and (chosen := next_merge(live.manifest, fewest=CROWD)):
                _merge(collection, live, chosen)


def publish_some(collection: Collection, *, filling: bool = False) -> bool:
    """Apply the oldest changes, if there are any. Without an index that opens, begin one."""
    try:
        return _publish_some(collection, filling)
    except OSError:  # on a full disk, what it has written must not take the last room
        with suppress(Timeout), writer.drafting(collection, timeout=0):
            pass
        raise


def _publish_some(collection: Collection, filling: bool) -> bool:
    with writer.write_lock(collection):
        if (live := live_snapshot(collection)) and live.manifest.is_in(live.folder):
            return _apply(collection, live, changes.oldest(collection, SEGMENT_ROWS))
        changes.log_all(_indexable(collection))
        if not (entries := changes.oldest(collection, FIRST_ROWS)):
            return False
        ids = sorted({entry.image for entry in entries})
        index_words(collection, ids)
        new = _built(collection, ids, no_progress, quick=filling)
        writer.commit(collection, new.manifest, [entry.pk for entry in entries])
        forget(entry.digest for entry in entries)
        return True


def publish_edits(collection: Collection) -> None:
    """For requests. What they cannot do at once is left to a worker, which also reports any trouble."""
    with suppress(OSError, UserError), writer.write_lock(collection).acquire(timeout=PATIENCE_SECONDS):
        live, entries = live_snapshot(collection), changes.oldest(collection, AT_ONCE + 1)
        if live and len(entries) <= AT_ONCE:
            _apply(collection, live, entries)


def follow_encoder(collection: Collection, progress: OnProgress) -> None:
    """If the collection has another encoder than its index, build a new index beside that, and switch."""
    if (live := live_snapshot(collection)) is None or live_sample(collection):
        return
    lost = collection.images.readable().count() - _indexable(collection).count()
    if lost > MOST_LOST * len(live):
        raise UserError(
            f"{lost:,} pictures cannot be reached for the new model, so search keeps the old one."
        )
    rebuild(collection, progress)


def rebuild(collection: Collection, progress: OnProgress = no_progress) -> None:
    with writer.drafting(collection):
        _rebuild(collection, progress)


def refit(collection: Collection, progress: OnProgress = no_progress) -> None:
    with writer.drafting(collection):
        _refit(collection, progress)


def tidy(collection: Collection, progress: OnProgress = no_progress) -> None:
    with writer.drafting(collection):
        while (live := live_snapshot(collection)) and (chosen := next_tidying(live.manifest)):
            progress(0, 0)
            _merge(collection, live, chosen)


def compare(collection: Collection, progress: OnProgress = no_progress) -> None:
    with writer.drafting(collection):
        for refresh in (refresh_duplicates, refresh_tables):
            if live := live_snapshot(collection):
                refresh(collection, live, progress)


def add_layers(collection: Collection) -> None:
    """Give the segments of format 3 their facets, and no regions, before any other process uses them."""
    if (live := live_snapshot(collection)) is None or FACETS in live.segments[0].layers:
        return
    entries, gone, images = [], Image(), Image.objects.values_list("pk", *FACET_SOURCES, named=True)
    for segment in live.segments:
        ids = segment.mapped("ids").tolist()
        rows = {row.pk: row for pks in batches(ids) for row in images.filter(pk__in=pks)}
        layers = {FACETS: facet_columns([rows.get(pk, gone) for pk in ids])}
        if live.manifest.encoder:
            layers[REGIONS] = region_columns([NO_REGIONS] * len(ids), segment.mapped("embeddings").shape[1])
        files = {name: writer.write_layer(live.folder, name, columns) for name, columns in layers.items()}
        entries.append(replace(segment.entry, layers=segment.entry.layers | files))
    writer.commit(collection, replace(live.manifest, segments=entries))


def read_pictures(collection: Collection, ids: Sequence[int], encoder: str) -> dict[str, Columns] | None:
    """The GIVEN layers for those of ascending `ids` that belong in the index of `encoder`, if any do."""
    images, kinds = collection.images.readable().order_by("pk"), kinds_for(encoder)
    columns = ("pk", "digest", "labels", "caption", "split", *FACET_SOURCES)
    rows = [
        row for pks in batches(ids) for row in images.filter(pk__in=pks).values_list(*columns, named=True)
    ]
    found = {name: kind.found([row.digest for row in rows]) for name, kind in kinds.items()}
    if not (rows := [row for row in rows if all(row.digest in each for each in found.values())]):
        return None
    digests = [row.digest for row in rows]
    said = [Said([] if row.split == HELD_OUT else row.labels, row.caption) for row in rows]
    pictures = {name: np.array([own[each] for each in digests], np.float32) for name, own in found.items()}
    bands = colour.bands(pictures["layouts"].reshape(-1, 3, 3, len(colour.NAMES)))
    regions, lines = regions_by(encoder).read(digests, NO_REGIONS) if encoder else [], lines_of(digests)
    identities = identity_columns([row.pk for row in rows], digests, said, regions)
    layers = {
        PICTURES: identities | pictures | {"colour": bands},
        FACETS: facet_columns(rows, [lines.get(digest, ()) for digest in digests]),
    }
    return layers | ({REGIONS: region_columns(regions, pictures["embeddings"].shape[1])} if encoder else {})


def _apply(collection: Collection, live: Snapshot, entries: list) -> bool:
    if not entries:
        return False
    ids = sorted({entry.image for entry in entries})
    index_words(collection, ids)
    manifest = _read_again(collection, live, ids)
    after = writer.commit(collection, manifest, [entry.pk for entry in entries])
    forget(entry.digest for entry in entries)
    if (
        after
        and (chosen := next_merge(manifest, fewest=CROWD, most_rows=QUICK_MERGE))
        and (merged := merging.merged(after, chosen))
    ):
        writer.commit(collection, merging.replacing(after, chosen, merged))
    return True


def _read_again(collection: Collection, snapshot: Snapshot, ids: Sequence[int]) -> Manifest:
    segments = writer.without(snapshot.folder, snapshot.segments, np.array(ids))
    segments += _segments_of(collection, snapshot, ids, no_progress)
    return replace(snapshot.manifest, segments=segments, changes=snapshot.manifest.changes + len(ids))


def _segments_of(
    collection: Collection, snapshot: Snapshot, ids: Sequence[int], progress: OnProgress
) -> Iterator[SegmentEntry]:
    for number, pks in enumerate(batches(ids, SEGMENT_ROWS)):
        progress(number * SEGMENT_ROWS, len(ids))
        if pictures := read_pictures(collection, pks, snapshot.manifest.encoder):
            yield write_segment(snapshot, pictures)


def _built(
    collection: Collection, ids: Sequence[int], progress: OnProgress, *, quick: bool = False
) -> Snapshot:
    """A new index of `ids`, with models fitted to them."""
    encoder = encoder_for(collection)
    new = writer.empty(collection, *((collection.model_name, encoder.identity) if encoder else ("", "")))
    new = Snapshot(
        new.folder, replace(new.manifest, segments=[*_segments_of(collection, new, ids, progress)])
    )
    return refitted(Sample(collection, new, encoder), progress, quick=quick) if len(new) else new


def _rebuild(collection: Collection, progress: OnProgress) -> None:
    had_index = live_snapshot(collection) is not None
    new = _built(collection, ids_of(collection.images.readable()).tolist(), progress)
    with writer.write_lock(collection):
        if (live := live_snapshot(collection)) and len(new):
            # The log has forgotten what went into the old index meanwhile.
            changed = np.union1d(_lacking(new, live), _lacking(live, new))
            groups = live.manifest.links.get("duplicates")
            links = {"duplicates": groups} if groups and not damaged_files(live.folder, [groups.file]) else {}
            writer.commit(collection, replace(_read_again(collection, new, changed.tolist()), links=links))
        elif live or not had_index:  # else it has been emptied
            writer.commit(collection, new.manifest)


def _lacking(snapshot: Snapshot, other: Snapshot) -> Integers:
    """Ids of the pictures that `snapshot` does not have as `other` has them."""
    theirs, own = (
        each.column("stamps")[EVERY] ^ each.column("checksums")[EVERY] for each in (other, snapshot)
    )
    return other.order.ids[~np.isin(theirs, own)]


def _refit(collection: Collection, progress: OnProgress, *, quick: bool = False) -> None:
    if (sample := live_sample(collection)) is None:
        return
    before, fitted = sample.snapshot.manifest, refitted(sample, progress, quick=quick)

    def caught_up(fitted: Snapshot) -> Snapshot | None:
        if (live := live_snapshot(collection)) is None or live.manifest.lineage != before.lineage:
            return None
        return completed(
            Snapshot(live.folder, replace(live.manifest, models=fitted.manifest.models)),
            fitted.manifest.segments,
        )

    if fitted.manifest.models != before.models:
        with suppress(FileNotFoundError):  # another commit has come between, which the lock rules out next
            fitted = caught_up(fitted) or fitted
        with writer.write_lock(collection):
            if final := caught_up(fitted):
                writer.commit(collection, final.manifest)


def _merge(collection: Collection, snapshot: Snapshot, chosen: list[SegmentEntry]) -> None:
    if (merged := merging.merged(snapshot, chosen)) is None:
        return _rebuild(collection, no_progress)
    with writer.write_lock(collection):
        live, names = live_snapshot(collection), {each.name for each in chosen}
        if live and names <= {each.name for each in live.manifest.segments}:  # else it has been outrun
            writer.commit(collection, merging.replacing(live, chosen, merged))
    return None


def _indexable(collection: Collection) -> ImageQuerySet:
    return collection.images.readable().filter(*(kind.stored() for kind in kinds_of(encoder_for(collection))))
