"""Reading a page's marks as choices, and how likely they are if an image is the one in the searcher's mind.

This is the user model of PicHunter (Cox, Miller, Minka, Papathomas and Yianilos 2000), with similarities
standardised over the page.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.ranking.index import Index
from lookalike.ranking.query import Mark, Query

NOISE = 0.45  # of the searcher's judgement, in standard deviations of the page's similarities
FLATTEST = 0.14  # joins that deviation, so that a page of equally unlike pictures says little
LAPSE = 0.002  # the chance that a mark is a slip, which bounds the harm of one
REJECTION = 0.5  # the worth of a rejection, in picks

# A page is worth at most this many picks, because one person's many marks are not independent.
MOST_WORTH = 3
# These bound the work: the latest choices count, each among the rivals that stood nearest on the page.
MOST_CHOICES = 12
MOST_CHOSEN = 8
MOST_RIVALS = 30

NUDGE = 1e-3  # the step of a finite difference


@dataclass(frozen=True, eq=False)
class Choice:
    """The images at rows `chosen` got `mark` on one page, and those at `rivals` did not."""

    mark: Mark
    chosen: Integers
    rivals: Integers

    @property
    def rows(self) -> Integers:
        return np.concatenate([self.chosen, self.rivals])

    def log_likelihood(self, similarities: Floats) -> Floats:
        """(m,) for m images that might be the target, given their `similarities` (k, m) to `rows`.

        Each pick beats the rivals by Luce's rule. Each rejection does so with the similarities reversed.
        """
        count, rejecting = len(self.chosen), self.mark == Mark.UNLIKE
        centred = similarities - similarities.mean(axis=0)
        scale = NOISE * np.sqrt(np.square(centred).mean(axis=0) + FLATTEST**2)
        odds = np.exp(centred / (-scale if rejecting else scale))
        chances = odds[:count] / (odds[:count] + odds[count:].sum(axis=0))
        worth = min(count, len(self.rivals), MOST_WORTH) * (REJECTION if rejecting else 1)
        return worth * np.log((1 - LAPSE) * chances + LAPSE / (1 + len(self.rivals))).mean(axis=0)

    def gradient(self, similarities: Floats) -> Floats:
        """(k,): how `log_likelihood` grows with each of `similarities` (k, m), on average over the m."""
        count = len(similarities)
        nudged = similarities[:, None, :] + NUDGE * np.eye(count)[:, :, None]
        after = self.log_likelihood(nudged.reshape(count, -1)).reshape(count, -1)
        return (after - self.log_likelihood(similarities)).mean(axis=1) / NUDGE


def choices_by_page(index: Index, query: Query) -> list[list[Choice]]:
    """The choices of each page that has any, latest page first.

    A pick's rivals were shown and not picked. A rejection's were shown and not marked. A mark counts on the
    page where it was last given. A pick for colours alone is no choice: it asks for those very colours.
    """
    latest = query.latest_marks()
    pages: list[list[Choice]] = []
    pending = dict(latest)
    for turn in reversed(query.rounds):
        marks = {image: pending.pop(image) for image in turn.marks if image in pending}
        if not (marks and len(turn.shown)):
            continue
        rows = index.rows(dict.fromkeys([*turn.shown, *marks]))
        shown, page = index.ids[rows].tolist(), []
        for mark in sorted(set(marks.values()) - {Mark.COLOUR}):
            beaten = (None,) if mark == Mark.UNLIKE else (None, Mark.UNLIKE)
            chosen = [place for place, image in enumerate(shown) if marks.get(image) == mark][:MOST_CHOSEN]
            rivals = [place for place, image in enumerate(shown) if latest.get(image) in beaten]
            if chosen and rivals:
                page.append(Choice(mark, rows[chosen], rows[_nearest_places(rivals, chosen)]))
        if sum(map(len, pages)) + len(page) > MOST_CHOICES:
            break
        if page:
            pages.append(page)
    return pages


def _nearest_places(rivals: Sequence[int], chosen: Sequence[int]) -> Integers:
    """On a long page, the searcher has surely looked at what stands beside the marks."""
    gaps = np.abs(np.subtract.outer(rivals, chosen)).min(axis=1)
    return np.take(rivals, np.argsort(gaps, kind="stable")[:MOST_RIVALS])
