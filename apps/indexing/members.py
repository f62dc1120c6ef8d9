"""The images that go into a generation, and what people have said of them."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from apps.indexing.descriptors import Kind
from apps.indexing.generations import concept_key
from apps.library.models import HELD_OUT, Collection
from lookalike.arrays import Flags, Integers
from lookalike.semantics.captions import caption_concepts


@dataclass(frozen=True)
class Members:
    ids: list[int]
    digests: list[str]
    labels: list[list[str]]  # empty for test rows: their labels are for evaluation alone
    captions: list[str]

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
    def classes(self) -> tuple[list[str], Flags]:
        """Names, and which rows have each (n, c): the labels, or failing those the words of the captions."""
        if not self.concepts:
            return caption_concepts(self.captions)
        labels = np.zeros((len(self.ids), len(self.concepts)), bool)
        labels[self.labelled] = self.truth
        return self.concepts, labels

    def labelled_by_captions(self) -> "Members":
        names, mentions = self.classes
        return replace(self, labels=[[names[at] for at in np.flatnonzero(row)] for row in mentions])

    @cached_property
    def lesson(self) -> str:
        """Changes whenever what a labeller would be trained on does."""
        return _checksum([(self.digests[row], self.labels[row]) for row in self.labelled])

    def fingerprint(self, *recipe: object) -> str:
        return _checksum([self.ids, self.digests, self.labels, self.captions, recipe])


def _checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def members_of(collection: Collection, kinds: list[Kind]) -> Members:
    described = collection.images.readable().filter(*(kind.stored() for kind in kinds)).order_by("pk")
    rows = list(described.values_list("pk", "digest", "caption", "labels", "split"))
    members = Members(
        ids=[row[0] for row in rows],
        digests=[row[1] for row in rows],
        captions=[row[2] for row in rows],
        labels=[[] if split == HELD_OUT else labels for *_, labels, split in rows],
    )
    # Without an image-text model, captions are the only other way to learn what pictures show.
    if collection.features == Collection.Features.PORTMANTEAU and not members.concepts:
        return members.labelled_by_captions()
    return members
