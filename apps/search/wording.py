"""Reading a searcher's words: concepts, free text, exact words, exclusions, or a description of colours."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from apps.indexing.generations import Generation, concept_key
from apps.indexing.labellers import NEEDS_LABELS
from apps.library import exact_words
from lookalike.arrays import Flags, Floats
from lookalike.errors import UserError
from lookalike.ranking.estimates import PerImage, derived
from lookalike.ranking.merging import with_exact_words
from lookalike.ranking.query import Canvas
from lookalike.ranking.sketch_words import sketch_from_words

SUGGESTIONS = 5
MOST_EXCLUDED = 10
STRONG = 0.5
_EXCLUSION = re.compile(r'(?<!\S)-(?:["“„]([^"“”]+)["”“]|([^\W\d][^\s,]*))')


class UnknownConceptError(UserError):
    def __init__(self, text: str, generation: Generation) -> None:
        names = {concept_key(name): name for name in generation.manifest.concepts}
        self.text = text
        self.complaint = f"This collection has no concept “{text}”." if names else NEEDS_LABELS
        self.suggestions = [names[key] for key in _nearest_spellings(concept_key(text), list(names))]
        advice = f" The nearest are: {', '.join(self.suggestions)}." if names else ""
        super().__init__(self.complaint + advice)


@dataclass(frozen=True)
class Meaning:
    """What some words ask of a collection's n images."""

    concepts: list[int]  # those that the words name
    match: PerImage  # (n,) in [0, 1]
    strong: Flags  # the images for which there is real evidence
    named: Flags | None = None  # the images whose name or metadata has the words
    identified: Flags | None = None  # and those that the words identify exactly, if any


@dataclass(frozen=True)
class Wording:
    wanted: Meaning | None
    excluded: list[PerImage]
    canvas: Canvas | None


def read_words(generation: Generation, text: str, chosen: Sequence[str], *, with_location: bool) -> Wording:
    unwanted = [quoted or word for quoted, word in _EXCLUSION.findall(text)]
    if len(unwanted) > MOST_EXCLUDED:
        raise UserError(f"A search may exclude at most {MOST_EXCLUDED} words.")
    text = " ".join(_EXCLUSION.sub(" ", text).split())
    canvas = sketch_from_words(text)
    parts = [_meaning(generation, text, with_location)] if text and not canvas else []
    parts += [_of_concepts(generation, [concept_number(generation, name)]) for name in chosen]
    excluded = [_meaning(generation, words, with_location, absolute=True).match for words in unwanted]
    return Wording(_joined(parts) if parts else None, excluded, canvas)


def concept_number(generation: Generation, name: str) -> int:
    if (number := generation.concept_numbers.get(concept_key(name))) is None:
        raise UnknownConceptError(name, generation)
    return number


def _meaning(generation: Generation, text: str, with_location: bool, *, absolute: bool = False) -> Meaning:
    numbers, whole = generation.concept_numbers, concept_key(text)
    identified, named = (
        generation.flagged(look(text, with_location=with_location))
        for look in (exact_words.identified_by, exact_words.containing)
    )
    # "horse, grass" names two concepts. "a horse, running" is free text, commas and all.
    keys = [whole] if whole in numbers else list(filter(None, map(concept_key, text.split(","))))
    trust = 1.0
    if keys and all(key in numbers for key in keys):
        seen = _of_concepts(generation, [numbers[key] for key in keys])
    elif match := generation.match(text):
        trust = 1.0 if absolute else match.best
        seen = Meaning([], match.absolute if absolute else match.relative, match.likely)
    elif mentioned := _mentioned(whole, list(numbers)):
        seen = _of_concepts(generation, [numbers[key] for key in mentioned])
    elif named.any() or identified.any():
        seen = Meaning([], np.zeros(len(generation)), named)
    else:
        raise UnknownConceptError(text, generation)
    merged = with_exact_words(seen.match, trust, named, identified)
    strong = identified if identified.any() else seen.strong | named
    return Meaning(
        seen.concepts,
        merged,
        strong,
        named | identified,
        identified if identified.any() else None,
    )


def _of_concepts(generation: Generation, numbers: list[int]) -> Meaning:
    probabilities = generation.read("content", numbers)
    match = probabilities[0] if len(numbers) == 1 else probabilities.mean(axis=0, dtype=np.float64)
    return Meaning(numbers, match, probabilities.min(axis=0) > STRONG)


def _joined(parts: list[Meaning]) -> Meaning:
    """Eq. 2 for several wishes: each concept, and any free text, is one entry of q."""
    weights = [max(len(part.concepts), 1) for part in parts]

    def mean(*matches: Floats) -> Floats:
        return np.average(np.array(matches), axis=0, weights=weights)

    return Meaning(
        concepts=[number for part in parts for number in part.concepts],
        match=derived(mean, *(part.match for part in parts)) if len(parts) > 1 else parts[0].match,
        strong=reduce(np.logical_and, (part.strong for part in parts)),
        named=parts[0].named,
        identified=parts[0].identified,
    )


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
