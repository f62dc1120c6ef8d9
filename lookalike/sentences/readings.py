"""The ways to take a sentence whose parts may be filters or words, and the weight of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from lookalike.sentences.grammar import Sentence
from lookalike.sentences.parts import Certainty, Part

MOST_READINGS = 4  # each may cost one pass of the text model
MOST_DOUBTS = 5
MINOR = 0.02
# As a filter, and as words.
WEIGHTS = {Certainty.LIKELY: (1.0, MINOR), Certainty.EVEN: (1.0, 0.6), Certainty.UNLIKELY: (0.5, 1.0)}


@dataclass(frozen=True)
class Reading:
    parts: Sequence[Part]
    rest: str
    weight: float

    @property
    def is_minor(self) -> bool:
        """Then it adds only its clear matches, and those come after the other readings'."""
        return self.weight <= MINOR


def readings_of(sentence: Sentence, parts: Sequence[Part]) -> list[Reading]:
    """Likeliest first. The one that takes every doubtful part of `parts` for words is always among them."""
    sure = [part for part in parts if part.certainty == Certainty.SURE]
    doubts = sorted((part for part in parts if part not in sure), key=lambda part: -part.certainty)[
        :MOST_DOUBTS
    ]

    def weight(as_words: Sequence[int]) -> float:
        return prod(WEIGHTS[part.certainty][choice] for part, choice in zip(doubts, as_words, strict=True))

    *others, plainest = product((0, 1), repeat=len(doubts))
    others = sorted(others, key=weight, reverse=True)
    choices = [*others[: MOST_READINGS - 1], plainest]
    readings = []
    for as_words in sorted(choices, key=weight, reverse=True):
        filters = sure + [part for part, choice in zip(doubts, as_words, strict=True) if not choice]
        readings.append(Reading(filters, sentence.without(filters), weight(as_words)))
    return readings
