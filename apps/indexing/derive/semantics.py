"""The databases of QBSE and RIS."""

from dataclasses import dataclass

import numpy as np

from apps.indexing.derive.columns import Batch
from apps.indexing.derive.samples import Classes, Sample
from apps.indexing.store.format import Columns
from lookalike.arrays import Integers
from lookalike.semantics.ris.learning import Evidence, Semantics, SemanticSpace, learn_semantics
from lookalike.semantics.ris.qbse import directions
from lookalike.stacks import places_among


@dataclass(frozen=True, eq=False)
class SemanticLayer:
    basis: str  # the column of its features
    classes: Classes
    stamps: Integers  # of the sample
    space: SemanticSpace

    @classmethod
    def fitted(cls, sample: Sample, basis: str) -> "SemanticLayer":
        batch, classes = sample.mixed, sample.classes
        names = sample.vectors_of(classes.names) if basis == "embeddings" else None
        space = learn_semantics(batch[basis], batch.captions, classes.of(batch), name_vectors=names)
        return cls(basis, classes, batch["stamps"], space)

    def semantics(self, batch: Batch) -> Semantics:
        places = places_among(self.stamps, batch["stamps"])
        return self.space.apply(batch[self.basis], batch.captions, self.classes.of(batch), places)

    def compute(self, batch: Batch) -> Columns:
        found = self.semantics(batch)
        columns: Columns = {"posteriors": directions(found.plain)}
        if found.regularised is not None:
            columns["regularised"] = directions(found.regularised)
            columns["evidence"] = evidence = np.full_like(found.plain, np.nan)
            if found.evidence:
                evidence[found.evidence.rows] = found.evidence.posteriors
        return columns


def stored_evidence(batch: Batch) -> Semantics:
    """As much of a batch's `Semantics` as blending needs."""
    rows = np.flatnonzero(~np.isnan(batch["evidence"][:, 0]))
    return Semantics(
        batch["posteriors"], None, Evidence(rows, batch["evidence"][rows], np.zeros(len(rows), bool))
    )
