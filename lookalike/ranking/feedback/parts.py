"""Feedback about a part of a picture: "this lamp, not the room". It is sought among each image's regions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.imaging.cropping import Box
from lookalike.ranking.ann.estimates import Estimate, PerImage
from lookalike.ranking.feedback.evidence import AVERSION
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_CONTENT, Mark, Query
from lookalike.regions.codes import box_of, vectors_of
from lookalike.regions.lifts import SHOWN_FROM
from lookalike.rows import Rows

# Nats for each unit of a region's product with a part that was boxed, and with one that the words point at.
BOXED, IMPLIED = 40.0, 20.0
EXAMPLE = 10.0  # the same with a whole example, which may be a close-up of what others hold small
PRIOR = 0.5  # parts that are like nothing, from which each mean starts
CONTEXT = 1.0  # the whole picture's product, against its best region's
ALIKE_FROM = 0.3  # the product of a region that is worth pointing at, with a unit part


@dataclass(frozen=True, eq=False)
class Part:
    vector: Floats  # (d,), as `vectors_of` gives regions
    mark: Mark


def wanted_direction(index: Index, parts: Sequence[Part]) -> Floats | None:
    """Towards the liked `parts` and away from the rejected, if there are any."""
    liked, rejected = (
        _mean_direction(index, [part.vector for part in parts if part.mark in marks])
        for marks in (FOR_CONTENT, (Mark.UNLIKE,))
    )
    return liked - AVERSION * rejected if parts else None


def part_evidence(index: Index, query: Query, wanted: Floats | None, thing: Floats | None) -> PerImage | None:
    """Nats (n,) from the `wanted_direction`, whole examples, and the `thing` (d,) that the words ask for.

    Someone who asks for a fork and likes a dinner table means its fork.
    """
    if index.regions is None or index.calibration is None:
        return None
    whole, mean = query.of_whole_pictures(), index.calibration.content_mean
    examples = [each.vector - mean for each in whole.examples_marked(*FOR_CONTENT) if each.vector is not None]
    directions = [] if wanted is None else [BOXED * wanted]
    directions += [EXAMPLE * _units(np.array(examples)).mean(axis=0)] if examples else []
    is_sought = bool(directions)
    if thing is not None and len(liked := index.rows(whole.marked(*FOR_CONTENT))):
        lifts, rows = (regions := index.regions(liked)).best(thing)
        if len(codes := regions.codes[rows[lifts >= SHOWN_FROM]]):
            directions.append(IMPLIED * _mean_direction(index, list(vectors_of(codes, len(mean)))))
    if not directions:
        return None
    direction = np.sum(directions, axis=0, dtype=np.float32)
    context = CONTEXT * (wanted is not None or not examples)  # an example's own term has the whole picture
    usual, usual_whole = float(index.mean_region @ direction), float(mean @ direction)

    def blend(products: Floats, best: Floats) -> Floats:
        own = products - usual_whole
        return np.where(np.isnan(best), own, best - usual) + context * own

    def computed(rows: Rows) -> Floats:
        return index.exact_products(direction, rows, blend)

    if is_sought or not index.screen:
        return index.products(direction, blend)
    return Estimate(np.zeros(len(index.ids), np.float32), computed)  # the words have found the candidates


def matched_boxes(
    index: Index, rows: Integers, wanted: Floats | None, things: Sequence[Floats]
) -> list[Box | None]:
    """Where each image at `rows` holds the `wanted_direction`, or else the clearest of the `things`."""
    if index.regions is None or not (things or wanted is not None):
        return [None] * len(rows)
    regions, chosen, bars = index.regions(rows), np.full(len(rows), -1), np.full(len(rows), SHOWN_FROM)
    for thing in things:
        lifts, own = regions.best(thing)
        chosen, bars = np.where(lifts >= bars, own, chosen), np.fmax(lifts, bars)
    if wanted is not None:
        products, own = regions.best(unit := _units(wanted[None])[0])
        chosen = np.where(products - index.mean_region @ unit >= ALIKE_FROM, own, chosen)
    return [box_of(regions.codes[row]) if row >= 0 else None for row in chosen.tolist()]


def _mean_direction(index: Index, vectors: Sequence[Floats]) -> Floats:
    centred = np.reshape(vectors, (len(vectors), len(index.mean_region))) - index.mean_region
    return _units(centred).sum(axis=0) / (len(vectors) + PRIOR)


def _units(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
