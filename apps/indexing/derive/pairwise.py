"""Pairwise distances: complete tables while they fit, and nearest neighbours at every size.

Both are made again once the collection has drifted. Until then, readers add the newer pictures themselves.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from django.conf import settings
from numpy.typing import DTypeLike

from apps.indexing.derive.layers import models_of
from apps.indexing.store.files import sealed, write_columns
from apps.indexing.store.format import version_of
from apps.indexing.store.reader import Snapshot
from apps.indexing.store.writer import commit_links
from apps.library.files.writing import drafted
from apps.library.models import Collection
from lookalike.array_files import ArrayFile
from lookalike.neighbours import Roots, Vectors, fill_neighbours, opposed_cosines
from lookalike.progress import OnProgress
from lookalike.ranking.pairwise import NEIGHBOURS, fill_table, shortfall_of_roots, table_bytes
from lookalike.rows import EVERY

CUES = {"content": "stamps", "colour": "keys"}  # and the column that changes with a picture's distances


def spaces_of(snapshot: Snapshot) -> dict[str, Vectors]:
    """By content that means by embedding, which tells apart much that the concepts do not."""
    basis = models_of(snapshot)["geometry"].basis
    content: dict[str, Vectors] = {"content": snapshot.column(basis)} if basis else {}
    return content | {"colour": Roots(snapshot.column("colour")), "layout": Roots(snapshot.column("layouts"))}


def refresh_neighbours(
    collection: Collection, snapshot: Snapshot, progress: OnProgress, *, anyway: bool
) -> None:
    source = models_of(snapshot)["geometry"].source
    version = version_of(snapshot.column("keys")[EVERY], source, _geometry_of(snapshot))
    if not _is_due(snapshot, "neighbours", version, anyway):
        return
    files = {"neighbours": _members(snapshot, "keys")}
    for space, vectors in spaces_of(snapshot).items():
        distances = shortfall_of_roots if space == "colour" else opposed_cosines
        fill = partial(
            fill_neighbours, vectors, distances=distances, threads=settings.THREADS, progress=progress
        )
        files[f"{space}-neighbours"] = _table(snapshot, min(NEIGHBOURS, len(snapshot) - 1), np.int32, fill)
    commit_links(collection, snapshot, version, files, source)


def refresh_tables(collection: Collection, snapshot: Snapshot, progress: OnProgress) -> None:
    fits = len(CUES) * table_bytes(len(snapshot)) <= settings.TABLE_BUDGET
    for cue, by in CUES.items():
        members, table = f"{cue}-tabled", f"{cue}-table"
        if not (fits and len(snapshot.bins(cue))):
            if table in snapshot.links:
                commit_links(collection, snapshot, "", {members: "", table: ""})
        elif _is_due(
            snapshot,
            table,
            version := version_of(snapshot.column(by)[EVERY], cue == "content" and _geometry_of(snapshot)),
        ):
            descriptors = np.ascontiguousarray(snapshot.column(cue)[EVERY].T)
            fill = partial(fill_table, descriptors, threads=settings.THREADS, progress=progress)
            files = {members: _members(snapshot, by), table: _table(snapshot, len(snapshot), np.uint16, fill)}
            source = snapshot.manifest.models["concepts"].file if cue == "content" else ""
            commit_links(collection, snapshot, version, files, source)


def _geometry_of(snapshot: Snapshot) -> str:
    """It changes once the closer look has given enough of the same pictures other embeddings."""
    return snapshot.manifest.models["geometry"].version


def _is_due(snapshot: Snapshot, link: str, version: str, anyway: bool = False) -> bool:
    known = snapshot.manifest.links.get(link)
    return not known or (known.version != version and (anyway or snapshot.manifest.has_drifted(known)))


def _members(snapshot: Snapshot, by: str) -> str:
    return write_columns(
        snapshot.folder, "members", {"ids": snapshot.order.ids, by: snapshot.column(by)[EVERY]}
    )


def _table(snapshot: Snapshot, width: int, dtype: DTypeLike, fill: Callable[[ArrayFile], None]) -> str:
    with drafted(snapshot.folder) as draft:
        fill(ArrayFile.blank(draft, (len(snapshot), width), dtype))
        return sealed(draft, "table.npy")
