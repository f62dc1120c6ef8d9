"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), the paper's representation of text.

Topics come from collapsed Gibbs sampling (Griffiths and Steyvers 2004). A text's proportions come from
expectation maximisation with the topics fixed, so equal texts get equal features.
"""

from typing import TYPE_CHECKING

import numba
import numpy as np

from lookalike.arrays import Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOPICS = 100

_ALPHA = 0.05
_BETA = 0.01
_SWEEPS = 150
_MOST_TOKENS = 300_000
_INFERENCE_STEPS = 15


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
    return _infer(counts.indptr.astype(np.int64), counts.indices.astype(np.int64), counts.data, topics)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sample(
    texts: Integers, words: Integers, count: int, size: int, topics: int, random: np.random.Generator
) -> Floats:
    by_text = np.zeros((count, topics), np.float32)
    by_word = np.zeros((size, topics), np.float32)
    totals = np.zeros(topics, np.float32)
    assigned = np.full(len(words), -1)
    odds = np.empty(topics, np.float32)
    alpha, beta, all_beta = np.float32(_ALPHA), np.float32(_BETA), np.float32(size * _BETA)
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


@numba.njit(cache=True, nogil=True, fastmath=True)
def _infer(starts: Integers, words: Integers, counts: Floats, topics: Floats) -> Floats:
    proportions = np.ones((len(starts) - 1, topics.shape[1]), np.float32)
    expected = np.empty(topics.shape[1], np.float32)
    for text in range(len(proportions)):
        shares = proportions[text]
        for _ in range(_INFERENCE_STEPS):
            expected[:] = _ALPHA
            for entry in range(starts[text], starts[text + 1]):
                likelihoods, total = topics[words[entry]], np.float32(0)
                for k in range(len(shares)):
                    total += shares[k] * likelihoods[k]
                for k in range(len(shares)):
                    expected[k] += counts[entry] / total * shares[k] * likelihoods[k]
            shares[:] = expected / expected.sum()
    return proportions
