"""Method `adaptive`: the words and colours asked for are a prior, and the marks are evidence.

Scores are in nats, up to a constant. docs/feedback.md gives the formulas.
"""

import numpy as np

from lookalike.arrays import Floats
from lookalike.ranking.choices import Choice, choices_by_page
from lookalike.ranking.evidence import Side, choice_term, kinship_term, resemblance_term
from lookalike.ranking.index import Index
from lookalike.ranking.query import FOR_COLOUR, FOR_CONTENT, Goal, Mark, Query
from lookalike.ranking.rows import blocks
from lookalike.ranking.sketch import sketch_match
from lookalike.ranking.spaces import colour_space, content_space
from lookalike.ranking.text import not_excluded, text_match
from lookalike.ranking.variety import varied

# Colour's say against content's at λ = 0.5. Its cosines vary twice as widely as content's, and liking some
# pictures above others is mostly about what they show.
COLOUR_IN_CONTRASTS = 0.05
COLOUR_IN_RESEMBLANCE = 0.3

SKETCH = 2.0  # the power of a palette's or canvas's match, against the text's probability
EXCLUSION = 3.0  # the same for the absence of excluded words
TEXT_ODDS = 0.65  # the power of the text's odds for a collector
DOUBT = 1e-6  # no probability is certain, so that every score is finite

# Someone after one picture picks the few that come closest. A collector picks all that fit.
MOST_PICKS_FOR_ONE, FEWEST_PICKS_FOR_MANY = 3, 6

# Variety is worth most after the first page of choices, when least is known.
VARIETY = 8.0
VARIETY_FOR_ONE_PICK = 3.0
VARIETY_DECAY = 0.45


def adaptive_scores(index: Index, query: Query) -> Floats:
    """(n,), finite, higher is better."""
    text, sketch = text_match(index, query), sketch_match(index, query)
    marks = {*query.latest_marks().values(), *(example.mark for example in query.examples)}
    balance = query.balance(
        content=text is not None or (index.vectors is not None and bool(marks & {*FOR_CONTENT, Mark.UNLIKE})),
        colour=sketch is not None or bool(marks & {*FOR_COLOUR, Mark.UNLIKE}),
    )
    # Both sides have their full weight at λ = 0.5, and each fades towards the other's end.
    content_weight, colour_weight = min(1.0, 2 * balance), min(1.0, 2 - 2 * balance)
    many = collecting(query) if marks else 0.0

    scores = np.zeros(len(index.ids)) + EXCLUSION * _log(not_excluded(query))
    if text is not None:
        # One picture only has to fit the words. For a collector, the surer the better.
        odds = TEXT_ODDS * (_log(text) - _log(1 - text))
        scores += content_weight * ((1 - many) * _log(text) + many * odds)
    if sketch is not None:
        scores += colour_weight * SKETCH * np.log(sketch)
    if not marks:
        return scores

    content = content_space(index)
    sides = [Side(content, content_weight, 1, 1)] if content and content_weight else []
    if colour_weight:
        # Colour regains its full say as content fades, which spreads the change over the slider's length.
        says = (say**content_weight for say in (COLOUR_IN_CONTRASTS, COLOUR_IN_RESEMBLANCE))
        sides.append(Side(colour_space(index), colour_weight, *says))
    pages = choices_by_page(index, query) if many < 1 else []
    choices = [choice for page in pages for choice in page]
    terms = [(1 - many, term) for choice in choices for term in choice_term(sides, choice)]
    if many < 1:
        terms += [(1 - many, resemblance_term(side, index, query, choices)) for side in sides]
    if many > 0:
        terms += [(many, kinship_term(side, index, query)) for side in sides]
    for block in blocks(len(scores)):
        for weight, term in terms:
            scores[block] += weight * term(block)

    penalty = (1 - many) * _variety(pages)
    if not (penalty and content and content_weight):
        return scores
    share = content_weight / sum(side.weight * side.in_contrasts for side in sides)
    return varied(scores, content, index.remaining(query), share * penalty)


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
    return np.log(np.maximum(probabilities, 0) + DOUBT)
