"""Rewriting several segments as one, and the policy that chooses them."""

import uuid
from dataclasses import replace

import numpy as np

from apps.indexing.store.files import damaged_files
from apps.indexing.store.format import ENDS, SCAN, SEGMENT_ROWS, SMALL, Manifest, SegmentEntry, joined, taken
from apps.indexing.store.reader import Segment, Snapshot
from apps.indexing.store.writer import without, write_layer

MOST_DELETED = 1 / 8  # of a segment's rows


def next_merge(manifest: Manifest, *, fewest: int = 2, most_rows: int = SEGMENT_ROWS) -> list[SegmentEntry]:
    """The most of the smallest segments, if `fewest` or more, of which none outweighs the others together.

    A row's segment then at least doubles with each merge, so the row is rewritten only a few times.
    """
    ascending = sorted(manifest.segments, key=lambda each: each.live)
    chosen, total = 0, 0
    for count, segment in enumerate(ascending, 1):
        if total + segment.live > most_rows:
            break
        if segment.live <= total or total + segment.live <= SMALL // 8:
            chosen = count
        total += segment.live
    return ascending[:chosen] if chosen >= fewest else []


def next_tidying(manifest: Manifest) -> list[SegmentEntry]:
    """`next_merge`, or a segment with many tombstones. A small collection ends as one segment with none."""
    segments = manifest.segments
    if manifest.images <= SMALL:
        return segments if len(segments) > 1 or segments[0].deleted else []
    return next_merge(manifest) or [each for each in segments if each.deleted > MOST_DELETED * each.rows][:1]


def merged(snapshot: Snapshot, chosen: list[SegmentEntry]) -> SegmentEntry | None:
    """One segment with the live rows of the `chosen`, or None if they are damaged."""
    damaged = damaged_files(snapshot.folder, [name for each in chosen for name in each.layers.values()])
    if any((snapshot.folder / name).exists() for name in damaged):  # else a later commit has deleted it
        return None
    sources = [each for each in snapshot.segments if each.entry in chosen]
    kept = [np.delete(np.arange(each.entry.rows), each.deleted) for each in sources]
    order = np.argsort(
        np.concatenate([each.mapped("ids")[rows] for each, rows in zip(sources, kept, strict=True)])
    )
    layers = {}
    for layer, file in sources[0].layers.items():
        names = [name for name in file.mapped if not name.startswith(SCAN) and not name.endswith(ENDS)]
        columns = {
            name: taken(
                joined([taken(each.read(name), rows) for each, rows in zip(sources, kept, strict=True)]),
                order,
            )
            for name in names
        }
        layers[layer] = write_layer(snapshot.folder, layer, columns)
    return SegmentEntry(uuid.uuid4().hex, len(order), layers, chosen[0].models)


def replacing(live: Snapshot, chosen: list[SegmentEntry], new: SegmentEntry) -> Manifest:
    """`new` takes the place of the `chosen`, less the rows that have died in them since."""
    names, segment = {each.name for each in chosen}, Segment(live.folder, new)
    alive = [
        np.delete(each.mapped("ids"), each.deleted) for each in live.segments if each.entry.name in names
    ]
    died = np.setdiff1d(segment.mapped("ids"), np.concatenate(alive))
    others = [each for each in live.manifest.segments if each.name not in names]
    return replace(live.manifest, segments=others + without(live.folder, [segment], died))
