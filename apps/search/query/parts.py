"""What a search asks of pictures' regions: the things that its words name, and parts that were boxed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from apps.search.query.corpus import Member
from apps.search.query.parser import Meaning
from lookalike.arrays import Floats
from lookalike.imaging.cropping import Box
from lookalike.ranking.feedback.parts import Part, matched_boxes, part_evidence, wanted_direction
from lookalike.ranking.query import Mark, Method, Query
from lookalike.regions.codes import part_within


@dataclass(frozen=True, eq=False)
class Sought:
    """Directions (d,) in one collection's space."""

    member: Member
    things: list[Floats]
    wanted: Floats | None

    @classmethod
    def of(cls, member: Member, meaning: Meaning | None, parts: Sequence[Part]) -> "Sought":
        generation = member.generation
        if generation.index.regions is None:
            return cls(member, [], None)
        texts = dict.fromkeys([*meaning.concepts, meaning.described] if meaning else ())
        things = [each for text in texts if text and (each := generation.thing(text)) is not None]
        return cls(member, things, wanted_direction(generation.index, parts))

    def asked(self, query: Query) -> Query:
        if query.method != Method.ADAPTIVE:
            return query
        thing = self.things[0] if self.things else None
        return replace(query, parts=part_evidence(self.member.generation.index, query, self.wanted, thing))

    def boxes(self, ids: Sequence[int]) -> dict[int, Box | None]:
        """For those of `ids` that are here."""
        rows = (index := self.member.generation.index).rows(ids)
        boxes = matched_boxes(index, rows, self.wanted, self.things)
        return dict(zip(index.ids[rows].tolist(), boxes, strict=True))


def boxed_parts(query: Query, holders: Mapping[int, Member]) -> dict[int, Part]:
    """By image id. A mark that is missing here counts for its whole picture, as one for colours does."""
    marks, parts = query.latest_marks(), {}
    for pk, box in query.latest_boxes().items():
        index = holders[pk].generation.index if pk in holders else None
        if index and index.regions and marks[pk] != Mark.COLOUR:
            codes = index.regions(index.rows(np.array([pk]))).codes
            if len(codes):
                parts[pk] = Part(part_within(codes, box, len(index.mean_region)), marks[pk])
    return parts
