"""A collection's shape and colour vocabularies, and each image's visual words.

Words come from the preview, so that learning new vocabularies never reads the originals again.
"""

import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

from numpy.typing import NDArray

from apps.indexing.derive.checkpoints import Stored, flattened, restored, shelve, unshelve
from apps.indexing.extract.descriptors import Kind
from apps.indexing.extract.threads import picture_threads
from apps.indexing.models import Descriptor
from apps.library.batches import batches
from apps.library.files.renditions import pixels_of
from apps.library.models import Collection, Image, ImageQuerySet
from lookalike import imaging
from lookalike.errors import UserError
from lookalike.progress import OnProgress
from lookalike.visual_words.vocabularies import SAMPLE_PICTURES, WORD, Vocabularies, learn_vocabularies

OUTGROWN = 2  # new vocabularies are learned once they could see this many times as many pictures


@dataclass(frozen=True)
class Lexicon:
    """Vocabularies, and the kind of descriptor that they produce."""

    name: str
    vocabularies: Vocabularies
    pictures: int  # that they were learned from

    @classmethod
    def of(cls, stored: Stored) -> "Lexicon":
        return cls(
            stored.facts["lexicon"],
            restored(Vocabularies, "vocabularies", stored.arrays),
            stored.facts["pictures"],
        )

    @property
    def kind(self) -> Kind:
        return Kind(self.name, WORD)

    def shelve(self, collection: Collection, name: str, facts: dict, arrays: dict[str, NDArray]) -> None:
        facts = {**facts, "lexicon": self.name, "pictures": self.pictures}
        shelve(collection, name, facts, {**arrays, **flattened("vocabularies", self.vocabularies)})


class StoredWords(Sequence[NDArray]):
    """The words of many images, read from the database as they are needed."""

    def __init__(self, kind: Kind, digests: Sequence[str]) -> None:
        self.kind, self.digests = kind, digests

    def __len__(self) -> int:
        return len(self.digests)

    def __iter__(self) -> Iterator[NDArray]:
        for digests in batches(self.digests):
            yield from self.kind.read(digests)

    @overload
    def __getitem__(self, index: int) -> NDArray: ...
    @overload
    def __getitem__(self, index: slice) -> "StoredWords": ...
    def __getitem__(self, index: int | slice) -> "NDArray | StoredWords":
        if isinstance(index, slice):
            return StoredWords(self.kind, self.digests[index])
        return self.kind.read([self.digests[index]])[0]


def shelved_lexicon(collection: Collection, name: str) -> Lexicon | None:
    """The newest vocabularies ("lexicon"), or those that the trained model reads ("portmanteau")."""
    stored = unshelve(collection, name, "vocabularies.")
    return Lexicon.of(stored) if stored else None


def newest_lexicon(collection: Collection) -> Lexicon:
    if (lexicon := shelved_lexicon(collection, "lexicon")) is None:
        raise UserError("The visual vocabularies have been deleted. Rescan the collection.")
    return lexicon


def ensure_lexicon(collection: Collection, progress: OnProgress) -> Lexicon:
    """Vocabularies fit for the collection's size. They read no label."""
    images = collection.images.readable()
    sample = list(images.order_by("digest", "pk")[:SAMPLE_PICTURES])  # hashes are in no order of meaning
    lexicon = shelved_lexicon(collection, "lexicon")
    if lexicon is None or len(sample) >= OUTGROWN * lexicon.pictures:
        vocabularies = learn_vocabularies(map(pixels_of, sample), len(sample), progress=progress)
        checksum = hashlib.sha256(b"".join(part.tobytes() for part in flattened("", vocabularies).values()))
        lexicon = Lexicon(f"{_prefix(collection)}{checksum.hexdigest()[:16]}", vocabularies, len(sample))
        lexicon.shelve(collection, "lexicon", {}, {})
    return lexicon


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
