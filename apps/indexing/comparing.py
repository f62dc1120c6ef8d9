"""A generation's pairwise distances: complete tables while they fit, and nearest neighbours at every size.

The neighbour tables are shelved, so that a few new images in a large collection cost a few scans.
"""

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from apps.indexing.derive.checkpoints import shelve, unshelve
from apps.indexing.derive.duplicates.grouping import is_examined, write_copies
from apps.indexing.drafts import Draft
from apps.indexing.generations import CUES, vectors_in
from apps.indexing.ingredients import Ingredients
from lookalike.arrays import Integers
from lookalike.duplicates import candidate_pairs
from lookalike.neighbours import Distances, Roots, Vectors, carried_over, nearest_vectors, opposed_cosines
from lookalike.progress import OnProgress
from lookalike.ranking.pairwise import NEIGHBOURS, fill_table, shortfall_of_roots

CANDIDATES = 4  # for duplicates, from each of layout and content: each finds copies that the other misses


def write_tables(draft: Draft, progress: OnProgress) -> None:
    for cue in CUES:
        if len(descriptors := draft.records[cue][:]):
            table = draft.blank(f"{cue}-table", (draft.images, draft.images), np.uint16)
            fill_table(descriptors, table, threads=settings.THREADS, progress=progress)


def write_neighbours(draft: Draft, ingredients: Ingredients, progress: OnProgress) -> None:
    """Each image's nearest others, and the duplicates among them."""
    collection, members = ingredients.collection, ingredients.members
    earlier, moves = _earlier_tables(ingredients)
    is_new = np.ones(draft.images, bool)
    is_new[moves[moves >= 0]] = not is_examined(collection)

    def table(name: str, vectors: Vectors, distances: Distances = opposed_cosines) -> Integers:
        nearest = carried_over(earlier.pop(name, None), moves, vectors, distances=distances)
        if nearest is not None:
            return nearest
        return nearest_vectors(
            vectors, NEIGHBOURS, distances=distances, threads=settings.THREADS, progress=progress
        )

    layouts, vectors = Roots(draft.records["layouts-by-image"]), vectors_in(draft.records)
    tables = {"colour": table("colour", Roots(draft.records["colour-by-image"]), shortfall_of_roots)}
    tables["layout"] = table("layout", layouts)
    if vectors is not None:
        tables["content"] = table("content", vectors)
    draft.put({f"{cue}-neighbours": tables[cue] for cue in CUES if cue in tables})

    if ingredients.encoder and vectors is not None:
        cues = ((layouts, tables["layout"]), (vectors, tables["content"]))
        pairs = np.vstack([candidate_pairs(*cue, per_image=CANDIDATES, new=is_new) for cue in cues])
    else:
        pairs = candidate_pairs(layouts, tables["layout"], new=is_new)
    write_copies(draft, collection, members, pairs, progress)
    shelve(collection, "neighbours", {"basis": ingredients.basis}, {"keys": members.keys, **tables})


def _earlier_tables(ingredients: Ingredients) -> tuple[dict[str, NDArray], Integers]:
    """The shelved tables, and each of their rows' place now, or -1."""
    stored = unshelve(ingredients.collection, "neighbours")
    if stored is None or stored.facts["basis"] != ingredients.basis:
        return {}, np.empty(0, np.int32)
    _, before, now = np.intersect1d(stored.arrays["keys"], ingredients.members.keys, return_indices=True)
    moves = np.full(len(stored.arrays["keys"]), -1, np.int32)
    moves[before] = now
    return stored.arrays, moves
