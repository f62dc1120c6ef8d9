"""A generation's pairwise distances: complete tables while they fit, and nearest neighbours at every size.

The neighbour tables are shelved, so that a few new images in a large collection cost a few scans.
"""

import numpy as np
from django.conf import settings

from apps.indexing.copies import write_copies
from apps.indexing.drafts import Draft
from apps.indexing.generations import CUES, vectors_in
from apps.indexing.ingredients import Ingredients
from apps.indexing.shelf import shelve, unshelve
from lookalike.arrays import Floats, Integers
from lookalike.duplicates import candidate_pairs
from lookalike.neighbours import carried_over, nearest_vectors
from lookalike.progress import OnProgress
from lookalike.ranking.distances import shortfall
from lookalike.ranking.tables import NEIGHBOURS, fill_table, nearest_by_shortfall

CANDIDATES = 4  # for duplicates, from each of layout and content: each finds copies that the other misses


def compare(draft: Draft, ingredients: Ingredients, has_tables: bool, progress: OnProgress) -> None:
    collection, members, images = ingredients.collection, ingredients.members, len(draft.arrays["ids"])
    for cue in CUES:
        if has_tables and len(draft.arrays[cue]):
            table = draft.blank(f"{cue}-table", (images, images), np.uint16)
            fill_table(draft.arrays[cue], table, threads=settings.THREADS, progress=progress)

    keys = np.array([int(digest[:15], 16) for digest in members.digests]) ^ draft.arrays["ids"]
    stored = unshelve(collection, "neighbours")
    earlier = stored.arrays if stored and stored.facts["basis"] == ingredients.basis else {"keys": keys[:0]}
    _, before, now = np.intersect1d(earlier["keys"], keys, return_indices=True)
    moves = np.full(len(earlier["keys"]), -1)
    moves[before] = now

    def by_cosine(name: str, vectors: Floats) -> Integers:
        kept = carried_over(earlier.get(name), moves, images, lambda rows: -(vectors[rows] @ vectors.T))
        return nearest_vectors(vectors, NEIGHBOURS, progress=progress) if kept is None else kept

    bands, layouts = draft.arrays["colour"], np.sqrt(draft.arrays["layouts"].T, order="C", dtype=np.float32)
    colour = carried_over(
        earlier.get("colour"), moves, images, lambda rows: shortfall(bands[:, rows].T, bands)
    )
    if colour is None:
        colour = nearest_by_shortfall(bands, threads=settings.THREADS, progress=progress)
    tables = {"colour": colour, "layout": by_cosine("layout", layouts)}
    if (vectors := vectors_in(draft.arrays)) is not None:
        tables["content"] = by_cosine("content", vectors)
    draft.put({f"{cue}-neighbours": tables[cue] for cue in CUES if cue in tables})

    if ingredients.encoder and vectors is not None:
        cues = ((layouts, tables["layout"]), (vectors, tables["content"]))
        pairs = np.vstack([candidate_pairs(*cue, per_image=CANDIDATES) for cue in cues])
    else:
        pairs = candidate_pairs(layouts, tables["layout"])
    write_copies(draft, collection, members, pairs[~np.isin(pairs, now).all(axis=1)], progress)
    shelve(collection, "neighbours", {"basis": ingredients.basis}, {"keys": keys, **tables})
