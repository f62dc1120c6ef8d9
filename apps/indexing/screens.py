"""Storing and opening the `Screen` that makes a large generation fast to search."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from apps.indexing.drafts import Draft, blocks
from apps.indexing.shelf import flattened, restored
from lookalike.arrays import Floats
from lookalike.ranking import screen
from lookalike.ranking.calibration import Calibration, Points, colour_points
from lookalike.ranking.codes import Codes, encode
from lookalike.ranking.levels import levels_of
from lookalike.ranking.records import Records
from lookalike.ranking.rows import Rows
from lookalike.ranking.sketch import region_names

BY_IMAGE = ("content", "colour", "layouts")  # the arrays (d, n) that are also stored as (n, d)
SIGN = "layouts-levels"  # an array that only a screened generation has


def write_screen(draft: Draft, vectors: Floats | None) -> None:
    arrays, images = draft.arrays, len(draft.arrays["ids"])
    if images < screen.SCREENED_FROM:
        return
    known = restored(Calibration, "calibration", arrays)
    spaces = {"colour": (colour_points(arrays["layouts"]), known.colour_mean, known.colour_radii)}
    if vectors is not None:
        spaces["content"] = (vectors.__getitem__, known.content_mean, known.content_radii)
    for name, space in spaces.items():
        draft.put(flattened(f"{name}-codes", encode(partial(_directions, *space), images)))
    for name in BY_IMAGE:
        describe = region_names if name == "layouts" else np.asarray
        by_image = draft.blank(f"{name}-by-image", arrays[name].T.shape)
        levels = draft.blank(f"{name}-levels", (len(describe(arrays[name][:, :1])), images), np.uint8)
        for block in blocks(images):
            descriptors = np.array(arrays[name][:, block])
            by_image[block], levels[:, block] = descriptors.T, levels_of(describe(descriptors))


def _directions(points: Points, mean: Floats, radii: Floats, rows: Rows) -> Floats:
    return (points(rows) - mean) / radii[rows, None]


def open_records(folder: Path, arrays: Mapping[str, NDArray]) -> dict[str, Records]:
    """The arrays of a screened generation that searches read a few rows of. Others have none."""
    names = ["embeddings", "histograms", "content", "colour", "content-neighbours", "colour-neighbours"]
    names += [f"{name}-by-image" for name in BY_IMAGE]
    return {name: Records(folder / f"{name}.npy") for name in names if name in arrays and SIGN in arrays}


def open_screen(arrays: Mapping[str, NDArray], records: Mapping[str, Records]) -> screen.Screen | None:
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
