"""What a collection holds, by concept, colour and folder."""

from dataclasses import dataclass

import numpy as np

from apps.indexing.generations import Generation
from apps.indexing.remembering import remembered, until_changed
from apps.library.batches import batches
from apps.library.folders import subfolders
from apps.library.id_arrays import ids_of
from apps.library.models import Collection, Image
from apps.search.finding import images_in_order
from lookalike import colour
from lookalike.arrays import Integers

MOST = 300  # of each kind


@dataclass(frozen=True)
class Shelf:
    name: str
    count: int
    cover: Image


def by_concept(collection: Collection, generation: Generation) -> list[Shelf]:
    counts = np.array(generation.manifest.counts)
    numbers = [number for number in np.argsort(-counts, kind="stable")[:MOST] if counts[number]]
    covers = generation.concept_covers[numbers]
    return _shelves(
        collection, [(generation.manifest.concepts[at], counts[at]) for at in numbers], covers.tolist()
    )


def by_colour(collection: Collection, generation: Generation) -> list[Shelf]:
    counts = zip(colour.NAMES, (int(np.count_nonzero(row)) for row in generation.main_colours), strict=True)
    return _shelves(
        collection, list(counts), generation.index.ids[generation.colour_shares.argmax(axis=1)].tolist()
    )


def by_folder(collection: Collection, parent: str) -> list[Shelf]:
    """The folders directly inside `parent`, each counting its subfolders' pictures too."""
    folders = until_changed(collection, ("folders", parent), lambda: subfolders(collection, parent, MOST))
    return _shelves(collection, [folder[:2] for folder in folders], [cover for *_, cover in folders])


def readable_ids(collection: Collection) -> Integers:
    return until_changed(collection, "ids", lambda: ids_of(collection.images.readable()))


def duplicate_groups(generation: Generation) -> list[list[int]]:
    """The ids in each group, largest picture first."""
    return remembered(
        (generation.name, "copies"),
        lambda: [generation.index.ids[rows].tolist() for rows in generation.copies],
    )


def duplicate_paths(collection: Collection, generation: Generation) -> list[list[str]]:
    groups, paths = duplicate_groups(generation), dict[int, str]()
    for pks in batches([pk for group in groups for pk in group]):
        paths.update(collection.images.readable().filter(pk__in=pks).values_list("pk", "path"))
    return [named for group in groups if len(named := [paths[pk] for pk in group if pk in paths]) > 1]


def _shelves(collection: Collection, counts: list[tuple[str, int]], covers: list[int]) -> list[Shelf]:
    images = {image.pk: image for image in images_in_order(collection, covers)}
    return [
        Shelf(name, count, images[pk])
        for (name, count), pk in zip(counts, covers, strict=True)
        if count and pk in images
    ]
