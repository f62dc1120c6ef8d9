"""Precomputed features, laid out as the Wikipedia set of Rasiwasia et al. (2010) is.

A .mat or .npz file holds image features `I_tr` and `I_te`, and optionally text features `T_tr` and `T_te`.
Classes are `Y_tr` and `Y_te` in that file, or the last column of train*.list and test*.list beside it.
"""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Flags, Floats
from lookalike.errors import UserError

SUFFIXES = (".mat", ".npz")
MAX_CLASSES = 2000


@dataclass(frozen=True)
class FeatureSet:
    images: Floats
    texts: Floats | None
    labels: Flags
    names: list[str]
    train: Flags


def read_features(path: Path) -> FeatureSet:
    """`path` is the file, or a folder that holds one such file."""
    files = [path] if path.is_file() else sorted(path.iterdir())
    if len(found := [file for file in files if file.suffix.lower() in SUFFIXES]) != 1:
        raise UserError(f"Give one .mat or .npz file of features, not {len(found)}.")
    file = found[0]
    arrays = _arrays(file)
    images, texts = _joined(arrays, "I"), _joined(arrays, "T")
    if images is None:
        raise UserError(f"{file.name} needs the image features I_tr and I_te. It has: {', '.join(arrays)}.")
    counts = [len(arrays["i_tr"]), len(arrays["i_te"])]
    classes = [
        _classes(arrays, file.parent, key, prefix, count)
        for key, prefix, count in zip(("y_tr", "y_te"), ("train", "test"), counts, strict=True)
    ]
    if classes[0].shape[1:] != classes[1].shape[1:]:
        raise UserError("Y_tr and Y_te must have the same columns.")
    labels, names = _named(np.concatenate(classes), file.parent / "categories.list")
    return FeatureSet(images, texts, labels, names, np.arange(sum(counts)) < counts[0])


def _arrays(file: Path) -> dict[str, NDArray]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError
    from scipy.sparse import issparse

    try:
        stored = np.load(file) if file.suffix.lower() == ".npz" else loadmat(file)
        return {
            name.lower(): values.toarray() if issparse(values) else np.asarray(values)
            for name, values in stored.items()
            if not name.startswith("__")
        }
    except (ValueError, EOFError, NotImplementedError, MatReadError, zipfile.BadZipFile) as error:
        raise UserError(f"{file.name} is not a NumPy .npz of plain arrays, or a MATLAB v7 file.") from error


def _joined(arrays: Mapping[str, NDArray], kind: str) -> Floats | None:
    parts = [arrays[key] for split in ("tr", "te") if (key := f"{kind.lower()}_{split}") in arrays]
    if not parts:
        return None
    if len(parts) < 2 or any(part.ndim != 2 or part.dtype.kind not in "biuf" for part in parts):
        raise UserError(f"{kind}_tr and {kind}_te must both be tables of numbers, with a row for each image.")
    if parts[0].shape[1] != parts[1].shape[1]:
        raise UserError(f"{kind}_tr and {kind}_te must have the same number of columns.")
    return np.concatenate(parts).astype(np.float32)


def _classes(arrays: Mapping[str, NDArray], folder: Path, key: str, prefix: str, count: int) -> NDArray:
    """A class for each image (n,), or a 0/1 table (n, c)."""
    if key in arrays:
        classes = arrays[key].ravel() if arrays[key].size == count else arrays[key]
    elif len(lists := list(folder.glob(f"{prefix}*.list"))) == 1:
        lines = lists[0].read_text("utf-8-sig", "replace").splitlines()
        classes = np.array([line.split()[-1] for line in lines if line.strip()])
    else:
        raise UserError(
            f"The classes are missing: give {key.capitalize()}, or one {prefix}*.list beside the file."
        )
    if classes.ndim not in (1, 2) or len(classes) != count:
        raise UserError(f"There are {count:,} {prefix} images, but {classes.size:,} classes for them.")
    return classes


def _named(classes: NDArray, categories: Path) -> tuple[Flags, list[str]]:
    if classes.ndim == 2:
        labels, names = classes > 0, [str(number + 1) for number in range(classes.shape[1])]
    else:
        texts = [
            f"{value:g}" if isinstance(value, float) else str(value).strip() for value in classes.tolist()
        ]
        names = sorted(set(texts), key=lambda name: name.zfill(12) if name.isdecimal() else name)
        if len(names) > MAX_CLASSES:
            raise UserError(f"There are {len(names):,} classes, and the limit is {MAX_CLASSES:,}.")
        labels = np.array(texts)[:, None] == np.array(names)
    if categories.exists() and all(name.isdecimal() for name in names):
        listed = list(filter(None, map(str.strip, categories.read_text("utf-8-sig", "replace").splitlines())))
        if len(listed) != len(names):
            raise UserError(f"categories.list names {len(listed)} classes, but the images have {len(names)}.")
        names = listed
    return labels, names
