"""Concept probabilities from an image-text model alone, with no labelled images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats
from lookalike.semantics.calibration import sigmoid

EmbedTexts = Callable[[Sequence[str]], Floats]


def concept_vectors(texts: Sequence[str], embed_texts: EmbedTexts) -> Floats:
    """Unit vectors (c, d) for the names of concepts."""
    return np.asarray(embed_texts([f"a photo of a {text}." for text in texts]), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class ZeroShot:
    """Scores images against texts. `background` (b, d) is `concept_vectors` of the everyday concepts."""

    embed_texts: EmbedTexts
    background: Floats
    logit_scale: float
    logit_bias: float

    def baselines(self, embeddings: Floats) -> Floats:
        """The per-image term (n,) for `embeddings` (n, d)."""
        return self.logit_scale * (embeddings @ self.background.T).mean(axis=1)

    def probabilities(self, vectors: Floats, embeddings: Floats, baselines: Floats) -> Floats:
        """Float32 (c, n): the probability that each image shows each of `vectors` (c, d)."""
        return sigmoid(self.logit_scale * (vectors @ embeddings.T) - baselines - 9).astype(np.float32)

    def query_probabilities(self, text: str, embeddings: Floats, baselines: Floats) -> Floats:
        """Float64 (n,): the probability that each image matches free text."""
        cosines = embeddings @ concept_vectors([text], self.embed_texts)[0]
        return sigmoid(self.logit_scale * cosines.astype(np.float64) - baselines - 9)
