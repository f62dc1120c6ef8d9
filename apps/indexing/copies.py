"""Grouping duplicates: candidates from the neighbour tables, confirmed on the thumbnails."""

from itertools import combinations

import numpy as np
from django.conf import settings

from apps.indexing.drafts import Draft
from apps.indexing.members import Members
from apps.indexing.models import Likeness
from apps.jobs.models import Report
from apps.library.batches import batches
from apps.library.models import Collection, Image
from apps.library.renditions import Pictures
from lookalike.arrays import Integers
from lookalike.duplicates import candidate_pairs, groups, verify
from lookalike.neighbours import nearest_vectors


def write_copies(draft: Draft, collection: Collection, members: Members, progress: Report) -> None:
    """Write "copies" (m, 2): a group's number and a row, for rows that have a copy, largest picture first."""
    digests = members.digests
    pairs = {
        _key(digests[a], digests[b]): (a, b)
        for a, b in _candidates(draft).tolist()
        if digests[a] != digests[b]
    }
    verdicts: dict[str, bool] = {}
    for keys in batches(list(pairs)):
        verdicts.update(Likeness.objects.filter(pair__in=keys).values_list("pair", "same"))

    if untried := [key for key in pairs if key not in verdicts]:
        rows, renumbered = np.unique([pairs[key] for key in untried], return_inverse=True)
        images = collection.images.in_bulk([members.ids[row] for row in rows])
        thumbnails = Pictures([images[members.ids[row]] for row in rows], "thumbnail")
        found = verify(renumbered.reshape(-1, 2), thumbnails, threads=settings.THREADS, progress=progress)
        verdicts.update(zip(untried, found.tolist(), strict=True))
        Likeness.objects.bulk_create(
            [Likeness(key, verdicts[key]) for key in untried], 500, ignore_conflicts=True
        )

    first_with: dict[str, int] = {}
    same = [pairs[key] for key in pairs if verdicts[key]]
    same += [
        (first, row)
        for row, digest in enumerate(digests)
        if (first := first_with.setdefault(digest, row)) != row
    ]
    group = groups(np.array(same, np.int64).reshape(-1, 2), len(digests))
    copied = np.flatnonzero(np.bincount(group)[group] > 1).tolist()
    sizes = {
        pk: (-image.width * image.height, -image.size)
        for pk, image in collection.images.in_bulk([members.ids[row] for row in copied]).items()
    }
    ordered = sorted(copied, key=lambda row: (group[row], sizes.get(members.ids[row], (0, 0)), row))
    draft.put({"copies": np.array([(group[row], row) for row in ordered], np.int64).reshape(-1, 2)})


def _candidates(draft: Draft) -> Integers:
    """Colour layout and content each find copies that the other misses, so together few of each will do."""
    layouts = np.sqrt(draft.arrays["layouts"].T, order="C")
    if "embeddings" not in draft.arrays:
        return candidate_pairs(layouts, nearest_vectors(layouts))
    cues = [
        (layouts, nearest_vectors(layouts)),
        (draft.arrays["embeddings"], draft.arrays["content-neighbours"]),
    ]
    return np.vstack([candidate_pairs(vectors, table, per_image=4) for vectors, table in cues])


def declare_different(images: list[Image]) -> None:
    """Overrule the machine, for good. Files with the very same bytes stay together."""
    keys = [_key(*pair) for pair in combinations({image.digest for image in images}, 2)]
    rows = [Likeness(key, same=False, by_person=True) for key in keys]
    Likeness.objects.bulk_create(
        rows, 500, update_conflicts=True, unique_fields=["pair"], update_fields=["same", "by_person"]
    )


def _key(first: str, second: str) -> str:
    return "".join(sorted([first[:32], second[:32]]))
