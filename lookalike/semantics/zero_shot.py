"""Concept probabilities from an image-text model alone, with no labelled images.

Some images score high against every text. So an image's *lift* for a text is the model's logit for the pair
less the image's mean logit over a background vocabulary, blended with that of its best region (see
`regions.lifts`). Its *evidence* is the lift plus the text's prior, lowered if a rival fits the image better
and raised if one of the text's kinds does (see `thesaurus`), and

    p = sigmoid(SLOPE * (evidence - THRESHOLD)), with SLOPE_BELOW under the threshold.

This is not a softmax: only rivals compete, so a picture loses nothing by gaining another object.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.ranking.ann.estimates import PerImage, derived, roughly, settled_near
from lookalike.ranking.presence import LIKELY, WITNESSES, presence
from lookalike.regions.lifts import Blend, share_for, with_regions
from lookalike.rows import blocks
from lookalike.semantics.labellers.platt import sigmoid
from lookalike.semantics.thesaurus import Sense, Thesaurus

if TYPE_CHECKING:  # which spares Numba's import
    from lookalike.regions.codes import Regions

EmbedTexts = Callable[[Sequence[str]], Floats]

# scripts/fit_zero_shot.py prints this threshold, and a slope of 0.85: too near to set the feedback loop's
# weights anew. Lifts are in the model's own logits, whatever its scale and bias.
SLOPE = 0.88
THRESHOLD = 7.4
# The threshold is a strict one, so much that lies under it is there after all. Eq. 3 needs those traces.
SLOPE_BELOW = 0.65

SUBJECTS = 4  # how many of the thesaurus's words each image remembers
# A word far from the mean text has wide lifts, present or not, so they shrink by a power of its distance.
# Beyond _FURTHEST times the usual distance lie sentences, whose lifts are wide because they say more.
_EVENNESS, _FURTHEST = 0.7, 1.25
# Evidence above _FLOOR shrinks by a factor of e for each _DEFEAT by which a rival leads. So the loser stops
# being likely, and still ranks before the pictures that are nothing like it.
_FLOOR, _DEFEAT = THRESHOLD - 1.6, 1.2
_KIND_DOUBT = 0.7  # a general word has many kinds, and so as many chances to be wrong

# Free text moves the threshold to at least _BEST_MARGIN below its best evidence, and to at most
# _LEADER_MARGIN below the weakest of its WITNESSES best, so that one freak match cannot raise the bar.
_BEST_MARGIN = 2.0
_LEADER_MARGIN = 4.0
# Where all is of one kind, as in a collection of flowers, every picture is near the threshold for "daffodil".
# A likely one is then this far above the median, or else within _LEADER_MARGIN of the leaders.
_ABOVE_MEDIAN = 5.5
_MEDIAN_SAMPLE = 4096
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
    """A text's `vector` (d,), and two probabilities (n,) that rise strictly with each image's `evidence`.

    `relative` is for ranking, and its threshold adapts to the collection. With a fixed one, every picture in
    a collection of flowers is near 1 for "daffodil", and the best match for something rare is near 0: either
    way the text stops counting against colour. Only `absolute` says whether the thing is there.
    """

    vector: Floats
    evidence: PerImage
    is_known: bool = False  # to the thesaurus, which says what competes with it
    is_name: bool = False  # it is more like a name than like any thing that the thesaurus knows

    @cached_property
    def relative(self) -> PerImage:
        threshold = _query_threshold(self._leaders) if len(self._leaders) else THRESHOLD
        return derived(partial(_softened, threshold), self.evidence)

    @cached_property
    def absolute(self) -> PerImage:
        return derived(partial(_probabilities, threshold=self._bar), self.evidence)

    @cached_property
    def best(self) -> float:
        """The chance that the collection holds such a thing at all."""
        return presence(_probabilities(self._leaders), len(roughly(self.evidence)))

    @cached_property
    def likely(self) -> Flags:
        """Where `absolute` is likely, provided that `best` is."""
        return roughly(self.evidence) > (self._bar if self.best > LIKELY else np.inf)

    @cached_property
    def shown(self) -> Flags:
        """Where `absolute` is likely, whatever `best` is. Doubtful estimates are made exact."""
        return settled_near(self.evidence, self._bar) > self._bar

    @cached_property
    def _leaders(self) -> Floats:
        values = roughly(self.evidence)
        high = values[values > _FLOOR]  # which spares a partition of millions
        among = high if len(high) >= WITNESSES else values
        return np.partition(among, -WITNESSES)[-WITNESSES:] if len(among) > WITNESSES else among

    @cached_property
    def _bar(self) -> float:
        if self.is_known or not len(values := roughly(self.evidence)):
            return THRESHOLD
        median = np.median(values[:: 1 + len(values) // _MEDIAN_SAMPLE])
        return float(max(THRESHOLD, min(median + _ABOVE_MEDIAN, self._leaders.min() - _LEADER_MARGIN)))


@dataclass(frozen=True, eq=False)
class ZeroShot:
    """Scores images against texts. `background` (b, d) is `concept_vectors` of the everyday concepts.

    Without a `thesaurus`, evidence is the lift alone.
    """

    embed_texts: EmbedTexts
    background: Floats
    logit_scale: float
    logit_bias: float
    thesaurus: Thesaurus | None = None

    def baselines(self, embeddings: Floats) -> Floats:
        """Float32 (n,): the mean logit of each of `embeddings` (n, d) over the background."""
        return self._logits(embeddings @ self._mean).astype(np.float32)

    def direction(self, vector: Floats) -> Floats:
        """That (d,) whose product with an embedding or a region is its lift for a text's `vector` (d,)."""
        return self._directions(vector - self._mean)

    def lifts(
        self, vectors: Floats, embeddings: Floats, baselines: Floats, regions: "Regions | None" = None
    ) -> Floats:
        """How far each image's logit for each of `vectors` (c, d) stands above its baseline: (c, n)."""
        whole = (self._logits(vectors @ embeddings.T) - baselines) / self._spreads(vectors - self._mean)
        if regions is None:
            return whole
        bars = np.array([[self._clear_lift(vector)] for vector in vectors], np.float32)
        return with_regions(whole, regions.best_of_each(self.direction(vectors)), bars)

    def subjects(self, embeddings: Floats, regions: "Regions | None" = None) -> Floats:
        """(n, 2 SUBJECTS): the numbers of the words that fit each of `embeddings` (n, d) best, then its lift
        plus prior for each. Only words of the thesaurus that are another's rival or kind take part."""
        if (thesaurus := self.thesaurus) is None:
            return np.zeros((len(embeddings), 0), np.float32)
        words = np.flatnonzero((thesaurus.rivals | thesaurus.kinds).any(axis=0))
        directions = self._directions(thesaurus.words[words])
        lifts: Floats = embeddings @ directions.T
        if regions:
            lifts = with_regions(
                lifts, regions.best_of_each(directions).T, THRESHOLD - thesaurus.priors[words]
            )
        evidence = lifts + thesaurus.priors[words]
        best = np.argsort(-evidence, axis=1, kind="stable")[:, :SUBJECTS]
        return np.hstack([words[best], np.take_along_axis(evidence, best, axis=1)], dtype=np.float32)

    def evidence(
        self,
        vectors: Floats,
        embeddings: Floats,
        baselines: Floats,
        regions: "Regions | None" = None,
        subjects: Floats | None = None,
    ) -> Floats:
        """(c, n). Each entry depends on its own concept and image alone. Known `subjects` save time."""
        subjects = self.subjects(embeddings, regions) if subjects is None else subjects
        lifts = self.lifts(vectors, embeddings, baselines, regions)
        for row, vector in enumerate(vectors):
            lifts[row] = roughly(self._match(vector, lifts[row], subjects).evidence)
        return lifts

    def probabilities(self, vectors: Floats, embeddings: Floats, baselines: Floats, **more: Any) -> Floats:
        """Float32 (c, n): the probability that each of `embeddings` (n, d) shows each of `vectors` (c, d).

        It takes what `evidence` does.
        """
        return _probabilities(self.evidence(vectors, embeddings, baselines, **more))

    def match(
        self, text: str, embeddings: Floats, baselines: Floats, subjects: Floats | None = None
    ) -> TextMatch:
        """How well each of `embeddings` (n, d), which must be the whole collection, matches free text."""
        vectors = concept_vectors([text], self.embed_texts)
        return self._match(
            vectors[0], self.lifts(vectors, embeddings, baselines)[0].astype(np.float64), subjects
        )

    def indexed_match(
        self, text: str, products: Callable[[Floats, Blend], PerImage], subjects: Floats | None = None
    ) -> TextMatch:
        """`match` with regions, given `Index.products`: a lift is a product."""
        vector = concept_vectors([text], self.embed_texts)[0]
        blend = partial(with_regions, clear=self._clear_lift(vector), share=share_for(text))
        return self._match(vector, products(self.direction(vector), blend), subjects)

    def _match(self, vector: Floats, lifts: PerImage, subjects: Floats | None) -> TextMatch:
        if self.thesaurus is None or subjects is None:
            return TextMatch(vector, lifts)
        sense = self.thesaurus.sense(vector - self._mean)
        evidence = derived(partial(_evidence, sense), lifts, subjects)
        return TextMatch(vector, evidence, sense.is_known, sense.prior < 0 and not sense.is_known)

    def _clear_lift(self, vector: Floats) -> float:
        return THRESHOLD - (self.thesaurus.sense(vector - self._mean).prior if self.thesaurus else 0)

    def _logits(self, cosines: Floats) -> Floats:
        return self.logit_scale * cosines + self.logit_bias

    def _directions(self, centred: Floats) -> Floats:
        return self.logit_scale * centred / self._spreads(centred)

    def _spreads(self, centred: Floats) -> Floats | float:
        if self.thesaurus is None:
            return 1.0
        distances = np.linalg.norm(centred, axis=-1, keepdims=True) / self._usual_distance
        return distances.clip(1 / _FURTHEST, _FURTHEST) ** _EVENNESS

    @cached_property
    def _mean(self) -> Floats:
        return self.background.mean(axis=0)

    @cached_property
    def _usual_distance(self) -> float:
        return float(np.median(np.linalg.norm(self.background - self._mean, axis=1)))


