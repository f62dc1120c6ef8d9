"""Descriptor rows as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Exists, OuterRef
from numpy.typing import DTypeLike, NDArray

from apps.indexing.models import Descriptor
from apps.library.batches import batches
from apps.library.files.renditions import delete_renditions
from apps.library.models import Image, Presence

LOOKED_AT_ONCE = 50_000  # descriptors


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

    def found(self, digests: Sequence[str]) -> dict[str, NDArray]:
        """One flat array for each of `digests` that has it."""
        rows = (Descriptor.objects.filter(kind=self.name, digest__in=batch) for batch in batches(digests))
        return {
            digest: np.frombuffer(values, self.dtype)
            for each in rows
            for digest, values in each.values_list("digest", "values")
        }

    def read(self, digests: Sequence[str], missing: NDArray | None = None) -> list[NDArray]:
        found = self.found(digests)
        return [found[digest] if missing is None else found.get(digest, missing) for digest in digests]


COLOURS = Kind("colours-1", "<f4")


def embeddings_by(encoder_identity: str) -> Kind:
    return Kind(f"embedding-{encoder_identity}", "<f2")


def regions_by(encoder_identity: str) -> Kind:
    return Kind(f"regions-1-{encoder_identity}", "u1")


def looked_closely_by(encoder_identity: str) -> Kind:
    """It holds nothing, and says that the embedding and the regions are those of the closer look."""
    return Kind(f"closer-look-1-{encoder_identity}", "u1")


def kinds_for(encoder_identity: str) -> dict[str, Kind]:
    """What a picture needs to be in an index, by the name of its column there."""
    return {"layouts": COLOURS} | (
        {"embeddings": embeddings_by(encoder_identity)} if encoder_identity else {}
    )


def forget(digests: Iterable[str]) -> None:
    """Delete the descriptors and renditions of those of `digests` that no collection holds any longer."""
    holders = Image.objects.exclude(presence=Presence.REMOVED, removal=None)  # the trash holds its own
    for batch in batches(sorted(set(digests) - {""})):
        unused = set(batch) - set(holders.filter(digest__in=batch).values_list("digest", flat=True))
        for digest in unused:
            delete_renditions(digest)
        still_held = Exists(holders.filter(digest=OuterRef("digest")))
        Descriptor.objects.filter(digest__in=unused).exclude(still_held).delete()


def forget_unused() -> None:
    """`forget` all that is described. Each look is short and reads indexes alone, so writers hardly wait."""
    described = Descriptor.objects.order_by("digest").values_list("digest", flat=True)
    forget(described.filter(digest__in=Image.objects.filter(presence=Presence.REMOVED).values("digest")))
    rowless = ~Exists(Image.objects.filter(digest=OuterRef("digest")))
    start = ""
    while end := described.filter(digest__gt=start)[LOOKED_AT_ONCE:].first():
        forget(described.filter(rowless, digest__gt=start, digest__lte=end))
        start = end
    forget(described.filter(rowless, digest__gt=start))
