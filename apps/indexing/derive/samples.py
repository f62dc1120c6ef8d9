"""The pictures that models learn from. They are drawn by hash, so most changes leave them the same."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from apps.indexing.derive.columns import Batch, label_names
from apps.indexing.extract.encoders import encoder_for, vectors_of
from apps.indexing.store.format import ENDS
from apps.indexing.store.reader import Snapshot, live_snapshot
from apps.library.models import Collection
from lookalike.arrays import Flags, Floats, Integers
from lookalike.encoder import Encoder
from lookalike.rows import EVERY
from lookalike.semantics.captions import CaptionConcepts, learn_caption_concepts

MOST_EXAMPLES = 20_000  # just above the paper's 19,850
KEPT_OF_EACH = 5  # examples of a label, however rare it is
BACKGROUND = 4096  # pictures of any kind


@dataclass(frozen=True, eq=False)
class Classes:
    """The labels, or words of the captions that stand in for them."""

    names: list[str]
    in_captions: CaptionConcepts | None = None

    def of(self, batch: Batch) -> Flags:
        return self.in_captions.mentions(batch.captions) if self.in_captions else batch.labelled(self.names)


class Sample:
    """`snapshot` may be replaced by one that has the same pictures and more layers."""

    def __init__(self, collection: Collection, snapshot: Snapshot, encoder: Encoder | None) -> None:
        self.collection, self.snapshot, self.encoder = collection, snapshot, encoder

    def batch(self, rows: Integers) -> Batch:
        return Batch(lambda name: self.snapshot.read(name, rows))

    def vectors_of(self, names: list[str]) -> Floats | None:
        return vectors_of(names, self.encoder) if self.encoder else None

    @property
    def basis(self) -> str:
        """The column that says best what each picture shows, if any does."""
        return "embeddings" if self.encoder else "histograms" if "portmanteau" in self.snapshot.models else ""

    def version_of(self, *layers: str) -> list[str]:
        models = self.snapshot.manifest.models
        return [models[layer].file if layer in models else "" for layer in layers]

    @cached_property
    def background(self) -> Integers:
        return np.sort(self._drawn[:BACKGROUND])

    @cached_property
    def labelled(self) -> int:
        return len(np.unique(self._label_pairs[0]))

    @cached_property
    def described(self) -> Integers:
        """Rows with labels, or failing any those with captions. Every label is among them."""
        (rows, labels), turns = self._label_pairs, np.full(len(self.snapshot), KEPT_OF_EACH, np.int8)
        eligible = (
            np.bincount(rows, minlength=len(turns)) > 0
            if len(rows)
            else self.snapshot.column("captioned")[EVERY]
        )
        drawn = self._drawn[eligible[self._drawn]]
        if len(drawn) > MOST_EXAMPLES and len(
            rows
        ):  # every label's first example comes before any second one
            order = np.lexsort([self._contents[rows], labels])
            ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
            np.minimum.at(turns, rows[order], np.minimum(ranks, KEPT_OF_EACH).astype(np.int8))
            drawn = drawn[np.argsort(turns[drawn], kind="stable")]
        return np.sort(drawn[: max(MOST_EXAMPLES, np.count_nonzero(turns == 0))])

    @cached_property
    def classes(self) -> Classes:
        """What QBSE and RIS tell apart."""
        batch = self._described
        if self.labelled or not batch.count:
            return Classes(label_names([each.labels for each in batch.said]) if batch.count else [])
        found = learn_caption_concepts(batch.captions)
        return Classes(found.names, found)

    @cached_property
    def labels(self) -> Classes:
        """What labellers learn. Without an image-text model, captions are the only other way to know that."""
        return Classes([]) if self.encoder and self.classes.in_captions else self.classes

    @cached_property
    def example_rows(self) -> Integers:
        return (
            self.described[self.labels.of(self._described).any(axis=1)]
            if self.labels.names
            else self.described[:0]
        )

    @cached_property
    def examples(self) -> Batch:
        return self.batch(self.example_rows)

    @cached_property
    def truth(self) -> Flags:
        """Which of the labels each example has (examples, c)."""
        return self.labels.of(self.examples)

    @cached_property
    def lesson(self) -> str:
        """Changes whenever what a labeller would be trained on does. Blank if there is nothing."""
        if not (names := self.labels.names):
            return ""
        labels = [each.labels for each in self.examples.said]
        if self.labels.in_captions:
            labels = [[names[number] for number in np.flatnonzero(row)] for row in self.truth]
        return hashlib.sha256(
            json.dumps([*zip(self.examples.digests, labels, strict=True)]).encode()
        ).hexdigest()

    @cached_property
    def mixed(self) -> Batch:
        """The described pictures among others."""
        return self.batch(np.union1d(self.described, self.background))

    @cached_property
    def words_version(self) -> list[object]:
        """Changes with what is said of the described pictures, and when the collection has drifted."""
        return [self._described["stamps"], self.version_of("geometry")]

    @cached_property
    def _described(self) -> Batch:
        return self.batch(self.described)

    @cached_property
    def _contents(self) -> Integers:
        return self.snapshot.column("keys")[EVERY] ^ self.snapshot.order.ids

    @cached_property
    def _drawn(self) -> Integers:
        return np.argsort(self._contents, kind="stable")

    @cached_property
    def _label_pairs(self) -> tuple[Integers, Integers]:
        return label_pairs(self.snapshot)


def live_sample(collection: Collection) -> Sample | None:
    """None if there is no index, or while one for another encoder is under way."""
    if (live := live_snapshot(collection)) is None:
        return None
    encoder = encoder_for(collection)
    return (
        Sample(collection, live, encoder)
        if live.manifest.encoder == (encoder.identity if encoder else "")
        else None
    )


def label_pairs(snapshot: Snapshot) -> tuple[Integers, Integers]:
    """A row and a `label_number` for each label that each picture has."""
    order, segments = snapshot.order, snapshot.segments
    rows = np.full(order.starts[-1], -1, np.int32)
    rows[order.places] = np.arange(len(order.places))
    rows = np.repeat(
        rows, np.concatenate([np.diff(each.mapped("labels" + ENDS), prepend=0) for each in segments])
    )
    return rows[rows >= 0], np.concatenate([each.mapped("labels") for each in segments])[rows >= 0]
