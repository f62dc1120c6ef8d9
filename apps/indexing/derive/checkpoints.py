"""What a collection's long work has reached, kept beside its index."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np
from django.conf import settings

from apps.indexing.store.files import DAMAGE
from apps.indexing.store.serialising import flattened, restored
from apps.library.files.writing import replacing
from apps.library.models import Collection

Model = TypeVar("Model")


def checkpoint_folder(collection: Collection) -> Path:
    return settings.DATA_FOLDER / "derived" / "models" / str(collection.pk)


def save_checkpoint(collection: Collection, name: str, model: object) -> None:
    with replacing(checkpoint_folder(collection) / f"{name}.npz") as stream:
        np.savez(stream, allow_pickle=False, **flattened(model))


def load_checkpoint(collection: Collection, name: str, kind: type[Model]) -> Model | None:
    """None also if it is damaged, so that it is learned again."""
    with suppress(*DAMAGE, BadZipFile), np.load(checkpoint_folder(collection) / f"{name}.npz") as arrays:
        return restored(kind, arrays)
    return None
