"""The images that go into a generation, and what people have said of them."""

import hashlib
import json
import zlib
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast

from apps.indexing.extract.descriptors import COLOURS, Kind
from apps.indexing.generations import concept_key
from apps.library.batches import by_pages
from apps.library.models import HELD_OUT, Collection
from lookalike.arrays import Flags, Integers
from lookalike.rows import blocks
from lookalike.semantics.captions import learn_caption_concepts
from lookalike.semantics.ris.posteriors import sample_rows

# Labellers learn from a sample of this size, just above the paper's 19,850, which bounds time and memory.
MOST_EXAMPLES = 20_000


@dataclass(frozen=True)
class Members:
    ids: Integers
    digests: list[str]
    labels: list[list[str]]  # empty for test rows: their labels are for evaluation alone
    captions: list[str]

    @cached_property
    def keys(self) -> Integers:
        """A number (n,) for each image. It changes with its content or the kind of colour descriptor."""
        contents = np.fromiter((int(digest[:15], 16) for digest in self.digests), np.int64)
        return contents ^ self.ids ^ zlib.crc32(COLOURS.name.encode())

    @cached_property
    def concepts(self) -> list[str]:
        spellings = {concept_key(label): label for labels in self.labels for label in labels}
        return [spellings[key] for key in sorted(spellings)]

    @cached_property
    def labelled(self) -> Integers:
        """Rows that have a label."""
        return np.flatnonzero([bool(labels) for labels in self.labels])

    @cached_property
    def examples(self) -> Integers:
        """The labelled rows that labellers learn from."""
        if len(self.labelled) <= MOST_EXAMPLES:
            return self.labelled
        return sample_rows(self.given, np.asarray(self.given.any(axis=1)), MOST_EXAMPLES + len(self.concepts))

    @cached_property
    def truth(self) -> Flags:
        """Which concepts each example has (examples, c)."""
        return self.given[self.examples]

    @cached_property
    def given(self) -> Flags:
        """Which concepts each row has (n, c)."""
        numbers = {concept_key(concept): number for number, concept in enumerate(self.concepts)}
        given = np.zeros((len(self.labels), len(numbers)), bool)
        for row in self.labelled:
            given[row, [numbers[concept_key(label)] for label in self.labels[row]]] = True
        return given

    @cached_property
    def classes(self) -> tuple[list[str], Flags]:
        """Names, and which rows have each (n, c): the labels, or failing those the words of the captions."""
        if self.concepts or not any(self.captions):
            return self.concepts, self.given
        found = learn_caption_concepts(self.captions)
        return found.names, found.mentions(self.captions)

    def labelled_by_captions(self) -> "Members":
        names, mentions = self.classes
        return replace(self, labels=[[names[at] for at in np.flatnonzero(row)] for row in mentions])

    @cached_property
    def lesson(self) -> str:
        """Changes whenever what a labeller would be trained on does."""
        return _checksum([(self.digests[row], self.labels[row]) for row in self.examples])

    def fingerprint(self, *recipe: object) -> str:
        said = [_checksum([self.labels[block], self.captions[block]]) for block in blocks(len(self.ids))]
        return _checksum([hashlib.sha256(self.keys.data).hexdigest(), said, recipe])


def _checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def may_have_labels(collection: Collection) -> bool:
    """A quick no, where `members_of` would find none."""
    uses_captions = collection.features == Collection.Features.PORTMANTEAU
    return uses_captions or collection.images.exclude(labels=[]).exists()


def members_of(collection: Collection, kinds: list[Kind]) -> Members:
    described = collection.images.readable().filter(*(kind.stored() for kind in kinds))
    ids, digests, captions, labels = [], [], [], []
    parsed = cache(json.loads)  # many images have the same labels, and then share one list
    columns = ("digest", "caption", Cast("labels", TextField()), "split")
    for pk, digest, caption, text, split in by_pages(described, *columns):
        ids.append(pk)
        digests.append(digest)
        captions.append(caption)
        labels.append(parsed("[]" if split == HELD_OUT else text))
    members = Members(np.array(ids, np.int64), digests, labels, captions)
    # Without an image-text model, captions are the only other way to learn what pictures show.
    if collection.features == Collection.Features.PORTMANTEAU and not members.concepts:
        return members.labelled_by_captions()
    return members
