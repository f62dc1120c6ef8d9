"""Groups of duplicates, from the machine's verdicts and from people's."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from uuid import uuid4

import numpy as np

from apps.indexing.derive.checkpoints import shelve, unshelve
from apps.indexing.derive.duplicates.verdicts import Likenesses, key_of
from apps.indexing.drafts import Draft
from apps.indexing.members import Members
from apps.indexing.models import Parting
from apps.library.batches import batches
from apps.library.models import Collection, Image
from lookalike.arrays import Integers
from lookalike.duplicates import groups
from lookalike.progress import OnProgress

# Counts changes to what makes a copy. Each needs a migration that empties Likeness.
METHOD = 2


def write_copies(
    draft: Draft, collection: Collection, members: Members, untried: Integers, progress: OnProgress
) -> None:
    """Write "copies" (m, 2): a group's number and a row, for rows that have a copy, best picture first.

    `untried` (p, 2) are the candidates that no earlier generation had.
    """
    likenesses = Likenesses(collection, members, progress)
    again = likenesses.rows_of(_postponed(collection) or [])
    likenesses.examine(np.vstack([untried, again[(again >= 0).all(axis=1)]]))
    group = _grouped(collection, likenesses)[likenesses.firsts]
    rows = _best_first(np.flatnonzero(np.bincount(group)[group] > 1), group, members, likenesses)
    draft.put({"copies": np.column_stack([group[rows], rows])})
    shelve(collection, "copies", {"method": METHOD, "postponed": likenesses.postponed}, {})


def is_examined(collection: Collection) -> bool:
    """Whether the earlier candidates were judged by today's method."""
    return _postponed(collection) is not None


def grounds(collection: Collection) -> object:
    """All that the groups depend on, besides the pictures. Pairs that had to wait ask for another try."""
    partings = sorted(collection.partings.values_list("digest", "other"))
    return METHOD, partings, uuid4().hex if _postponed(collection) else ""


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


def _postponed(collection: Collection) -> list[str] | None:
    stored = unshelve(collection, "copies")
    return stored.facts["postponed"] if stored and stored.facts["method"] == METHOD else None


def _grouped(collection: Collection, likenesses: Likenesses) -> Integers:
    """The closest copies join first, and parted pictures last, so that the others stay together."""
    keys = [key_of(*both) for both in collection.partings.values_list("digest", "other")]
    partings = [pair for pair in likenesses.rows_of(keys).tolist() if min(pair) >= 0]
    apart, leavers = set(map(frozenset, partings)), {row for row, _ in partings}
    turns = sorted(
        (not leavers.isdisjoint(pair), match.difference, pair)
        for pair, match in likenesses.known.items()
        if match
    )
    return groups(
        np.array([turn[-1] for turn in turns], int),
        len(likenesses.firsts),
        lambda *pair: frozenset(pair) not in apart and likenesses.match(*pair) is not None,
    )


def _best_first(rows: Integers, group: Integers, members: Members, likenesses: Likenesses) -> Integers:
    """By group, then by how many of the others each beats.

    Of equals, one that kept its metadata is nearer the original, and failing that the smaller file.
    """
    contents, wins = defaultdict(list), Counter[int]()
    for row in np.unique(likenesses.firsts[rows]).tolist():
        contents[group[row]].append(row)
    for first, second in (pair for each in contents.values() for pair in combinations(each, 2)):
        if match := likenesses.match(first, second):
            wins.update({first: match.lead, second: -match.lead})
    files = {
        pk: (not embedded, size)
        for ids in batches(members.ids[rows].tolist())
        for pk, embedded, size in Image.objects.filter(pk__in=ids).values_list("pk", "embedded", "size")
    }
    ranks = [
        (group[row], -wins[int(likenesses.firsts[row])], files.get(int(members.ids[row]), (True, 0)), row)
        for row in rows.tolist()
    ]
    return np.array([rank[-1] for rank in sorted(ranks)], int)
