"""Method `adaptive`: the words and colours asked for are a prior, and the marks are evidence.

Scores are in nats, up to a constant. docs/research/feedback.md gives the formulas.
"""

from dataclasses import replace

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.ann.estimates import roughly
from lookalike.ranking.ann.screen import Screen
from lookalike.ranking.ann.slopes import Slope, add_rough_scores
from lookalike.ranking.ann.top_k import leading, nearest
from lookalike.ranking.feedback.choices import Choice, choices_by_page
from lookalike.ranking.feedback.diversity import varied
from lookalike.ranking.feedback.evidence import Side, Term, choices_term, kinship_term, resemblance_term
from lookalike.ranking.feedback.likeness import colour_likenesses, content_likeness
from lookalike.ranking.feedback.spaces import Space, colour_space, content_space
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_COLOUR, FOR_CONTENT, Goal, Mark, Query
from lookalike.ranking.sketch import has_sketch, rough_sketch_match, sketch_match
from lookalike.ranking.text import not_excluded, rough_not_excluded, rough_text_match, text_match
from lookalike.rows import EVERY, Rows, blocks, numbered

# Colour's say against content's at λ = 0.5. Its cosines vary twice as widely as content's, and liking some
# pictures above others is mostly about what they show.
COLOUR_IN_CONTRASTS = 0.05
COLOUR_IN_RESEMBLANCE = 0.3

# Towards each end of the slider, plain likeness to the picks takes over: nats for each unit of it at the end.
COLOUR_AT_END, CONTENT_AT_END = 120.0, 50.0
# Where words have settled the content, or a pick is for its colours, they count in the middle too.
COLOUR_IN_MIDDLE, COLOUR_WHILE_COLLECTING = 10.0, 2.0

SKETCH = 2.0  # the power of a palette's or canvas's match, against the text's probability
EXCLUSION = 3.0  # the same for the absence of excluded words
TEXT_AGAINST_CHOICES = 3.0  # the power of the text's probability, once choices among its results pull on it
TEXT_ODDS = 0.65  # the power of the text's odds for a collector
DOUBT = 1e-6  # no probability is certain, so that every score is finite

# Someone after one picture picks the few that come closest. A collector picks all that fit.
MOST_PICKS_FOR_ONE, FEWEST_PICKS_FOR_MANY = 3, 6

# Variety is worth most after the first page of choices, when least is known.
VARIETY = 8.0
VARIETY_FOR_ONE_PICK = 3.0
VARIETY_DECAY = 0.45
VARIETY_WITH_TEXT = 0.15  # words have narrowed the search already, and variety would lead away from them

# The first pass over a screened index is linear. A brief scan finds PROBES images, which are scored exactly,
# and the main scan uses the score's slope around the best of them.
PROBES, ANCHORS = 256, 32
BRIEF_SHARE, MAIN_SHARE = 0.04, 0.15  # of the dimensions


def adaptive_scores(index: Index, query: Query, rows: Rows = EVERY) -> Floats:
    """Finite at `rows`, and higher is better. Variety is sought among these rows."""
    return _Model(index, query).varied_scores(rows)


def rough_adaptive_scores(index: Index, screen: Screen, query: Query) -> Floats:
    """Float32 (n,), high wherever `adaptive_scores` is among its highest."""
    model = _Model(index, query)
    text, sketch = rough_text_match(index, query), rough_sketch_match(screen.name_levels, query)
    scores = model.prior(np.zeros(len(index.ids), np.float32), text, sketch, rough_not_excluded(query))
    if query.parts is not None:
        scores += model.content_weight * roughly(query.parts)
    for likeness in model.colours if model.scans_bands else ():
        scores += likeness.scan_bands(screen.band_levels)
    anchors: Integers = np.empty(0, np.intp)
    if model.pages:
        add_rough_scores(model.slopes(anchors), anchors, brief := scores.copy(), BRIEF_SHARE)
        probes = leading(brief, PROBES, index.remaining(query))
        anchors = probes[nearest(-model.scores(probes), ANCHORS)]
    add_rough_scores(model.slopes(anchors), anchors, scores, MAIN_SHARE)
    return scores


