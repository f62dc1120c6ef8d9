"""A collection's shape and colour vocabularies, and each image's visual words.

Words come from the preview, so that learning new vocabularies never reads the originals again.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import overload

import numpy as np
from numpy.typing import NDArray

from apps.indexing.extract.descriptors import Kind
from apps.indexing.extract.threads import picture_threads
from apps.indexing.models import Descriptor
from apps.indexing.store.format import version_of
from apps.library.batches import batches
from apps.library.files.renditions import pixels_of
from apps.library.models import Collection, Image, ImageQuerySet
from lookalike import imaging
from lookalike.arrays import Integers
from lookalike.progress import OnProgress, no_progress
from lookalike.visual_words.vocabularies import SAMPLE_PICTURES, WORD, Vocabularies, learn_vocabularies

NO_WORDS = np.zeros(1, WORD)  # of a picture that has been deleted while a model is applied
OUTGROWN = 2  # new vocabularies are learned once they could see this many times as many pictures


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Vocabularies, and the kind of descriptor that they produce."""

    lexicon: str  # that kind's name
    vocabularies: Vocabularies
    pictures: int  # that they were learned from

    @property
    def kind(self) -> Kind:
        return Kind(self.lexicon, WORD)


class StoredWords(Sequence[NDArray]):
    """The words of many images, read from the database as they are needed."""

    def __init__(self, kind: Kind, digests: Sequence[str]) -> None:
        self.kind, self.digests = kind, digests

    def __len__(self) -> int:
        return len(self.digests)

    def __iter__(self) -> Iterator[NDArray]:
        for digests in batches(self.digests):
            yield from self.kind.read(digests, NO_WORDS)

    @overload
    def __getitem__(self, index: int) -> NDArray: ...
    @overload
    def __getitem__(self, index: slice) -> "StoredWords": ...
    def __getitem__(self, index: int | slice) -> "NDArray | StoredWords":
        if isinstance(index, slice):
            return StoredWords(self.kind, self.digests[index])
        return self.kind.read([self.digests[index]], NO_WORDS)[0]


def learn_lexicon(collection: Collection, known: Lexicon | None, progress: OnProgress) -> Lexicon:
    """Vocabularies fit for the collection's size: the `known` ones, if they are. They read no label."""
    images = collection.images.readable()
    sample = list(images.order_by("digest", "pk")[:SAMPLE_PICTURES])  # hashes are in no order of meaning
    if known and len(sample) < OUTGROWN * known.pictures:
        return known
    vocabularies = learn_vocabularies(map(pixels_of, sample), len(sample), progress=progress)
    return Lexicon(_prefix(collection) + version_of(*astuple(vocabularies))[:16], vocabularies, len(sample))


def words_of(ids: Integers, digests: Sequence[str], lexicon: Lexicon) -> StoredWords:
    """Any that are missing are found now."""
    for pks in batches(ids.tolist()):
        if lacking := list(Image.objects.readable().filter(pk__in=pks).exclude(lexicon.kind.stored())):
            extract_words(lacking, lexicon, no_progress)
    return StoredWords(lexicon.kind, digests)


def wordless(collection: Collection, lexicon: Lexicon) -> ImageQuerySet:
    return collection.images.readable().exclude(lexicon.kind.stored())


def extract_words(images: Sequence[Image], lexicon: Lexicon, progress: OnProgress) -> None:
    def row(image: Image) -> Descriptor:
        return lexicon.kind.row(image.digest, lexicon.vocabularies.words(pixels_of(image)))

    rows = []
    with picture_threads() as pool:
        for done in pool.map(row, images):
            rows.append(done)
            progress(len(rows), len(images))
    Descriptor.objects.bulk_create(rows, ignore_conflicts=True)


def example_words(picture: imaging.Picture, vocabularies: Vocabularies) -> NDArray:
    return vocabularies.words(imaging.decode(io.BytesIO(imaging.preview(picture))).pixels)


def forget_words(collection: Collection, *, keep: str = "") -> None:
    Descriptor.objects.filter(kind__startswith=_prefix(collection)).exclude(kind=keep).delete()


def _prefix(collection: Collection) -> str:
    return f"words-{collection.pk}-"
