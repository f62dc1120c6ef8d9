"""Grouping duplicates: candidates from the neighbour tables, confirmed on the thumbnails."""

from itertools import combinations, compress

import numpy as np
from django.conf import settings

from apps.indexing.drafts import Draft
from apps.indexing.members import Members
from apps.indexing.models import Likeness
from apps.library.models import Collection, Image
from apps.library.renditions import Pictures
from lookalike.arrays import Integers
from lookalike.duplicates import groups, verify
from lookalike.progress import OnProgress


def write_copies(
    draft: Draft, collection: Collection, members: Members, untried: Integers, progress: OnProgress
) -> None:
    """Write "copies" (m, 2): a group's number and a row, for rows that have a copy, largest picture first.

    `untried` (p, 2) are the pairs of rows that are worth a look and have not had one.
    """
    digests = members.digests
    pairs = {_key(digests[a], digests[b]): (a, b) for a, b in untried.tolist() if digests[a] != digests[b]}
    if pairs:
        rows, renumbered = np.unique(list(pairs.values()), return_inverse=True)
        images = collection.images.only("path", "digest", "collection").in_bulk(
            [members.ids[row] for row in rows]
        )
        thumbnails = Pictures([images[members.ids[row]] for row in rows], "thumbnail")
        found = verify(renumbered.reshape(-1, 2), thumbnails, threads=settings.THREADS, progress=progress)
        # A pair that a person has told apart is there already, and stays as it is.
        Likeness.objects.bulk_create(
            [Likeness(key, True) for key in compress(pairs, found)], 500, ignore_conflicts=True
        )

    first_with: dict[str, int] = {}
    same = [
        (first, row)
        for row, digest in enumerate(digests)
        if (first := first_with.setdefault(digest[:32], row)) != row
    ]
    halves = (
        (key[:32], key[32:]) for key in Likeness.objects.filter(same=True).values_list("pair", flat=True)
    )
    same += [(first_with[a], first_with[b]) for a, b in halves if a in first_with and b in first_with]
    group = groups(np.array(same, np.int64).reshape(-1, 2), len(digests))
    copied = np.flatnonzero(np.bincount(group)[group] > 1).tolist()
    sizes = {
        pk: (-image.width * image.height, -image.size)
        for pk, image in collection.images.in_bulk([members.ids[row] for row in copied]).items()
    }
    ordered = sorted(copied, key=lambda row: (group[row], sizes.get(members.ids[row], (0, 0)), row))
    draft.put({"copies": np.array([(group[row], row) for row in ordered], np.int64).reshape(-1, 2)})


def declare_different(images: list[Image]) -> None:
    """Overrule the machine, for good. Files with the very same bytes stay together."""
    keys = [_key(*pair) for pair in combinations({image.digest for image in images}, 2)]
    rows = [Likeness(key, same=False) for key in keys]
    Likeness.objects.bulk_create(
        rows, 500, update_conflicts=True, unique_fields=["pair"], update_fields=["same"]
    )


def _key(first: str, second: str) -> str:
    return "".join(sorted([first[:32], second[:32]]))