def _evidence(sense: Sense, lifts: Floats, subjects: Floats) -> Floats:
    def best_of(words: Flags, subjects: Floats) -> Floats:
        best, handicaps = np.full(len(subjects), -np.inf, np.float32), np.where(words, 0, -np.inf)
        for block in blocks(len(subjects), 1 << 14):
            numbers, theirs = np.split(subjects[block].T.copy(), 2)
            best[block] = (theirs + handicaps.take(numbers.astype(np.intp))).max(axis=0)
        return best

    evidence = lifts + sense.prior
    if sense.rivals.any():
        rows = np.flatnonzero(evidence > _FLOOR)
        lead = np.maximum(best_of(sense.rivals, subjects[rows]) - evidence[rows], 0)
        evidence[rows] = _FLOOR + (evidence[rows] - _FLOOR) * np.exp(-lead / _DEFEAT)
    if sense.kinds.any():
        np.maximum(evidence, best_of(sense.kinds, subjects) - _KIND_DOUBT, out=evidence)
    return evidence


def _probabilities(evidence: Floats, threshold: float = THRESHOLD) -> Floats:
    excess = evidence - threshold
    return sigmoid(np.maximum(SLOPE * excess, SLOPE_BELOW * excess)).astype(np.float32, copy=False)


def _softened(threshold: float, evidence: Floats) -> Floats:
    """sigmoid(_KNEE asinh(logit / _KNEE)). In place, as there may be millions. The knee prevents overflow."""
    values = evidence - threshold
    values *= SLOPE / _KNEE
    np.arcsinh(values, out=values)
    values *= -_KNEE
    np.exp(values, out=values)
    values += 1
    return np.reciprocal(values, out=values)


def _query_threshold(leaders: Floats) -> float:
    return float(np.clip(THRESHOLD, leaders.min() - _LEADER_MARGIN, leaders.max() - _BEST_MARGIN))
