"""Plain likeness to the picks, which each end of the slider asks for. What was passed over plays no part."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.ann.levels import rough_shortfall
from lookalike.ranking.ann.slopes import Slope
from lookalike.ranking.feedback.evidence import Term, cosine_term
from lookalike.ranking.feedback.spaces import Space
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_COLOUR, Example, Mark, Query
from lookalike.rows import Rows
from lookalike.stacks import Bins

LAYOUT = 0.2  # the cosine of 3 x 3 layouts, against Eq. 3, whose bands cannot tell left from right
REJECTION = 0.25  # a rejected picture's colours, against a liked one's
BANDS_AS_COSINE = 0.4  # how far Eq. 3 falls as that cosine rises by one, where a scan of the bands is spared


@dataclass(frozen=True, eq=False)
class ColourLikeness:
    """To some pictures, by colour and layout: `weight` times (LAYOUT times the mean cosine, less Eq. 3)."""

    index: Index
    space: Space
    rows: Integers
    examples: list[Example]
    weight: float

    def term(self, *, bands_scanned: bool) -> Term:
        directions = self.space.directions(self.rows, self.examples)  # none, of an example without a layout
        direction = self.weight * directions.sum(axis=0) / max(len(directions), 1)
        layout, bands = cosine_term(self.space, LAYOUT * direction), [each.colour for each in self.examples]

        def scores(rows: Rows) -> Floats:
            distances = self.index.colour.mean_distance(self.rows, bands, rows)
            return layout.scores(rows) - (0 if distances is None else self.weight * distances)

        slope = Slope(self.space, (LAYOUT + (0 if bands_scanned else BANDS_AS_COSINE)) * direction)
        return Term(scores, lambda rows: [slope])

    def scan_bands(self, levels: Bins) -> Floats:
        """Float32 (n,): about the part that Eq. 3 has in `term`."""
        bands = np.vstack([self.index.colour.at(self.rows).T, *(each.colour for each in self.examples)])
        return np.float32(-self.weight) * rough_shortfall(bands, levels)


def colour_likenesses(space: Space, index: Index, query: Query, weight: float) -> list[ColourLikeness]:
    """Towards what is liked for its colours, and away from what is rejected."""
    likenesses = (
        ColourLikeness(
            index, space, index.rows(query.marked(*marks)), query.examples_marked(*marks), share * weight
        )
        for marks, share in ((FOR_COLOUR, 1), ((Mark.UNLIKE,), -REJECTION))
    )
    return [each for each in likenesses if len(each.rows) or each.examples]


def content_likeness(space: Space, index: Index, query: Query, weight: float) -> list[Term]:
    """The mean cosine to what is liked for its content."""
    directions = space.directions(index.rows(query.marked(*space.likes)), query.examples_marked(*space.likes))
    return [cosine_term(space, weight * directions.mean(axis=0))] if len(directions) else []
