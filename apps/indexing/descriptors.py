"""Descriptor rows as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Exists, OuterRef
from numpy.typing import DTypeLike, NDArray

from apps.indexing.models import Descriptor
from apps.library.batches import batches
from apps.library.models import Image, Presence
from apps.library.renditions import delete_renditions


@dataclass(frozen=True)
class Kind:
    """One sort of descriptor. Its name changes whenever its meaning does."""

    name: str
    dtype: DTypeLike

    def row(self, digest: str, values: NDArray) -> Descriptor:
        return Descriptor(kind=self.name, digest=digest, values=values.astype(self.dtype).tobytes())

    def stored(self) -> Exists:
        """A filter for images that have this descriptor."""
        return Exists(Descriptor.objects.filter(kind=self.name, digest=OuterRef("digest")))

    def held(self, digests: Sequence[str]) -> set[str]:
        rows = Descriptor.objects.filter(kind=self.name, digest__in=digests)
        return set(rows.values_list("digest", flat=True))

    def read(self, digests: Sequence[str]) -> list[NDArray]:
        """One flat array for each of `digests`."""
        found: dict[str, bytes | memoryview] = {}
        for batch in batches(digests):
            rows = Descriptor.objects.filter(kind=self.name, digest__in=batch)
            found.update(rows.values_list("digest", "values"))
        return [np.frombuffer(found[digest], self.dtype) for digest in digests]


COLOURS = Kind("colours-1", "<f4")


def embeddings_by(encoder_identity: str) -> Kind:
    return Kind(f"embedding-{encoder_identity}", "<f2")


def forget_unused() -> None:
    """Delete the descriptors and renditions of content that no collection holds any longer."""
    unused = Descriptor.objects.exclude(
        Exists(Image.objects.filter(digest=OuterRef("digest")).exclude(presence=Presence.REMOVED))
    )
    for digests in batches(list(unused.values_list("digest", flat=True).distinct())):
        for digest in digests:
            delete_renditions(digest)
        unused.filter(digest__in=digests).delete()
