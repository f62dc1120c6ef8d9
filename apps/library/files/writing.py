"""Writing a file so that readers see all of it or none."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from django.conf import settings

from lookalike.errors import UserError

SPARE_BYTES = 500 * 10**6  # for the database and the index


def check_space(needed: int) -> None:
    if needed + SPARE_BYTES > (free := shutil.disk_usage(settings.SCRATCH_FOLDER).free):
        raise UserError(
            f"That needs {(needed + SPARE_BYTES) / 1e9:.1f} GB of disk, and {free / 1e9:.1f} GB is free."
        )


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """A hidden name in `folder`, for a file that the block moves into place. If it fails, the file goes."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{uuid.uuid4().hex}"
    try:
        yield draft
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


@contextmanager
def replacing(target: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    with drafted(target.parent) as draft:
        with open(draft, "wb", opener=partial(os.open, mode=0o600 if private else 0o666)) as stream:
            yield stream
        draft.replace(target)


def write_whole(target: Path, data: bytes) -> None:
    with replacing(target) as stream:
        stream.write(data)
