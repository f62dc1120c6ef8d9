"""Class posteriors of captions: logistic regression on LDA topics or on TF-IDF, chosen by validation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.rows import blocks
from lookalike.semantics.languages import LANGUAGES, content_words, usual_language
from lookalike.semantics.ris.lda import learn_topics, topic_proportions
from lookalike.semantics.ris.posteriors import Classifier, Features, sample_rows, train_classifier

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TRAINING_ROWS = 12_000

_MOST_TERMS = 8192
_GRAM = 4

Texts = Sequence[list[str]]


class TextModel(StrEnum):
    LDA = "LDA topics"
    TF_IDF = "TF-IDF"
    GIVEN = "precomputed features"


TEXT_MODELS = (TextModel.TF_IDF, TextModel.LDA)


@dataclass(frozen=True, eq=False)
class Terms:
    """Words, or with `grams` their runs of characters too, and their inverse frequencies `rarities` (v,).

    They are `joined` by spaces, because an array would pad every term to the length of the longest.
    """

    joined: str
    rarities: Floats
    grams: bool

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.joined.split())}

    def counts(self, texts: Texts) -> "csr_array":
        """Float32 (n, v). Each distinct word is split once."""
        words = {word: row for row, word in enumerate(sorted({word for text in texts for word in text}))}
        return _tally(texts, words) @ _tally([_split(word, self.grams) for word in words], self._columns)

    def occur_in(self, texts: Texts) -> Flags:
        return np.diff(self.counts(texts).indptr) > 0

    def features(self, texts: Texts) -> "csr_array":
        """TF-IDF: unit rows (n, v) of log term frequency times inverse document frequency."""
        weights = self.counts(texts)
        weights.data = (1 + np.log(weights.data)) * self.rarities[weights.indices]
        weights.data /= np.repeat(np.sqrt((weights * weights).sum(axis=1)), np.diff(weights.indptr))
        return weights


@dataclass(frozen=True, eq=False)
class Topics:
    """LDA's `likelihoods` (v, topics) of `words`."""

    words: Terms
    likelihoods: Floats

    def features(self, texts: Texts) -> Floats:
        return np.sqrt(topic_proportions(self.words.counts(texts), self.likelihoods))


@dataclass(frozen=True, eq=False)
class TextPosteriors:
    """`posteriors` (n, c), which hold for the `captioned` (n,) rows."""

    captioned: Flags
    posteriors: Floats


@dataclass(frozen=True, eq=False)
class CaptionClassifier:
    """A `classifier` of `topics`, or else of TF-IDF over `terms`, in the usual one of the LANGUAGES."""

    language: int
    terms: Terms
    topics: Topics | None
    classifier: Classifier

    def read(self, captions: Sequence[str]) -> TextPosteriors:
        """A caption that shares no term with the training captions is no evidence, and counts as none."""
        captioned = np.zeros(len(captions), dtype=bool)
        posteriors = np.zeros((len(captions), len(self.classifier.intercepts)), dtype=np.float32)
        written = np.flatnonzero([bool(caption.strip()) for caption in captions])
        for block in blocks(len(written)):
            rows = written[block]
            texts = [content_words(captions[row], LANGUAGES[self.language])[0] for row in rows]
            captioned[rows] = self.terms.occur_in(texts)
            posteriors[rows] = self.classifier.posteriors((self.topics or self.terms).features(texts))
        return TextPosteriors(captioned, posteriors)


@dataclass(frozen=True, eq=False)
class TextSemantics(TextPosteriors):
    """Texts classified by what some of them teach. The posteriors of those `rows` (t,) are out-of-fold.

    For the training rows, `fitted` (t, c) is the classifier's own output, and `features` (t, f) its input.
    """

    model: TextModel
    rows: Integers
    fitted: Floats
    features: Features
    classifier: CaptionClassifier | None = None


def classify_captions(
    captions: Sequence[str],
    labels: Flags,
    *,
    models: Iterable[TextModel] = TEXT_MODELS,
    seed: int = 0,
) -> TextSemantics | None:
    """Learn from the `captions` of rows with `labels` (n, c). None unless two of them differ usefully."""
    written = np.array([bool(caption.strip()) for caption in captions], dtype=bool)
    rows = sample_rows(labels, written & labels.any(axis=1), TRAINING_ROWS, seed=seed)
    language = usual_language([captions[row] for row in rows])
    texts = [content_words(captions[row], language)[0] for row in rows]
    terms = _learn_terms(texts, grams=True)
    known = terms.occur_in(texts)
    rows, texts = rows[known], [text for text, usable in zip(texts, known, strict=True) if usable]
    if len({tuple(text) for text in texts}) < 2 or len(np.unique(labels[rows], axis=0)) < 2:
        return None
    trials = []
    for model in models:
        topics = _learn_topics(texts, seed) if model == TextModel.LDA else None
        features = (topics or terms).features(texts)
        trials.append((train_classifier(features, labels[rows], seed=seed), model, topics, features))
    best, model, topics, features = min(trials, key=lambda trial: trial[0].loss)
    classifier = CaptionClassifier(LANGUAGES.index(language), terms, topics, best.classifier)
    read = classifier.read(captions)
    fitted, read.posteriors[rows] = read.posteriors[rows], best.held_out
    return TextSemantics(read.captioned, read.posteriors, model, rows, fitted, features, classifier)


def classify_text_features(features: Floats, labels: Flags, *, seed: int = 0) -> TextSemantics | None:
    """As `classify_captions`, for precomputed `features` (n, t). A row of zeros has no text."""
    captioned = np.any(features != 0, axis=1)
    rows = sample_rows(labels, captioned & labels.any(axis=1), TRAINING_ROWS, seed=seed)
    if len(rows) < 2:
        return None
    best = train_classifier(features[rows], labels[rows], seed=seed)
    posteriors = best.classifier.posteriors(features)
    fitted, posteriors[rows] = posteriors[rows], best.held_out
    return TextSemantics(captioned, posteriors, TextModel.GIVEN, rows, fitted, features[rows])


def _learn_terms(texts: Texts, *, grams: bool) -> Terms:
    """The commonest terms that at least two of `texts` share."""
    terms = {word: _split(word, grams) for word in {word for text in texts for word in text}}
    spread = Counter(term for text in texts for term in {term for word in text for term in terms[word]})
    shared = sorted((-count, term) for term, count in spread.items() if count > 1)[:_MOST_TERMS]
    rarities = np.array([1 + np.log(len(texts) / spread[term]) for _, term in shared], np.float32)
    return Terms(" ".join(term for _, term in shared), rarities, grams)


def _learn_topics(texts: Texts, seed: int) -> Topics:
    words = _learn_terms(texts, grams=False)
    shuffled = words.counts(texts)[np.random.default_rng(seed).permutation(len(texts))]
    return Topics(words, learn_topics(shuffled, seed=seed))


def _tally(lists: Texts, columns: dict[str, int]) -> "csr_array":
    from scipy.sparse import csr_array

    found = [[columns[item] for item in items if item in columns] for items in lists]
    indices = np.array([column for row in found for column in row], dtype=np.int32)
    starts = np.cumsum([0, *map(len, found)], dtype=np.int32)
    return csr_array((np.ones(len(indices), np.float32), indices, starts), shape=(len(found), len(columns)))


def _split(word: str, grams: bool) -> list[str]:
    """Runs of characters match inflections and compounds without knowing the language."""
    if not grams:
        return [word]
    marked = f"<{word}>"
    runs = (marked[start : start + _GRAM] for start in range(len(marked) - _GRAM + 1))
    return list(dict.fromkeys([marked, *runs]))
