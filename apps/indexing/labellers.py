"""The labellers that can give a generation its semantic descriptors, d_s."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from apps.indexing.derive.checkpoints import restored
from lookalike.arrays import Floats
from lookalike.encoder import Encoder
from lookalike.semantics.labellers.familiarity import Familiarity
from lookalike.semantics.labellers.linear import LinearLabeller
from lookalike.semantics.thesaurus import Thesaurus
from lookalike.semantics.zero_shot import ZeroShot
from lookalike.visual_words.portmanteau import PortmanteauLabeller

NEEDS_LABELS = (
    "Searching this collection by words or content needs labels, from a metadata file or from folder names, "
    "or captions. Until then, picks and example pictures search by colour and layout."
)


class Labeller(StrEnum):
    ZERO_SHOT = "zero-shot"  # the image-text model, from the concepts' names
    LINEAR = "linear"  # a classifier on the embeddings
    PORTMANTEAU = "portmanteau"
    NONE = "none"  # only the labels that people gave, if any


@dataclass(frozen=True)
class Features:
    """What is known of n images. Any part may be missing from a collection."""

    count: int
    embeddings: Floats | None
    words: Sequence[NDArray]
    histograms: Floats | None = None

    @property
    def vectors(self) -> Floats | None:
        return self.histograms if self.embeddings is None else self.embeddings


def zero_shot_for(encoder: Encoder, background: Floats, thesaurus: Thesaurus | None = None) -> ZeroShot:
    return ZeroShot(encoder.embed_texts, background, encoder.logit_scale, encoder.logit_bias, thesaurus)


def zero_shot_in(arrays: Mapping[str, NDArray], encoder: Encoder) -> ZeroShot:
    """An index from an earlier release has no thesaurus until it is built again."""
    thesaurus = restored(Thesaurus, "thesaurus", arrays) if "thesaurus.words" in arrays else None
    return zero_shot_for(encoder, arrays["background"], thesaurus)


def _within_familiarity(
    probabilities: Floats, name: str, arrays: Mapping[str, NDArray], vectors: Floats
) -> Floats:
    """`probabilities` (c, n) of the classifier `name`, lowered where `vectors` (n, d) are strange to it."""
    if f"{name}-familiarity.axes" not in arrays:
        return probabilities
    return probabilities * restored(Familiarity, f"{name}-familiarity", arrays).factors(vectors)


def portmanteau_in(arrays: Mapping[str, NDArray]) -> PortmanteauLabeller:
    return restored(PortmanteauLabeller, "portmanteau", arrays)


def guess(
    labeller: Labeller, arrays: Mapping[str, NDArray], encoder: Encoder | None, features: Features
) -> Floats:
    """Probabilities (c, n) from the labeller that a generation's `arrays` hold, then of any extra names."""
    own = _by_labeller(labeller, arrays, encoder, features)
    if features.vectors is not None:
        own = _within_familiarity(own, "labels", arrays, features.vectors)
    if encoder is None or features.embeddings is None or "extra-names" not in arrays:
        return own
    return np.vstack([own, _by_name(arrays["extra-names"], arrays, encoder, features.embeddings)])


def guess_taught(arrays: Mapping[str, NDArray], vectors: Floats) -> Floats:
    """Probabilities (c, n) of the concepts that people taught."""
    probabilities = restored(LinearLabeller, "taught", arrays).probabilities(vectors)
    return _within_familiarity(probabilities, "taught", arrays, vectors)


def _by_labeller(
    labeller: Labeller, arrays: Mapping[str, NDArray], encoder: Encoder | None, features: Features
) -> Floats:
    if labeller == Labeller.PORTMANTEAU:
        known = portmanteau_in(arrays).probabilities(features.words)
        rows = arrays["portmanteau-rows"]  # -1 for a concept that is newer than the model
        return known[rows] * (rows >= 0)[:, None]
    if encoder is None or (embeddings := features.embeddings) is None:
        return np.zeros((int(arrays["concept-count"][0]), features.count), np.float32)
    if labeller == Labeller.LINEAR:
        return restored(LinearLabeller, "linear", arrays).probabilities(embeddings)
    return _by_name(arrays["names"], arrays, encoder, embeddings)


def _by_name(names: Floats, arrays: Mapping[str, NDArray], encoder: Encoder, embeddings: Floats) -> Floats:
    zero_shot = zero_shot_in(arrays, encoder)
    return zero_shot.probabilities(names, embeddings, zero_shot.baselines(embeddings))


def histogram_vectors(labeller: PortmanteauLabeller, words: Sequence[NDArray]) -> Floats:
    """Unit vectors (n, J): the square roots of each whole picture's Portmanteau histogram."""
    size = len(labeller.cluster_concepts)
    counts = np.array([np.bincount(labeller.clusters_of(each), minlength=size) for each in words], np.float32)
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True))
