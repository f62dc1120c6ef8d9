"""Feedback about a part of a picture: "this lamp, not the room". It is sought among each image's regions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.imaging.cropping import Box
from lookalike.ranking.ann.estimates import Estimate, PerImage, derived
from lookalike.ranking.feedback.evidence import AVERSION
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_CONTENT, Mark, Query
from lookalike.regions.codes import box_of, vectors_of
from lookalike.regions.lifts import SHOWN_FROM

# Nats for each unit of a region's product with a part that was boxed, and with one that the words point at.
BOXED, IMPLIED = 40.0, 20.0
EXAMPLE, MOST_HELD = 12.0, 0.5  # the same with a whole example, which may be a close-up of a small thing
PRIOR = 0.5  # parts that are like nothing, from which each mean starts
CONTEXT = 1.0  # the whole picture's product, against its best region's
ALIKE_FROM = 0.3  # the product of a region that is worth pointing at, with a unit part


@dataclass(frozen=True, eq=False)
class Part:
    vector: Floats  # (d,), as `vectors_of` gives regions
    mark: Mark


@dataclass(frozen=True, eq=False)
class Parts:
    """What the marks ask of regions. It is the same for all collections that are ranked together."""

    region: Floats  # (d,): the mean region
    whole: Floats  # (d,): the mean embedding
    boxed: Sequence[Part]
    implied: Sequence[Floats]  # by `implied_parts`
    examples: Sequence[Floats]  # the embeddings of those that are liked whole

    @classmethod
    def among(
        cls, indexes: Sequence[Index], boxed: Sequence[Part], implied: Sequence[Floats], query: Query
    ) -> "Parts | None":
        liked = query.of_whole_pictures().examples_marked(*FOR_CONTENT)
        examples = [each.vector for each in liked if each.vector is not None]
        if not (boxed or implied or examples):
            return None
        means, sizes = [index.means for index in indexes], [len(index.ids) for index in indexes]
        region, whole = np.average(means, axis=0, weights=sizes)
        return cls(region, whole, boxed, implied, examples)

    def direction(self, *marks: Mark) -> Floats:
        """Towards the boxed parts with these `marks`. It is 0 if there are none."""
        return _mean_direction([part.vector for part in self.boxed if part.mark in marks], self.region)

    def evidence(self, index: Index) -> PerImage | None:
        """Nats (n,). What is rejected has a term of its own, since it lies in another region."""
        liked, rejected = self.direction(*FOR_CONTENT), self.direction(Mark.UNLIKE)
        terms = []
        if (wanted := BOXED * liked + IMPLIED * _mean_direction(self.implied, self.region)).any():
            # The words have found the candidates for implied parts.
            terms.append(self._scored(index, wanted, _with_context, is_sought=bool(liked.any())))
        if rejected.any():
            terms.append(self._scored(index, rejected, _against, is_sought=False))
        if self.examples:
            example = _units(_mean_direction(self.examples, self.whole)[None])[0]
            own = max(float(np.max((np.array(self.examples) - self.whole) @ example)), 1e-6)
            terms.append(self._scored(index, example, partial(_held_inside, own), is_sought=True))
        return derived(lambda *values: reduce(np.add, values), *terms) if terms else None

    def _scored(
        self, index: Index, direction: Floats, score: Callable[[Floats, Floats], Floats], *, is_sought: bool
    ) -> PerImage:
        """`score` of the centred products. Unless it `is_sought`, it only reorders a screen's candidates."""
        direction = direction.astype(np.float32)
        usual_region, usual_whole = float(self.region @ direction), float(self.whole @ direction)

        def blend(whole: Floats, best: Floats | None) -> Floats:
            own = whole - usual_whole
            return score(own, own if best is None else np.where(np.isnan(best), own, best - usual_region))

        if is_sought or not index.screen:
            return index.products(direction, blend)
        exact = partial(index.exact_products, direction, blend=blend)
        return Estimate(np.zeros(len(index.ids), np.float32), exact)


def _with_context(whole: Floats, best: Floats) -> Floats:
    return best + CONTEXT * whole


def _against(whole: Floats, best: Floats) -> Floats:
    return -AVERSION * BOXED * best


def _held_inside(own: float, whole: Floats, best: Floats) -> Floats:
    """A region makes up some of what the whole picture lacks of an example's `own` product.

    So nothing overtakes the example itself, and a scene that is much like it hardly moves.
    """
    return EXAMPLE * best.clip(0, MOST_HELD) * (1 - whole / own).clip(0, 1)


def implied_parts(index: Index, query: Query, thing: Floats) -> list[Floats]:
    """Where the liked pictures show the `thing` (d,) that the words ask for.

    Someone who asks for a fork and likes a dinner table means its fork.
    """
    if not (index.regions and len(liked := index.rows(query.of_whole_pictures().marked(*FOR_CONTENT)))):
        return []
    lifts, rows = (regions := index.regions(liked)).best(thing)
    return list(vectors_of(regions.codes[rows[lifts >= SHOWN_FROM]], len(thing)))


def matched_boxes(
    index: Index, rows: Integers, things: Sequence[Floats], parts: Parts | None
) -> list[Box | None]:
    """Where each image at `rows` is like the boxed `parts`, or else shows the clearest of the `things`."""
    if index.regions is None or not (things or parts):
        return [None] * len(rows)
    regions, chosen, bars = index.regions(rows), np.full(len(rows), -1), np.full(len(rows), SHOWN_FROM)
    for thing in things:
        lifts, own = regions.best(thing)
        chosen, bars = np.where(lifts >= bars, own, chosen), np.fmax(lifts, bars)
    if parts and (wanted := parts.direction(*FOR_CONTENT)).any():
        products, own = regions.best(unit := _units(wanted[None])[0])
        chosen = np.where(products - parts.region @ unit >= ALIKE_FROM, own, chosen)
    return [box_of(regions.codes[row]) if row >= 0 else None for row in chosen.tolist()]


def _mean_direction(vectors: Sequence[Floats], centre: Floats) -> Floats:
    return _units(np.reshape(vectors, (len(vectors), len(centre))) - centre).sum(axis=0) / (
        len(vectors) + PRIOR
    )


def _units(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
