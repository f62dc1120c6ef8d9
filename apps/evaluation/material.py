"""A collection's labelled images, split for an experiment."""

from dataclasses import dataclass

import numpy as np

from apps.evaluation.models import Representation
from apps.indexing.derive.columns import label_names, labels_among
from apps.indexing.derive.labellers import histogram_vectors
from apps.indexing.derive.portmanteau.training import trained_portmanteau
from apps.indexing.extract.descriptors import embeddings_by
from apps.indexing.extract.encoders import encoder_for, vectors_of
from apps.indexing.extract.visual_words import words_of
from apps.library.files.renditions import Pictures, pixels_of
from apps.library.models import HELD_OUT, Collection, Image
from lookalike.arrays import Flags, Floats
from lookalike.errors import UserError
from lookalike.evaluation.sift import sift_histograms
from lookalike.progress import OnProgress
from lookalike.semantics.labellers.platt import assign_folds
from lookalike.visual_words.portmanteau import train_portmanteau


@dataclass(frozen=True)
class Material:
    collection: Collection
    images: list[Image]
    names: list[str]
    labels: Flags
    train: Flags
    has_own_split: bool

    @property
    def pictures(self) -> Pictures[Image]:
        return Pictures(self.images, pixels_of)

    @property
    def protocol(self) -> str:
        split = (
            "The collection's own split"
            if self.has_own_split
            else "A random 70 / 30 split, the same each time"
        )
        return f"{split}: {self.train.sum():,} training and {(~self.train).sum():,} test pictures."

    def features(self, representation: str, progress: OnProgress) -> tuple[Floats, Floats | None]:
        """Each image's features, and the vectors of the classes' names where those share their space."""
        if representation == Representation.PAPER:
            return sift_histograms(self.pictures, self.train, progress=progress), None
        if representation == Representation.PORTMANTEAU:
            return self._histograms(progress), None
        if (encoder := encoder_for(self.collection)) is None:
            raise UserError(
                f"“{self.collection}” is indexed without the image-text model, so it has no embeddings."
            )
        embeddings = embeddings_by(encoder.identity).read([image.digest for image in self.images])
        return np.array(embeddings, np.float32), vectors_of(self.names, encoder)

    def _histograms(self, progress: OnProgress) -> Floats:
        if (trained := trained_portmanteau(self.collection)) is None:
            raise UserError("Portmanteau has not been trained on this collection yet.")
        ids, digests = (
            np.array([image.pk for image in self.images]),
            np.array([image.digest for image in self.images]),
        )
        labeller = trained.portmanteau
        if not self.has_own_split:  # the collection's model has seen the labels of these test rows
            words = words_of(ids[self.train], digests[self.train].tolist(), trained)
            sizes = trained.vocabularies.sizes
            labeller = train_portmanteau(words, self.labels[self.train], sizes, progress=progress)
        return histogram_vectors(labeller, words_of(ids, digests.tolist(), trained))


def material_of(collection: Collection, most: int) -> Material:
    """At most `most` labelled images. Hashes are in no order of meaning, so the first are a fair sample."""
    labelled = collection.images.readable().exclude(labels=[]).order_by("digest", "pk")
    images = sorted(labelled[:most], key=lambda image: image.path)
    names = label_names(labels := [image.labels for image in images])
    given = labels_among(labels, names)
    if len(names) < 2:
        raise UserError("An evaluation needs pictures with two or more different labels.")
    train = np.array([image.split != HELD_OUT for image in images])
    has_own_split = not train.all()
    if not has_own_split:
        train = np.isin(assign_folds(given, 10), (2, 5, 8), invert=True)
    if train.all() or not train.any():
        raise UserError("An evaluation needs labelled pictures both to train on and to test on.")
    return Material(collection, images, names, given, train, has_own_split)
