"""The semantic descriptor d_s: a labeller's guesses, then what captions add, then what people have given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from apps.indexing.derive.columns import Batch, concept_key
from apps.indexing.derive.labellers import Labeller, LinearLayer, PortmanteauLayer, ZeroShotLayer
from apps.indexing.derive.samples import Classes, Sample
from apps.indexing.derive.semantics import stored_evidence
from apps.indexing.derive.taught import Taught
from apps.indexing.models import TaughtConcept
from apps.indexing.store.format import Columns
from lookalike.arrays import Floats, Integers
from lookalike.evaluation.marksheets import Marksheet
from lookalike.rows import blocks
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.labellers.familiarity import Familiarity, learn_familiarity
from lookalike.semantics.labellers.given import with_given_labels
from lookalike.semantics.ris.blending import MentionBlend, RegularisedBlend, fit_blend, fit_mentions
from lookalike.stacks import places_among

SPARSE = 0.05  # of the images. Fewer labels than this do not describe a collection


@dataclass(frozen=True, eq=False)
class Trained:
    """How to read the column of a trained labeller."""

    numbers: Integers  # of each label among its concepts, or -1 for one that is newer
    familiarity: Familiarity
    keys: Integers  # of the examples. Their own guesses are flattered by having been trained on
    held_out: Floats  # (c, examples), to take the place of those


@dataclass(frozen=True, eq=False)
class ConceptLayer:
    """The concepts are the `labels`, then those `named` to the image-text model, then the `taught`."""

    labeller: Labeller
    marksheets: dict[str, Marksheet]  # of each labeller that was cross-validated
    basis: str
    labels: Classes
    examples: list[int]  # how many training images each label has
    named: list[str]
    name_vectors: Floats | None
    zero_shot: ZeroShotLayer | None
    taught: Taught | None
    trained: Trained | None = None
    blend: RegularisedBlend | None = None
    mentions: MentionBlend | None = None
    stamps: Integers | None = None  # of the sample that `mentions` learned from

    @classmethod
    def fitted(
        cls,
        sample: Sample,
        models: dict[str, Any],
        labeller: Labeller,
        marksheets: dict[str, Marksheet],
        named: list[str],
        taught: list[TaughtConcept],
    ) -> "ConceptLayer":
        labels = sample.labels
        layer = cls(
            labeller,
            marksheets,
            sample.basis,
            labels,
            examples=sample.truth.sum(axis=0).tolist() if labels.names else [],
            named=named,
            name_vectors=sample.vectors_of(named) if named else None,
            zero_shot=models[Labeller.ZERO_SHOT] if named else None,
            taught=Taught.fitted(sample, taught) if taught else None,
            trained=_trained(sample, models[labeller], labeller in marksheets)
            if labels.names and labeller in models
            else None,
        )
        batch = sample.mixed
        if labels.names and "semantics" in models:
            semantics = models["semantics"].semantics(batch)
            return replace(layer, blend=fit_blend(layer._of_labels(batch), semantics, labels.of(batch)))
        if not labels.names and named and len(sample.described):
            guesses = np.hstack([layer._of_names(batch.part(block)) for block in blocks(batch.count)])
            return replace(
                layer, mentions=fit_mentions(guesses, named, batch.captions), stamps=batch["stamps"]
            )
        return layer

    @property
    def names(self) -> list[str]:
        return self.labels.names + self.named + (self.taught.names if self.taught else [])

    @property
    def uses_captions(self) -> bool:
        return bool(self.blend or (self.mentions and not np.isnan(self.mentions.seen).all()))

    def compute(self, batch: Batch) -> Columns:
        labelled, named = self._of_labels(batch), self._of_names(batch)
        if self.blend:
            labelled = self.blend.apply(labelled, stored_evidence(batch))
        if self.mentions and self.stamps is not None:
            named = self.mentions.apply(named, batch.captions, places_among(self.stamps, batch["stamps"]))
        if len(labelled):
            labelled = with_given_labels(labelled, self.labels.of(batch).T)
        taught = [self.taught.probabilities(batch["ids"], batch[self.basis])] if self.taught else []
        return {"content": np.vstack([labelled, named, *taught], dtype=np.float32).T}

    def _of_labels(self, batch: Batch) -> Floats:
        if (trained := self.trained) is None:
            return np.zeros((len(self.labels.names), batch.count), np.float32)
        guesses = batch[self.labeller].T[trained.numbers] * (trained.numbers >= 0)[:, None]
        guesses *= trained.familiarity.factors(batch[self.basis])
        places = places_among(trained.keys, batch["keys"])
        guesses[:, places >= 0] = trained.held_out[:, places[places >= 0]]
        return guesses

    def _of_names(self, batch: Batch) -> Floats:
        if self.zero_shot is None or self.name_vectors is None:
            return np.zeros((0, batch.count), np.float32)
        return self.zero_shot.scorer().probabilities(
            self.name_vectors,
            batch["embeddings"],
            batch["baselines"],
            regions=batch.regions,
            subjects=batch["subjects"],
        )


def named_concepts(sample: Sample, taught: list[TaughtConcept]) -> list[str]:
    """The everyday concepts and the captions' words, unless there are labels enough."""
    labels = sample.labels.names
    if not sample.encoder or (len(labels) > 1 and sample.labelled >= SPARSE * len(sample.snapshot)):
        return []
    vocabulary = sample.collection.vocabulary or everyday_concepts()
    names = {concept_key(name): name for name in (*vocabulary, *([] if labels else sample.classes.names))}
    taken = set(map(concept_key, (*labels, *(each.name for each in taught))))
    return [name for key, name in names.items() if key not in taken]


def _trained(sample: Sample, model: LinearLayer | PortmanteauLayer, is_current: bool) -> Trained:
    """A model that is not current learned from other examples."""
    numbers = {concept_key(name): number for number, name in enumerate(model.concepts)}
    names, vectors = sample.labels.names, sample.snapshot.column(sample.basis)
    labeller = model.labeller if isinstance(model, LinearLayer) else model.portmanteau
    return Trained(
        np.array([numbers.get(concept_key(name), -1) for name in names]),
        learn_familiarity(
            vectors, sample.example_rows, sample.truth, sample.vectors_of(list(everyday_concepts()))
        ),
        sample.examples["keys"] if is_current else np.zeros(0, np.int64),
        labeller.held_out if is_current else np.zeros((len(names), 0), np.float32),
    )
