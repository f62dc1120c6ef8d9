"""What a collection's workers have learned, kept between imports as files of arrays."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from apps.library.files.writing import replacing
from apps.library.models import Collection

Model = TypeVar("Model")


@dataclass(frozen=True)
class Stored:
    facts: dict[str, Any]
    arrays: dict[str, NDArray]


def shelf_folder(collection: Collection) -> Path:
    return settings.DATA_FOLDER / "derived" / "models" / str(collection.pk)


def shelve(collection: Collection, name: str, facts: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    with replacing(shelf_folder(collection) / f"{name}.npz") as stream:
        np.savez(stream, allow_pickle=False, facts=json.dumps(facts).encode(), **arrays)


def unshelve(collection: Collection, name: str, prefix: str = "") -> Stored | None:
    """The facts, and the arrays whose names start with `prefix`."""
    try:
        with np.load(shelf_folder(collection) / f"{name}.npz") as file:
            arrays = {key: file[key] for key in file if key.startswith(prefix) and key != "facts"}
            return Stored(json.loads(file["facts"].item()), arrays)
    except (FileNotFoundError, zipfile.BadZipFile):  # what is damaged is learned again
        return None


def flattened(prefix: str, model: Any) -> dict[str, NDArray]:
    """The arrays of a dataclass that holds nothing else, named `prefix.field`."""
    return {f"{prefix}.{field.name}": np.asarray(getattr(model, field.name)) for field in fields(model)}


def restored(kind: type[Model], prefix: str, arrays: Mapping[str, NDArray]) -> Model:
    """The inverse of `flattened`."""
    return kind(**{field.name: arrays[f"{prefix}.{field.name}"] for field in fields(kind)})  # type: ignore[arg-type]
