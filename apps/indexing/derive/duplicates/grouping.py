"""Groups of duplicates, from the machine's verdicts and from people's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations

import numpy as np

from apps.indexing.derive.duplicates.verdicts import Likenesses, key_of
from apps.indexing.derive.pairwise import refresh_neighbours, spaces_of
from apps.indexing.models import Parting
from apps.indexing.store.files import write_columns
from apps.indexing.store.format import Columns, version_of
from apps.indexing.store.reader import Snapshot, live_snapshot
from apps.indexing.store.writer import commit_links
from apps.indexing.writing_index import has_text
from apps.library.batches import batches
from apps.library.ingest.listing import suffix_of
from apps.library.models import Collection, Image
from lookalike.arrays import Integers
from lookalike.duplicates import candidate_pairs, groups
from lookalike.imaging.formats import MASTER_SUFFIXES
from lookalike.neighbours import Exhaustive
from lookalike.progress import OnProgress
from lookalike.rows import EVERY

# Counts changes to what makes a copy. Each needs a migration that empties Likeness.
METHOD = 2
CANDIDATES = 4  # from each of layout and content: each finds copies that the other misses
MOST_COMPARED = 5000  # new pictures with all others. For more, making the neighbour tables anew is quicker


def refresh_duplicates(collection: Collection, snapshot: Snapshot, progress: OnProgress) -> None:
    """Examine the pictures that are new since last time. The groups as they were serve meanwhile."""
    if "duplicates" not in snapshot.links:
        regroup(collection, snapshot, progress)
    known = snapshot.manifest.links.get("examined")
    new = np.flatnonzero((snapshot.places_in("examined") < 0) | (not known or known.version != str(METHOD)))
    postponed = snapshot.links["examined"].mapped["postponed"] if known else ()
    refresh_neighbours(collection, snapshot, progress, anyway=len(new) > MOST_COMPARED)
    if not (len(new) or len(postponed)):
        regroup(collection, snapshot, progress)
        return
    likenesses = Likenesses(collection, snapshot, progress)
    again = likenesses.rows_of([row.tobytes().hex() for row in postponed])
    likenesses.examine(chain([again[(again >= 0).all(axis=1)]], _candidates(collection, snapshot, new)))
    _commit_groups(collection, snapshot, likenesses)
    examined: Columns = {
        "ids": snapshot.order.ids,
        "keys": snapshot.column("keys")[EVERY],
        "postponed": np.frombuffer(bytes.fromhex("".join(likenesses.postponed)), np.uint8).reshape(-1, 32),
    }
    files = {"examined": write_columns(snapshot.folder, "examined", examined)}
    commit_links(collection, snapshot, str(METHOD), files)


def _candidates(collection: Collection, snapshot: Snapshot, new: Integers) -> Iterator[Integers]:
    """Pairs with a `new` row: from the neighbour tables, if those are of just these pictures."""
    live, spaces = live_snapshot(collection) or snapshot, spaces_of(snapshot)
    tabled = live.links.get("neighbours") if live.manifest.lineage == snapshot.manifest.lineage else None
    is_tabled = tabled and np.array_equal(tabled.mapped["keys"], snapshot.column("keys")[EVERY])
    options = {"per_image": CANDIDATES} if snapshot.manifest.encoder else {}
    for space in ("layout", "content") if options else ("layout",):
        nearest = live.links[f"{space}-neighbours"] if is_tabled else Exhaustive(spaces[space])
        yield candidate_pairs(spaces[space], nearest, new=new, **options)


def regroup(collection: Collection, snapshot: Snapshot, progress: OnProgress) -> None:
    """By the verdicts that there are, if the pictures, their text or people's partings have changed."""
    known = snapshot.manifest.links.get("duplicates")
    if not known or known.version != _version(collection, snapshot):
        _commit_groups(collection, snapshot, Likenesses(collection, snapshot, progress))


def _commit_groups(collection: Collection, snapshot: Snapshot, likenesses: Likenesses) -> None:
    """The pictures that have copies, group by group and best first."""
    version, group = _version(collection, snapshot), _grouped(collection, likenesses)[likenesses.firsts]
    rows = _best_first(np.flatnonzero(np.bincount(group)[group] > 1), group, likenesses)
    columns: Columns = {
        "groups": group[rows],
        "ids": snapshot.order.ids[rows],
        "keys": snapshot.column("keys")[rows],
    }
    commit_links(
        collection, snapshot, version, {"duplicates": write_columns(snapshot.folder, "duplicates", columns)}
    )


def _version(collection: Collection, snapshot: Snapshot) -> str:
    partings = sorted(collection.partings.values_list("digest", "other"))
    return version_of(METHOD, partings, snapshot.column("keys")[EVERY], has_text(snapshot))


def part(image: Image, others: Iterable[Image]) -> None:
    """Overrule the machine in this collection: `image` is no copy of `others`, which stay together.

    Files with the very same bytes cannot differ, so any such go with `image`. The background applies it.
    """
    digests = {other.digest for other in others} - {image.digest}
    rows = [Parting(collection_id=image.collection_id, digest=image.digest, other=each) for each in digests]
    Parting.objects.bulk_create(rows, 500, ignore_conflicts=True)


def rejoin(image: Image) -> None:
    """Undo `part`. The background applies it."""
    Parting.objects.filter(collection=image.collection_id, digest=image.digest).delete()


def parted(collection: Collection) -> list[Image]:
    """The pictures that `rejoin` can take back, by path."""
    digests = collection.partings.values("digest")
    return list(collection.images.readable().filter(digest__in=digests).order_by("path"))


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

    def are_copies(*pair: int) -> bool:
        return (
            frozenset(pair) not in apart
            and not likenesses.read_differently(*pair)
            and bool(likenesses.match(*pair))
        )

    return groups(np.array([turn[-1] for turn in turns], int), len(likenesses.firsts), are_copies)


def _best_first(rows: Integers, group: Integers, likenesses: Likenesses) -> Integers:
    """By group, then by how many of the others each beats. But no copy could replace a RAW or layered file.

    Of equals, one that kept its metadata is nearer the original, and failing that the smaller file.
    """
    contents, wins = defaultdict(list), Counter[int]()
    for row in np.unique(likenesses.firsts[rows]).tolist():
        contents[group[row]].append(row)
    for first, second in (pair for each in contents.values() for pair in combinations(each, 2)):
        if match := likenesses.match(first, second):
            wins.update({first: match.lead, second: -match.lead})
    files = {
        pk: (suffix_of(path) not in MASTER_SUFFIXES, not embedded, size)
        for ids in batches(likenesses.ids[rows].tolist())
        for pk, path, embedded, size in Image.objects.filter(pk__in=ids).values_list(
            "pk", "path", "embedded", "size"
        )
    }
    ranks = []
    for row in rows.tolist():
        is_derived, *ties = files.get(int(likenesses.ids[row]), (True, True, 0))
        ranks.append((group[row], is_derived, -wins[int(likenesses.firsts[row])], ties, row))
    return np.array([rank[-1] for rank in sorted(ranks)], int)
