"""Storing and opening the `Screen` that makes a large generation fast to search."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from apps.indexing.derive.checkpoints import flattened, restored
from apps.indexing.drafts import Draft
from lookalike.array_files import ArrayFile
from lookalike.arrays import Floats
from lookalike.neighbours import Roots, Vectors
from lookalike.ranking.ann import screen
from lookalike.ranking.ann.codes import Codes, encode
from lookalike.ranking.ann.levels import Levels, levels_of
from lookalike.ranking.calibration import Calibration, Points
from lookalike.ranking.sketch import region_names
from lookalike.rows import Rows

BY_IMAGE = ("content", "colour", "layouts")  # the arrays (d, n) that are also stored as (n, d)
SIGN = "layouts-levels"  # an array that only a screened generation has


def write_screen(draft: Draft, vectors: ArrayFile | None) -> None:
    if draft.images < screen.SCREENED_FROM:
        return
    known, layouts = restored(Calibration, "calibration", draft.arrays), draft.records["layouts-by-image"]
    _write_codes(draft, "colour", partial(_directions, Roots(layouts), known.colour_mean, known.colour_radii))
    if vectors is not None:
        _write_codes(draft, "content", partial(_directions, vectors, known.content_mean, known.content_radii))
    content = draft.records["content"]
    draft.by_image("content-by-image", len(content), lambda block: content[:, block].T)
    _write_levels(draft, "content", np.asarray)
    _write_levels(draft, "colour", np.asarray)
    _write_levels(draft, "layouts", region_names)


def _write_codes(draft: Draft, space: str, directions: Points) -> None:
    name, heritage = f"{space}-codes", draft.heritage
    parts = {part: np.load(file) for part, file in heritage.files.items() if part.startswith(name)}
    earlier = restored(Codes, name, parts) if parts else None
    draft.put(flattened(name, encode(directions, draft.images, earlier, heritage.images)))


def _write_levels(draft: Draft, name: str, describe: Callable[[Floats], Floats]) -> None:
    def levels(block: slice) -> Levels:
        return levels_of(describe(draft.records[f"{name}-by-image"][block].T))

    draft.by_bin(f"{name}-levels", len(levels(slice(1))), levels, np.uint8)


def _directions(points: Vectors, mean: Floats, radii: Floats, rows: Rows) -> Floats:
    return (points[rows] - mean) / radii[rows, None]


def open_records(folder: Path, arrays: Mapping[str, NDArray]) -> dict[str, ArrayFile]:
    """The arrays of a screened generation that searches read a few rows of. Others have none."""
    names = ["embeddings", "histograms", "content", "colour", "content-neighbours", "colour-neighbours"]
    names += [f"{name}-by-image" for name in BY_IMAGE]
    return {name: ArrayFile(folder / f"{name}.npy") for name in names if name in arrays and SIGN in arrays}


def open_screen(arrays: Mapping[str, NDArray], records: Mapping[str, ArrayFile]) -> screen.Screen | None:
    if SIGN not in arrays:
        return None
    vectors = records.get("embeddings", records.get("histograms"))
    return screen.Screen(
        content_codes=restored(Codes, "content-codes", arrays) if vectors else None,
        colour_codes=restored(Codes, "colour-codes", arrays),
        concept_levels=arrays["content-levels"],
        band_levels=arrays["colour-levels"],
        name_levels=arrays["layouts-levels"],
        vectors=vectors,
        layouts=records["layouts-by-image"],
    )
