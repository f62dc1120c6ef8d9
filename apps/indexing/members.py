"""The images that go into a generation, and what people have said of them."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from apps.indexing.descriptors import Kind
from apps.indexing.generations import concept_key
from apps.library.models import HELD_OUT, Collection
from lookalike.arrays import Flags, Integers


@dataclass(frozen=True)
class Members:
    ids: list[int]
    digests: list[str]
    labels: list[list[str]]  # empty for test rows: their labels are for evaluation alone

    @cached_property
    def concepts(self) -> list[str]:
        spellings = {concept_key(label): label for labels in self.labels for label in labels}
        return [spellings[key] for key in sorted(spellings)]

    @cached_property
    def labelled(self) -> Integers:
        """Rows that have a label."""
        return np.flatnonzero([bool(labels) for labels in self.labels])

    @cached_property
    def truth(self) -> Flags:
        """Which concepts each labelled row has (labelled, c)."""
        numbers = {concept_key(concept): number for number, concept in enumerate(self.concepts)}
        truth = np.zeros((len(self.labelled), len(numbers)), bool)
        for position, row in enumerate(self.labelled):
            truth[position, [numbers[concept_key(label)] for label in self.labels[row]]] = True
        return truth

    @cached_property
    def lesson(self) -> str:
        """Changes whenever what a labeller would be trained on does."""
        return _checksum([(self.digests[row], self.labels[row]) for row in self.labelled])

    def fingerprint(self, *recipe: object) -> str:
        return _checksum([self.ids, self.digests, self.labels, recipe])


def _checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def members_of(collection: Collection, kinds: list[Kind]) -> Members:
    described = collection.images.filter(*(kind.stored() for kind in kinds)).order_by("pk")
    rows = list(described.values_list("pk", "digest", "labels", "split"))
    return Members(
        ids=[pk for pk, *_ in rows],
        digests=[digest for _, digest, *_ in rows],
        labels=[[] if split == HELD_OUT else labels for *_, labels, split in rows],
    )
