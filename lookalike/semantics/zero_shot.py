"""Concept probabilities from an image-text model alone, with no labelled images.

Some images score high against every text. So an image's *lift* for a text is the model's logit for the pair
less the image's mean logit over a background vocabulary, and

    p = sigmoid(SLOPE * (lift - THRESHOLD)).

This is not a softmax: a mean over hundreds of concepts hardly moves when a picture gains an object.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.ranking.estimates import Estimate, PerImage, derived, roughly
from lookalike.semantics.calibration import sigmoid

EmbedTexts = Callable[[Sequence[str]], Floats]

# Printed by scripts/fit_zero_shot.py. Lifts are in the model's own logits, whatever its scale and bias.
SLOPE = 0.88
THRESHOLD = 6.5

# Free text moves the threshold to at least _BEST_MARGIN below its best lift, and to at most _LEADER_MARGIN
# below the weakest of its _LEADERS best, so that one freak match cannot raise the bar for the others.
_BEST_MARGIN = 2.0
_LEADER_MARGIN = 4.0
_LEADERS = 3
# Among hundreds of pictures, nonsense and surnames reach this far above the threshold by chance.
_CHANCE_MARGIN = 3.5
# Free text's logits grow only logarithmically beyond this size, so that neither p nor 1 - p rounds to 1.
_KNEE = 4.0


def concept_vectors(texts: Sequence[str], embed_texts: EmbedTexts) -> Floats:
    """Unit vectors (c, d) for concept names or sentences, at one pass of the text model each.

    There is no prompt: "a photo of a ..." gains next to nothing in English and harms other languages.
    """
    plain = [" ".join(text.replace("_", " ").split()).lower() for text in texts]
    return np.asarray(embed_texts(plain), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class TextMatch:
    """A text's `vector` (d,), and two probabilities (n,) that rise strictly with each image's lift.

    `relative` is for ranking, and its threshold adapts to the collection. With a fixed one, every picture in
    a collection of flowers is near 1 for "daffodil", and the best match for something rare is near 0: either
    way the text stops counting against colour. Only `absolute` is evidence that the thing is there.
    """

    vector: Floats
    lifts: PerImage
    leaders: Floats  # the few greatest lifts

    @cached_property
    def relative(self) -> PerImage:
        threshold = _query_threshold(self.leaders) if len(self.leaders) else THRESHOLD
        return derived(partial(_softened, threshold), self.lifts)

    @cached_property
    def absolute(self) -> PerImage:
        return derived(_probabilities, self.lifts)

    @property
    def best(self) -> float:
        """The chance that the collection holds such a thing at all."""
        return float(_probabilities(self.leaders - _CHANCE_MARGIN).max(initial=0))

    @cached_property
    def likely(self) -> Flags:
        """Where `absolute` is above one half, provided that `best` is."""
        return roughly(self.lifts) > (THRESHOLD if self.best > 0.5 else np.inf)


@dataclass(frozen=True, eq=False)
class ZeroShot:
    """Scores images against texts. `background` (b, d) is `concept_vectors` of the everyday concepts."""

    embed_texts: EmbedTexts
    background: Floats
    logit_scale: float
    logit_bias: float

    def baselines(self, embeddings: Floats) -> Floats:
        """Float32 (n,): the mean logit of each of `embeddings` (n, d) over the background."""
        return self._logits(embeddings @ self.background.mean(axis=0)).astype(np.float32)

    def lifts(self, vectors: Floats, embeddings: Floats, baselines: Floats) -> Floats:
        """How far each image's logit for each of `vectors` (c, d) stands above its baseline: (c, n)."""
        return self._logits(vectors @ embeddings.T) - baselines

    def probabilities(self, vectors: Floats, embeddings: Floats, baselines: Floats) -> Floats:
        """Float32 (c, n): the probability that each of `embeddings` (n, d) shows each of `vectors` (c, d).

        Each entry depends on its own concept and image alone.
        """
        return _probabilities(self.lifts(vectors, embeddings, baselines))

    def match(self, text: str, embeddings: Floats, baselines: Floats) -> TextMatch:
        """How well each of `embeddings` (n, d), which must be the whole collection, matches free text."""
        vector = concept_vectors([text], self.embed_texts)[0]
        lifts = self._logits((embeddings @ vector).astype(np.float64)) - baselines
        return TextMatch(vector, lifts, _leaders(lifts))

    def estimated_match(self, text: str, products: Callable[[Floats], tuple[Estimate, Floats]]) -> TextMatch:
        """`match`, given a way to estimate every embedding's product with a vector, and find the greatest.

        A lift is such a product.
        """
        vector = concept_vectors([text], self.embed_texts)[0]
        lifts, greatest = products(self.logit_scale * (vector - self.background.mean(axis=0)))
        return TextMatch(vector, lifts, _leaders(greatest))

    def _logits(self, cosines: Floats) -> Floats:
        return self.logit_scale * cosines + self.logit_bias


def _leaders(lifts: Floats) -> Floats:
    return np.partition(lifts, -_LEADERS)[-_LEADERS:] if len(lifts) > _LEADERS else lifts


def _probabilities(lifts: Floats) -> Floats:
    return sigmoid(SLOPE * (lifts - THRESHOLD)).astype(np.float32, copy=False)


def _softened(threshold: float, lifts: Floats) -> Floats:
    """sigmoid(_KNEE asinh(logit / _KNEE)). In place, as there may be millions. The knee prevents overflow."""
    values = lifts - threshold
    values *= SLOPE / _KNEE
    np.arcsinh(values, out=values)
    values *= -_KNEE
    np.exp(values, out=values)
    values += 1
    return np.reciprocal(values, out=values)


def _query_threshold(leaders: Floats) -> float:
    return float(np.clip(THRESHOLD, leaders.min() - _LEADER_MARGIN, leaders.max() - _BEST_MARGIN))
