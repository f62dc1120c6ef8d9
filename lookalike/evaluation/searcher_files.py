"""A file of searcher vectors: a .npz with `paths` (n,) and `vectors` (n, e) from some other model."""

import zipfile
from pathlib import Path

import numpy as np

from lookalike.arrays import Floats
from lookalike.errors import UserError


def read_searcher(file: Path) -> tuple[list[str], Floats]:
    try:
        with np.load(file) as stored:
            paths, vectors = stored["paths"].astype(str), stored["vectors"].astype(np.float32)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise UserError("The searcher's file must be a NumPy .npz of “paths” and “vectors”.") from error
    if paths.ndim != 1 or vectors.ndim != 2 or len(paths) != len(vectors) or not np.isfinite(vectors).all():
        raise UserError("The searcher's file must have one row of finite numbers for each path.")
    return paths.tolist(), vectors
