"""What a collection holds, shelf by shelf. Each count is that of the search that it opens."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from apps.indexing.cache import remembered, until_changed
from apps.indexing.facets import Term
from apps.indexing.generations import Generation, live_generation
from apps.indexing.store.facet_columns import LOCATION, NUMBERS, Facet
from apps.library.batches import batches
from apps.library.folders import subfolders
from apps.library.id_arrays import ids_of
from apps.library.models import Collection, Image
from apps.search.query.corpus import Corpus
from apps.search.query.finding import images_in_order
from lookalike import colour
from lookalike.arrays import Integers

MOST = 300  # of each kind
OFFERED = 100  # names, for a filter


@dataclass(frozen=True)
class Shelf:
    name: str
    count: int
    cover: Image


def by_concept(collection: Collection, generation: Generation) -> list[Shelf]:
    counts = np.array(generation.concept_counts)
    numbers = [number for number in np.argsort(-counts, kind="stable")[:MOST] if counts[number]]
    covers = generation.concept_covers[numbers]
    return _shelves(collection, [(generation.concepts[at], counts[at]) for at in numbers], covers.tolist())


def by_colour(collection: Collection, generation: Generation) -> list[Shelf]:
    main = generation.main_colours
    counts = np.count_nonzero(main, axis=1) - generation.surplus(main[:, generation.copy_rows])
    covers = generation.index.ids[generation.colour_shares.argmax(axis=1)].tolist()
    return _shelves(collection, list(zip(colour.NAMES, counts.tolist(), strict=True)), covers)


def by_facet(collection: Collection, generation: Generation, facet: Facet, most: int = MOST) -> list[Shelf]:
    """Years and stars from the highest down. Of names, the commonest."""
    facets = generation.facets

    def counts(kind: Facet) -> dict[str, int]:
        surplus = facets.surplus(kind, *generation.copy_table)
        return {key: each.pictures - surplus.get(key, 0) for key, each in facets.terms(kind).items()}

    def counted() -> list[Term]:
        # The filter also finds a picture by the names of its position, where others are written in it.
        found = counts(facet) | (counts(Facet.PLACE) if facet in LOCATION else {})
        once = [term._replace(pictures=found[key]) for key, term in facets.terms(facet).items()]
        return sorted(once, key=lambda term: -int(term.name) if facet in NUMBERS else -term.pictures)[:MOST]

    terms = remembered((generation.name, facet), counted)[:most]
    return _shelves(collection, [term[:2] for term in terms], [term.cover for term in terms])


def commonest(corpus: Corpus, facet: Facet) -> list[str]:
    """Names to offer in a filter, in their natural order."""
    counts, names = Counter[str](), dict[str, str]()
    for member in corpus:
        if member.with_location or facet not in LOCATION:
            for key, term in islice(member.generation.facets.terms(facet).items(), MOST):
                counts[key] += term.pictures
                names.setdefault(key, term.name)
    if facet in NUMBERS:
        return sorted(names, key=int, reverse=True)
    return [names[key] for key in sorted(key for key, _ in counts.most_common(OFFERED))]


def by_folder(collection: Collection, parent: str) -> list[Shelf]:
    """The folders directly inside `parent`, each counting its subfolders' pictures too."""
    folders = until_changed(collection, ("folders", parent), lambda: subfolders(collection, parent, MOST))
    hidden = Counter[str]()
    if generation := live_generation(collection):
        question = ("hidden", generation.name, parent)
        hidden = until_changed(collection, question, lambda: _not_listed(collection, generation, parent))
    counts = [(name, count - hidden[name]) for name, count, _ in folders]
    return _shelves(collection, counts, [cover for *_, cover in folders])


def readable_ids(collection: Collection) -> Integers:
    return until_changed(collection, "ids", lambda: ids_of(collection.images.readable()))


def duplicate_groups(generation: Generation) -> list[list[int]]:
    """The ids in each group, best picture first."""
    return remembered(
        (generation.name, "copies"),
        lambda: [generation.index.ids[rows].tolist() for rows in generation.copies],
    )


def duplicate_paths(collection: Collection, generation: Generation) -> list[list[str]]:
    groups, paths = duplicate_groups(generation), dict[int, str]()
    for pks in batches([pk for group in groups for pk in group]):
        paths.update(collection.images.readable().filter(pk__in=pks).values_list("pk", "path"))
    return [named for group in groups if len(named := [paths[pk] for pk in group if pk in paths]) > 1]


def _not_listed(collection: Collection, generation: Generation, parent: str) -> Counter[str]:
    """How many files of each folder in `parent` a search leaves out, as copies or as not yet indexed."""
    prefix = f"{parent}/" if parent else ""

    def folders_of(paths: Iterable[str]) -> Counter[str]:
        steps = (path.removeprefix(prefix).partition("/") for path in paths if path.startswith(prefix))
        return Counter(prefix + folder for folder, slash, _ in steps if slash)

    hidden = Counter[str]()
    for group in duplicate_paths(collection, generation):
        hidden.update({folder: count - 1 for folder, count in folders_of(group).items()})
    for pks in batches(np.setdiff1d(readable_ids(collection), generation.index.ids).tolist()):
        hidden.update(folders_of(collection.images.filter(pk__in=pks).values_list("path", flat=True)))
    return hidden


def _shelves(collection: Collection, counts: list[tuple[str, int]], covers: list[int]) -> list[Shelf]:
    images = {image.pk: image for image in images_in_order(collection, covers)}
    return [
        Shelf(name, count, images[pk])
        for (name, count), pk in zip(counts, covers, strict=True)
        if count and pk in images
    ]
