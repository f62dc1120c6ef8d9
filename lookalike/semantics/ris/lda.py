"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), the paper's representation of text.

Topics come from collapsed Gibbs sampling (Griffiths and Steyvers 2004). A text's proportions come from
expectation maximisation with the topics fixed, so equal texts get equal features.

scikit-learn's variational LDA takes twice as long, and its topics classify short captions worse: see
`benchmarks.ris_solvers`.
"""

from typing import TYPE_CHECKING

import numba
import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.rows import blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOPICS = 100
ALPHA = 0.05
BETA = 0.01

_SWEEPS = 150
_MOST_TOKENS = 300_000
_INFERENCE_STEPS = 15
_TEXTS_AT_ONCE = 128


def learn_topics(counts: "csr_array", topics: int = TOPICS, *, seed: int = 0) -> Floats:
    """Float32 (v, topics): p(word | topic), from the word `counts` (n, v) of texts in random order."""
    entries = counts.tocoo()
    texts, words = (
        np.repeat(index.astype(np.int64), entries.data.astype(np.int64))[:_MOST_TOKENS]
        for index in entries.coords
    )
    weights = _sample(texts, words, counts.shape[0], counts.shape[1], topics, np.random.default_rng(seed))
    return weights / weights.sum(axis=0)


def topic_proportions(counts: "csr_array", topics: Floats) -> Floats:
    """Float32 (n, k): p(topic | text) for word `counts` (n, v) under `topics` (v, k)."""
    proportions = np.ones((counts.shape[0], topics.shape[1]), np.float32)
    for block in blocks(len(proportions), _TEXTS_AT_ONCE):
        shares, words = proportions[block], counts[block]
        occurrences, likelihoods, lengths = words.data, topics[words.indices], np.diff(words.indptr)
        for _ in range(_INFERENCE_STEPS):
            words.data = occurrences / np.einsum("wk,wk->w", shares.repeat(lengths, axis=0), likelihoods)
            expected = ALPHA + shares * (words @ topics)
            shares[:] = expected / expected.sum(axis=1, keepdims=True)
    return proportions


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sample(
    texts: Integers, words: Integers, count: int, size: int, topics: int, random: np.random.Generator
) -> Floats:
    by_text = np.zeros((count, topics), np.float32)
    by_word = np.zeros((size, topics), np.float32)
    totals = np.zeros(topics, np.float32)
    assigned = np.full(len(words), -1)
    odds = np.empty(topics, np.float32)
    alpha, beta, all_beta = np.float32(ALPHA), np.float32(BETA), np.float32(size * BETA)
    for _ in range(_SWEEPS):
        for token in range(len(words)):
            text, word, topic = texts[token], words[token], assigned[token]
            if topic >= 0:
                by_text[text, topic] -= 1
                by_word[word, topic] -= 1
                totals[topic] -= 1
            total = np.float32(0)
            for k in range(topics):
                odds[k] = (by_text[text, k] + alpha) * (by_word[word, k] + beta) / (totals[k] + all_beta)
                total += odds[k]
            topic, left = 0, random.random() * total - odds[0]
            while left > 0 and topic < topics - 1:
                topic += 1
                left -= odds[topic]
            assigned[token] = topic
            by_text[text, topic] += 1
            by_word[word, topic] += 1
            totals[topic] += 1
    return by_word + beta
