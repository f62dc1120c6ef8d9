"""The concepts that people have made from their marks, as the machine looks for them in every image."""

from dataclasses import dataclass

import numpy as np

from apps.indexing.derive.columns import concept_key
from apps.indexing.derive.samples import Sample
from apps.indexing.models import TaughtConcept
from lookalike.arrays import Flags, Floats, Integers
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.labellers.familiarity import Familiarity, learn_familiarity
from lookalike.semantics.labellers.given import with_given_labels
from lookalike.semantics.labellers.linear import LinearLabeller
from lookalike.semantics.labellers.taught import learn_from_marks
from lookalike.stacks import places_among


@dataclass(frozen=True, eq=False)
class Taught:
    names: list[str]
    classifier: LinearLabeller
    familiarity: Familiarity
    ids: Integers  # (m,), among which are all that were marked
    positive: Flags  # (c, m)
    negative: Flags

    @classmethod
    def fitted(cls, sample: Sample, concepts: list[TaughtConcept]) -> "Taught":
        marked = np.isin(
            sample.snapshot.order.ids, [pk for each in concepts for pk in each.positives + each.negatives]
        )
        batch = sample.batch(np.union1d(sample.background, np.flatnonzero(marked)))
        ids, vectors = batch["ids"], batch[sample.basis]
        positive = np.array([np.isin(ids, each.positives) for each in concepts])
        negative = np.array([np.isin(ids, each.negatives) for each in concepts])
        return cls(
            [each.name for each in concepts],
            learn_from_marks(vectors, list(zip(positive, negative, strict=True))),
            learn_familiarity(
                vectors, np.arange(len(ids)), positive.T, sample.vectors_of(list(everyday_concepts()))
            ),
            ids,
            positive,
            negative,
        )

    def probabilities(self, ids: Integers, vectors: Floats) -> Floats:
        """(c, k), in which the marks themselves prevail."""
        places = places_among(self.ids, ids)
        guesses = self.classifier.probabilities(vectors) * self.familiarity.factors(vectors)
        positive, negative = (marks[:, places] & (places >= 0) for marks in (self.positive, self.negative))
        return with_given_labels(guesses, positive) * ~negative


def learnable(sample: Sample) -> list[TaughtConcept]:
    """There must be vectors to learn from, and the name must not be a label's."""
    labels = set(map(concept_key, sample.labels.names))
    concepts = sample.collection.taught.order_by("pk") if sample.basis else ()
    return [each for each in concepts if concept_key(each.name) not in labels]