class _Model:
    """The weights and terms that a query has, ready to score any rows."""

    def __init__(self, index: Index, query: Query) -> None:
        self.index, self.query, self.asked = index, query.of_whole_pictures(), query
        query = self.query
        marks = {*query.latest_marks().values(), *(example.mark for example in query.examples)}
        self.has_text = has_text = bool(query.concepts) or query.phrase is not None
        balance = query.balance(
            content=has_text
            or query.parts is not None
            or (index.vectors is not None and bool(marks & {*FOR_CONTENT, Mark.UNLIKE})),
            colour=has_sketch(query) or bool(marks & {*FOR_COLOUR, Mark.UNLIKE}),
        )
        # Both sides have their full weight at λ = 0.5, and each fades towards the other's end.
        self.content_weight, self.colour_weight = min(1.0, 2 * balance), min(1.0, 2 - 2 * balance)
        self.many = collecting(self.asked) if marks or query.parts is not None else 0.0
        self.content = content_space(index) if marks and self.content_weight else None
        self.colour = colour_space(index) if marks and self.colour_weight else None
        self.pages = choices_by_page(index, query) if self.content and self.many < 1 else []
        self.terms = self._inferred(self.content) if self.content else []
        if self.content and (pull := CONTENT_AT_END * (1 - self.colour_weight) ** 2):
            self.terms += [(1, term) for term in content_likeness(self.content, index, query, pull)]

        pull = (
            self.colour_weight * self._colour_in_middle(marks)
            + COLOUR_AT_END * (1 - self.content_weight) ** 2
        )
        self.colours = colour_likenesses(self.colour, index, query, pull) if self.colour and pull else []
        self.scans_bands = self.content_weight < 1 or Mark.COLOUR in marks
        self.terms += [(1, each.term(bands_scanned=self.scans_bands)) for each in self.colours]
        # A palette and excluded words keep their say beside that pull.
        self.emphasis = max(1.0, pull / COLOUR_IN_MIDDLE) if self.colours else 1.0

    def _colour_in_middle(self, marks: set[Mark]) -> float:
        if Mark.COLOUR in marks:
            return COLOUR_IN_MIDDLE
        if self.has_text and (self.pages or self.many):
            return float(np.interp(self.many, (0, 1), (COLOUR_IN_MIDDLE, COLOUR_WHILE_COLLECTING)))
        return 0

    def _inferred(self, content: Space) -> list[tuple[float, Term]]:
        """What the marks imply of the content. Colour is only a further clue to that, and fades with it."""
        index, query, many = self.index, self.query, self.many
        sides = [Side(content, self.content_weight, 1, 1)]
        if self.colour:
            weight = self.content_weight * self.colour_weight
            sides.append(Side(self.colour, weight, COLOUR_IN_CONTRASTS, COLOUR_IN_RESEMBLANCE))
        choices = [choice for page in self.pages for choice in page]
        terms = [(1 - many, term) for term in choices_term(sides, choices)]
        if many < 1:
            terms += [
                (1 - many, term) for side in sides for term in resemblance_term(side, index, query, choices)
            ]
        if many > 0:
            terms += [(many, kinship_term(side, index, query)) for side in sides]
        return terms

    def prior(
        self, scores: Floats, text: Floats | None, sketch: Floats | None, not_excluded: Floats | float
    ) -> Floats:
        """`scores`, to which this adds what the words and colours say."""
        if self.query.excluded:
            scores += self.emphasis * EXCLUSION * _log(not_excluded)
        if text is not None:
            # One picture only has to fit the words. For a collector, the surer the better.
            fit, power = _log(text), TEXT_AGAINST_CHOICES if self.pages else 1
            if self.many:
                scores += self.content_weight * self.many * TEXT_ODDS * (fit - _log(1 - text))
            scores += np.multiply(fit, self.content_weight * (1 - self.many) * power, out=fit)
        if sketch is not None:
            scores += self.emphasis * self.colour_weight * SKETCH * np.log(sketch)
        return scores

    def scores(self, rows: Rows) -> Floats:
        index, query = self.index, self.query
        numbers = numbered(rows, len(index.ids))
        text, sketch = text_match(index, query, rows), sketch_match(index, query, rows)
        scores = self.prior(np.zeros(len(numbers)), text, sketch, not_excluded(query, rows))
        if query.parts is not None:
            scores += self.content_weight * query.parts[rows]
        for block in blocks(len(scores)):
            part = block if rows is EVERY else numbers[block]
            for weight, term in self.terms:
                scores[block] += weight * term.scores(part)
        return scores

    def varied_scores(self, rows: Rows) -> Floats:
        scores, penalty = self.scores(rows), (1 - self.many) * _variety(self.pages)
        penalty *= VARIETY_WITH_TEXT if self.has_text else 1
        if not (penalty and self.content):
            return scores
        share = self.content_weight / (1 + COLOUR_IN_CONTRASTS * self.colour_weight)
        return varied(scores, self.content, self.index.remaining(self.asked), share * penalty, rows)

    def slopes(self, anchors: Integers) -> list[Slope]:
        weighted = ((weight, slope) for weight, term in self.terms for slope in term.slopes(anchors))
        return [replace(slope, direction=weight * slope.direction) for weight, slope in weighted]


def collecting(query: Query) -> float:
    """From 0, for finding one picture, to 1, for collecting many: by the most picks made in one round."""
    if query.goal != Goal.AUTO:
        return float(query.goal == Goal.MANY)
    liked = set(query.marked(*FOR_CONTENT, *FOR_COLOUR))
    most = max((len(liked.intersection(turn.marks)) for turn in query.rounds), default=0)
    return float(np.interp(most, (MOST_PICKS_FOR_ONE, FEWEST_PICKS_FOR_MANY), (0, 1)))


def _variety(pages: list[list[Choice]]) -> float:
    """The penalty for repeating content. A lone pick is weaker evidence, which all of it would drown."""
    counts = (sum(len(choice.chosen) for choice in page if choice.mark in FOR_CONTENT) for page in pages)
    if not (picks := [count for count in counts if count]):
        return 0.0
    return (VARIETY if picks[0] > 1 else VARIETY_FOR_ONE_PICK) * VARIETY_DECAY ** (len(picks) - 1)


def _log(probabilities: Floats | float) -> Floats:
    values = np.asarray(np.maximum(probabilities, 0))
    values += DOUBT
    return np.log(values, out=values)
