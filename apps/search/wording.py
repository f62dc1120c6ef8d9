"""Reading a searcher's words as concepts, or as free text."""

import difflib
import re
from collections.abc import Sequence

from apps.indexing.generations import Generation, concept_key
from apps.indexing.labellers import NEEDS_LABELS
from lookalike.arrays import Floats
from lookalike.errors import UserError

SUGGESTIONS = 5


class UnknownConceptError(UserError):
    def __init__(self, text: str, generation: Generation) -> None:
        names = {concept_key(name): name for name in generation.manifest.concepts}
        self.complaint = f"This collection has no concept “{text}”." if names else NEEDS_LABELS
        self.suggestions = [names[key] for key in _nearest_spellings(concept_key(text), list(names))]
        advice = f" The nearest are: {', '.join(self.suggestions)}." if names else ""
        super().__init__(self.complaint + advice)


def read_words(generation: Generation, text: str, chosen: Sequence[str]) -> tuple[list[int], Floats | None]:
    """The numbers of the concepts that are named, and each image's probability for any free text."""
    numbers = generation.concept_numbers
    keys = [concept_key(name) for name in chosen]
    if unknown := [name for name, key in zip(chosen, keys, strict=True) if key not in numbers]:
        raise UnknownConceptError(unknown[0], generation)

    # "horse, grass" names two concepts. "a horse, running" is free text, commas and all.
    whole, phrase = concept_key(text), None
    parts = [whole] if whole in numbers else list(filter(None, map(concept_key, text.split(","))))
    if all(part in numbers for part in parts):
        keys += parts
    elif (phrase := generation.phrase_probabilities(" ".join(text.split()))) is None:
        if not (mentioned := _mentioned(whole, list(numbers))):
            raise UnknownConceptError(text, generation)
        keys += mentioned
    return sorted({numbers[key] for key in keys}), phrase


def _mentioned(text: str, keys: list[str]) -> list[str]:
    """The concepts that stand in `text` as whole words. "hot air balloon" is not also "balloon"."""
    if not keys:
        return []
    longest_first = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    return re.findall(rf"(?<!\w)({longest_first})(?:e?s)?(?!\w)", text)


def _nearest_spellings(text: str, keys: list[str]) -> list[str]:
    attempts = [text[:100], *text.split()[:10]]

    def likeness(key: str) -> float:
        return max(difflib.SequenceMatcher(None, attempt, key).ratio() for attempt in attempts)

    return sorted(keys, key=likeness, reverse=True)[:SUGGESTIONS]
