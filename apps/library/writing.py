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
def replacing(target: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}")
    try:
        with open(draft, "wb", opener=partial(os.open, mode=0o600 if private else 0o666)) as stream:
            yield stream
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def write_whole(target: Path, data: bytes) -> None:
    with replacing(target) as stream:
        stream.write(data)
