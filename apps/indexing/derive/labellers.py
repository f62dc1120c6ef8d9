"""The three labellers that can say what a picture shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from apps.indexing.derive.columns import Batch
from apps.indexing.derive.samples import Sample
from apps.indexing.extract.encoders import vectors_of
from apps.indexing.extract.visual_words import Lexicon, words_of
from apps.indexing.store.format import Columns
from lookalike.arrays import Floats
from lookalike.encoder import Encoder
from lookalike.evaluation.marksheets import Marksheet, mark_labeller
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.labellers.linear import LinearLabeller, train_linear
from lookalike.semantics.thesaurus import Thesaurus, build_thesaurus
from lookalike.semantics.zero_shot import ZeroShot
from lookalike.visual_words.portmanteau import PortmanteauLabeller

NEEDS_LABELS = (
    "Searching this collection by words or content needs labels, from a metadata file or from folder names, "
    "or captions. Until then, picks and example pictures search by colour and layout."
)


class Labeller(StrEnum):
    """Each is also the name of its layer, and a trained one of its column."""

    ZERO_SHOT = "zero-shot"  # the image-text model, from the concepts' names
    LINEAR = "linear"  # a classifier on the embeddings
    PORTMANTEAU = "portmanteau"
    NONE = "none"  # only the labels that people gave, if any


@dataclass(frozen=True, eq=False)
class ZeroShotLayer:
    """Each picture's baseline, and its best words in the thesaurus, with which free text has to compete."""

    background: Floats
    thesaurus: Thesaurus
    logit_scale: float
    logit_bias: float

    @classmethod
    def fitted(cls, encoder: Encoder) -> "ZeroShotLayer":
        thesaurus = build_thesaurus(lambda texts: vectors_of(texts, encoder))
        return cls(
            vectors_of(everyday_concepts(), encoder), thesaurus, encoder.logit_scale, encoder.logit_bias
        )

    def scorer(self, encoder: Encoder | None = None) -> ZeroShot:
        """Only free text needs the `encoder`."""
        embed = encoder.embed_texts if encoder else np.asarray
        return ZeroShot(embed, self.background, self.logit_scale, self.logit_bias, self.thesaurus)

    def compute(self, batch: Batch) -> Columns:
        scorer, embeddings = self.scorer(), batch["embeddings"]
        return {
            "baselines": scorer.baselines(embeddings),
            "subjects": scorer.subjects(embeddings, batch.regions),
        }


@dataclass(frozen=True, eq=False)
class LinearLayer:
    concepts: list[str]
    labeller: LinearLabeller
    marksheet: Marksheet

    @classmethod
    def fitted(cls, sample: Sample) -> "LinearLayer":
        names, truth = sample.labels.names, sample.truth
        linear = train_linear(sample.examples["embeddings"], truth, name_vectors=sample.vectors_of(names))
        return cls(names, linear, mark_labeller(linear.held_out, truth))

    def compute(self, batch: Batch) -> Columns:
        return {Labeller.LINEAR: self.labeller.probabilities(batch["embeddings"]).T}


@dataclass(frozen=True, eq=False)
class PortmanteauLayer(Lexicon):
    concepts: list[str]
    portmanteau: PortmanteauLabeller
    lesson: str  # `Sample.lesson`, when it was trained

    def compute(self, batch: Batch) -> Columns:
        words = batch.get("words") or words_of(batch["ids"], batch.digests, self)
        return {
            Labeller.PORTMANTEAU: self.portmanteau.probabilities(words).T,
            "histograms": histogram_vectors(self.portmanteau, words),
        }


def histogram_vectors(labeller: PortmanteauLabeller, words: Sequence[NDArray]) -> Floats:
    """Unit vectors (n, J): the square roots of each whole picture's Portmanteau histogram."""
    size = len(labeller.cluster_concepts)
    counts = np.array([np.bincount(labeller.clusters_of(each), minlength=size) for each in words], np.float32)
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True))
