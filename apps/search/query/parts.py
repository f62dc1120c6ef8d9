"""What a search asks of pictures' regions: the things that its words name, and parts that were boxed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from apps.search.query.corpus import Member
from apps.search.query.parser import Meaning
from lookalike.arrays import Floats
from lookalike.imaging.cropping import Box
from lookalike.ranking.ann.estimates import PerImage
from lookalike.ranking.feedback.parts import Part, Parts, implied_parts, matched_boxes
from lookalike.ranking.query import Mark, Method, Query
from lookalike.regions.codes import part_within


@dataclass(frozen=True, eq=False)
class Sought:
    """In collections that are ranked together."""

    things: dict[Member, list[Floats]]  # the directions (d,) of what the words name
    parts: Parts | None = None

    @classmethod
    def by_words(cls, members: Sequence[Member], meaning: Meaning | None) -> "Sought":
        texts = [*filter(None, {*meaning.concepts, meaning.described})] if meaning else []
        found = {member: map(member.generation.thing, sorted(texts)) for member in members}
        return cls({member: [each for each in own if each is not None] for member, own in found.items()})

    def with_marks(self, query: Query, boxed: Sequence[Part]) -> "Sought":
        """The collections must share an encoder, or else lack one."""
        indexes = [member.generation.index for member in self.things]
        if query.method != Method.ADAPTIVE or not all(index.regions for index in indexes):
            return self
        implied = [
            part
            for index, things in zip(indexes, self.things.values(), strict=True)
            for thing in things
            for part in implied_parts(index, query, thing)
        ]
        cut_out = [Part(each.part, each.mark) for each in query.examples if each.part is not None]
        return replace(self, parts=Parts.among(indexes, [*boxed, *cut_out], implied, query))

    def evidence(self, member: Member) -> PerImage | None:
        return self.parts.evidence(member.generation.index) if self.parts else None

    def boxes(self, ids: Sequence[int]) -> dict[int, Box | None]:
        """The region in which each of `ids` that is here matched."""
        boxes: dict[int, Box | None] = {}
        for member, things in self.things.items():
            rows = (index := member.generation.index).rows(ids)
            boxes |= zip(
                index.ids[rows].tolist(), matched_boxes(index, rows, things, self.parts), strict=True
            )
        return boxes


def boxed_parts(query: Query, holders: Mapping[int, Member]) -> dict[int, Part]:
    """By image id. A mark that is missing here counts for its whole picture, as one for colours does."""
    marks, parts = query.latest_marks(), {}
    for pk, box in query.latest_boxes().items():
        index = holders[pk].generation.index if pk in holders else None
        if index and index.regions and marks[pk] != Mark.COLOUR:
            codes = index.regions(index.rows(np.array([pk]))).codes
            if len(codes):
                parts[pk] = Part(part_within(codes, box, index.means.shape[1]), marks[pk])
    return parts
