"""Concepts for a collection that has captions but no labels: the words that its captions keep using."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Flags
from lookalike.semantics.languages import LANGUAGES, Language, content_words, usual_language

# Each further word blurs search by example a little, because the loop's distance sums over all concepts.
MOST_CONCEPTS = 50

_SAMPLE = 20_000
_FEWEST_CAPTIONS = 2
_SHORTEST = 3
_LONGEST = 30
# A word in more than this share of the captions is a credit line or a template, and tells nothing apart.
_BOILERPLATE_SHARE = 0.6
_ABOUT_THE_FILE = """aufnahme bild camera copy copyright courtesy credit description digital dsc dscf dscn
    file foto image imagen img immagine jpeg jpg photo photograph picture png reserved rights scan screenshot
    untitled"""


@dataclass(frozen=True, eq=False)
class CaptionConcepts:
    """`concepts` (c,), and the content words of each as `phrases` (c,), in the usual one of the LANGUAGES."""

    concepts: NDArray[np.str_]
    phrases: NDArray[np.str_]
    language: int

    @property
    def names(self) -> list[str]:
        return self.concepts.tolist()

    def mentions(self, captions: Sequence[str]) -> Flags:
        """(k, c): whether each of `captions` has each concept, or its plural."""
        wanted, by_first_word = self._lookup
        mentions = np.zeros((len(captions), len(self.concepts)), dtype=bool)
        for row, caption in enumerate(captions):
            if not caption:
                continue
            words, language = content_words(caption, LANGUAGES[self.language])
            forms = [{word, _singular(word, language, wanted)} for word in words]
            for start, first in enumerate(forms):
                for column, phrase in (entry for word in first for entry in by_first_word.get(word, ())):
                    following = forms[start : start + len(phrase)]
                    if len(following) == len(phrase) and all(map(set.__contains__, following, phrase)):
                        mentions[row, column] = True
        return mentions

    @cached_property
    def _lookup(self) -> tuple[set[str], dict[str, list[tuple[int, list[str]]]]]:
        phrases = [phrase.split() for phrase in self.phrases.tolist()]
        by_first_word = defaultdict(list)
        for column, phrase in enumerate(phrases):
            if phrase:
                by_first_word[phrase[0]].append((column, phrase))
        return {word for phrase in phrases for word in phrase}, by_first_word


def named_concepts(names: Sequence[str], captions: Sequence[str]) -> CaptionConcepts:
    """`names`, which may be phrases, to be looked for in captions like these."""
    usual = usual_language(_sample(captions))
    phrases = [" ".join(content_words(name, usual)[0]) for name in names]
    return CaptionConcepts(np.array(names, dtype=str), np.array(phrases, dtype=str), LANGUAGES.index(usual))


def learn_caption_concepts(captions: Sequence[str]) -> CaptionConcepts:
    """Up to MOST_CONCEPTS words of `captions`, commonest first.

    A word must occur in captions that differ, because cameras and batch edits stamp one text on many files.
    """
    sample = _sample(captions)
    usual = usual_language(sample)
    texts = {(tuple(words), language) for words, language in (content_words(text, usual) for text in sample)}
    seen = {word for words, _ in texts for word in words}
    singulars = {
        language: {word: _singular(word, language, seen) for word in seen}
        for language in {language for _, language in texts}
    }
    spread = Counter(word for words, language in texts for word in {singulars[language][w] for w in words})
    most = max(_FEWEST_CAPTIONS, _BOILERPLATE_SHARE * len(texts))
    ranked = sorted((-count, word) for word, count in spread.items() if _FEWEST_CAPTIONS <= count <= most)
    dull = set(_ABOUT_THE_FILE.split())
    names = [word for _, word in ranked if _is_readable(word) and _singular(word, usual, dull) not in dull]
    # Colour has a descriptor of its own, and words like "sitting" make unlike pictures look alike.
    names = [word for word in names if not usual.vague.fullmatch(word)]
    return named_concepts(names[:MOST_CONCEPTS], captions)


def _sample(captions: Sequence[str]) -> list[str]:
    distinct = [caption for caption in dict.fromkeys(captions) if caption]
    return distinct[:: len(distinct) // _SAMPLE + 1]


def _singular(word: str, language: Language, known: Container[str]) -> str:
    """Only a singular that is `known` counts, which spares words like "bus" and "grass"."""
    for plural, single in language.plurals:
        if word.endswith(plural):
            singular = word.removesuffix(plural) + single
            if len(singular) >= _SHORTEST and singular in known:
                return singular
    return word


def _is_readable(word: str) -> bool:
    # From Hangul and kana onwards, a character is a syllable or a whole word.
    return (_SHORTEST if word[0] < "\u3000" else 2) <= len(word) <= _LONGEST
