"""Grouping duplicates: candidates from the neighbour tables, confirmed on the thumbnails."""

from collections.abc import Iterable

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from apps.indexing.drafts import Draft
from apps.indexing.members import Members
from apps.indexing.models import Likeness, Parting
from apps.library.batches import batches
from apps.library.models import Collection, Image
from apps.library.renditions import Pictures, pixels_of, rendition_path
from lookalike import imaging
from lookalike.arrays import Integers, Pixels
from lookalike.duplicates import distinct_pairs, groups, verify
from lookalike.errors import UserError
from lookalike.progress import OnProgress
from lookalike.rows import blocks


def find_copies(collection: Collection, members: Members, untried: Integers, progress: OnProgress) -> None:
    """Record which of the pairs of rows `untried` (p, 2) are copies, other than byte for byte."""
    pairs = distinct_pairs(_Contents(members).firsts[untried])
    digests = members.digests
    for row in np.flatnonzero(np.bincount(pairs.ravel())).tolist():
        if not rendition_path("thumbnail", digests[row]).exists():
            pixels_of(collection.images.get(pk=members.ids[row]), "thumbnail")  # which draws it again
    found = pairs[verify(pairs, Pictures(digests, _thumbnail), threads=settings.THREADS, progress=progress)]
    for block in blocks(len(found)):
        rows = [Likeness(_key(digests[a], digests[b]), True) for a, b in found[block].tolist()]
        Likeness.objects.bulk_create(rows, 500, ignore_conflicts=True)


def write_copies(draft: Draft, collection: Collection, members: Members) -> None:
    """Write "copies" (m, 2): a group's number and a row, for rows that have a copy, largest picture first."""
    contents = _Contents(members)
    keys = np.array(Likeness.objects.filter(same=True).values_list("pair", flat=True), "S64")
    alike = contents.rows_with(keys.view("S32").reshape(-1, 2))
    alike = alike[(alike >= 0).all(axis=1)]
    halves = np.array(collection.partings.values_list("digest", "other"), "S32").reshape(-1, 2)
    apart = contents.rows_with(halves)
    allowed = set(map(frozenset, alike.tolist())) - set(map(frozenset, apart.tolist()))
    # A parted picture comes last, so that the others stay together.
    alike = alike[np.argsort(np.isin(alike, apart[:, 0]).any(axis=1), kind="stable")]
    group = groups(alike, draft.images, lambda *pair: frozenset(pair) in allowed)[contents.firsts]

    copied = np.flatnonzero(np.bincount(group)[group] > 1)
    pixels, sizes = np.zeros((2, draft.images), np.int64)
    for ids in batches(members.ids[copied].tolist()):
        for pk, width, height, size in Image.objects.filter(pk__in=ids).values_list(
            "pk", "width", "height", "size"
        ):
            row = np.searchsorted(members.ids, pk)
            pixels[row], sizes[row] = width * height, size
    ordered = copied[np.lexsort((-sizes[copied], -pixels[copied], group[copied]))]
    draft.put({"copies": np.column_stack([group[ordered], ordered])})


def part(image: Image, others: Iterable[Image]) -> None:
    """Overrule the machine in this collection: `image` is no copy of `others`, which stay together.

    Files with the very same bytes cannot differ, so any such go with `image`. The next reindex applies it.
    """
    digests = {other.digest for other in others} - {image.digest}
    rows = [Parting(collection_id=image.collection_id, digest=image.digest, other=each) for each in digests]
    Parting.objects.bulk_create(rows, 500, ignore_conflicts=True)


def rejoin(image: Image) -> None:
    """Undo `part`. The next reindex applies it."""
    Parting.objects.filter(collection=image.collection_id, digest=image.digest).delete()


def parted(collection: Collection) -> list[Image]:
    """The pictures that `rejoin` can take back, by path."""
    digests = collection.partings.values("digest")
    return list(collection.images.readable().filter(digest__in=digests).order_by("path"))


def declare_different(images: list[Image]) -> None:
    for place, image in enumerate(images):
        part(image, images[:place])


def grounds(collection: Collection) -> object:
    """All that the groups depend on, besides the pictures."""
    return sorted(collection.partings.values_list("digest", "other"))


def _key(first: str, second: str) -> str:
    return "".join(sorted([first[:32], second[:32]]))


class _Contents:
    """The members' distinct files, by the first halves of their digests."""

    def __init__(self, members: Members) -> None:
        halves = np.array(members.digests, "S32")
        self._halves, self._rows, places = np.unique(halves, return_index=True, return_inverse=True)
        self.firsts = self._rows[places].astype(np.int32)  # (n,): the first row with each row's bytes

    def rows_with(self, halves: NDArray) -> Integers:
        """The first row with each of `halves`, or -1."""
        places = np.searchsorted(self._halves, halves).clip(max=len(self._halves) - 1)
        return np.where(self._halves[places] == halves, self._rows[places], -1)


def _thumbnail(digest: str) -> Pixels:
    file = rendition_path("thumbnail", digest)
    if (pixels := imaging.read_rendition(file.read_bytes())) is None:
        raise UserError(f"The thumbnail {file} is damaged. Run “lookalike verify --repair”.")
    return pixels
