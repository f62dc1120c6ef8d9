"""Class posteriors of captions: logistic regression on LDA topics or on TF-IDF, chosen by validation."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.rows import blocks
from lookalike.semantics.languages import content_words, usual_language
from lookalike.semantics.ris.posteriors import Features, sample_rows, train_classifier
from lookalike.semantics.ris.topics import learn_topics, topic_proportions

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TRAINING_ROWS = 12_000

_MOST_TERMS = 8192
_GRAM = 4

Texts = Sequence[list[str]]
Describe = Callable[[Texts], Features]


class TextModel(StrEnum):
    LDA = "LDA topics"
    TF_IDF = "TF-IDF"
    GIVEN = "precomputed features"


TEXT_MODELS = (TextModel.TF_IDF, TextModel.LDA)


@dataclass(frozen=True, eq=False)
class TextSemantics:
    """`posteriors` (n, c) hold for the `captioned` (n,) rows, and are out-of-fold for training `rows` (t,).

    For the training rows, `fitted` (t, c) is the classifier's own output, and `features` (t, f) its input.
    """

    model: TextModel
    captioned: Flags
    posteriors: Floats
    rows: Integers
    fitted: Floats
    features: Features


def classify_captions(
    captions: Sequence[str],
    labels: Flags,
    *,
    models: Iterable[TextModel] = TEXT_MODELS,
    seed: int = 0,
) -> TextSemantics | None:
    """Learn from the `captions` of rows with `labels` (n, c). None unless two of those tell anything apart.

    A caption that shares no term with the training captions is no evidence, and counts as none.
    """
    written = np.array([bool(caption.strip()) for caption in captions], dtype=bool)
    rows = sample_rows(labels, written & labels.any(axis=1), TRAINING_ROWS, seed=seed)
    language = usual_language([captions[row] for row in rows])

    def read(chosen: Integers) -> Texts:
        return [content_words(captions[row], language)[0] for row in chosen]

    texts = read(rows)
    grams = _Terms(texts, _word_and_grams)
    known = grams.occur_in(texts)
    rows, texts = rows[known], [text for text, usable in zip(texts, known, strict=True) if usable]
    if len({tuple(text) for text in texts}) < 2 or len(np.unique(labels[rows], axis=0)) < 2:
        return None
    trials = []
    for model in models:
        describe = _lda(texts, seed) if model == TextModel.LDA else grams.tf_idf
        features = describe(texts)
        trials.append((train_classifier(features, labels[rows], seed=seed), model, describe, features))
    best, model, describe, features = min(trials, key=lambda trial: trial[0].loss)
    posteriors, captioned = np.zeros(labels.shape, dtype=np.float32), np.zeros(len(labels), dtype=bool)
    posteriors[rows], captioned[rows] = best.held_out, True
    others = np.flatnonzero(written & ~captioned)
    for block in blocks(len(others)):
        texts = read(others[block])
        posteriors[others[block]] = best.classifier.posteriors(describe(texts))
        captioned[others[block]] = grams.occur_in(texts)
    return TextSemantics(model, captioned, posteriors, rows, best.classifier.posteriors(features), features)


def classify_text_features(features: Floats, labels: Flags, *, seed: int = 0) -> TextSemantics | None:
    """As `classify_captions`, for precomputed `features` (n, t). A row of zeros has no text."""
    captioned = np.any(features != 0, axis=1)
    rows = sample_rows(labels, captioned & labels.any(axis=1), TRAINING_ROWS, seed=seed)
    if len(rows) < 2:
        return None
    best = train_classifier(features[rows], labels[rows], seed=seed)
    posteriors = best.classifier.posteriors(features)
    fitted, posteriors[rows] = posteriors[rows], best.held_out
    return TextSemantics(TextModel.GIVEN, captioned, posteriors, rows, fitted, features[rows])


class _Terms:
    """The commonest terms that at least two of `texts` share. `split` gives a word's terms."""

    def __init__(self, texts: Texts, split: Callable[[str], list[str]]) -> None:
        self.split = split
        terms = {word: split(word) for word in {word for text in texts for word in text}}
        spread = Counter(term for text in texts for term in {term for word in text for term in terms[word]})
        shared = sorted((-count, term) for term, count in spread.items() if count > 1)[:_MOST_TERMS]
        self.columns = {term: column for column, (_, term) in enumerate(shared)}
        self.rarities = np.array([1 + np.log(len(texts) / spread[term]) for term in self.columns], np.float32)

    def counts(self, texts: Texts) -> "csr_array":
        """Float32 (n, terms). Each distinct word is split once."""
        words = {word: row for row, word in enumerate(sorted({word for text in texts for word in text}))}
        return _tally(texts, words) @ _tally([self.split(word) for word in words], self.columns)

    def occur_in(self, texts: Texts) -> Flags:
        return np.diff(self.counts(texts).indptr) > 0

    def tf_idf(self, texts: Texts) -> "csr_array":
        """Unit rows (n, terms) of log term frequency times inverse document frequency."""
        weights = self.counts(texts)
        weights.data = (1 + np.log(weights.data)) * self.rarities[weights.indices]
        weights.data /= np.repeat(np.sqrt((weights * weights).sum(axis=1)), np.diff(weights.indptr))
        return weights


def _tally(lists: Texts, columns: dict[str, int]) -> "csr_array":
    from scipy.sparse import csr_array

    found = [[columns[item] for item in items if item in columns] for items in lists]
    indices = np.array([column for row in found for column in row], dtype=np.int32)
    starts = np.cumsum([0, *map(len, found)], dtype=np.int32)
    return csr_array((np.ones(len(indices), np.float32), indices, starts), shape=(len(found), len(columns)))


def _word_and_grams(word: str) -> list[str]:
    """Runs of characters match inflections and compounds without knowing the language."""
    marked = f"<{word}>"
    grams = (marked[start : start + _GRAM] for start in range(len(marked) - _GRAM + 1))
    return list(dict.fromkeys([marked, *grams]))


def _lda(texts: Texts, seed: int) -> Describe:
    words = _Terms(texts, lambda word: [word])
    topics = learn_topics(words.counts(texts)[np.random.default_rng(seed).permutation(len(texts))], seed=seed)
    return lambda others: np.sqrt(topic_proportions(words.counts(others), topics))
