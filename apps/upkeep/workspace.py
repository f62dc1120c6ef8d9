"""Room for the drafts of one backup or restore at a time."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock

ELSEWHERE = "draft-elsewhere"


@contextmanager
def workspace(draft: Path | None = None) -> Iterator[Path]:
    """An empty folder. It and `draft` are deleted afterwards, by the next process if this one is killed."""
    folder = settings.SCRATCH_FOLDER / "upkeep"
    with FileLock(folder.with_suffix(".lock")):
        _clear(folder)
        folder.mkdir(mode=0o700)
        try:
            if draft:
                (folder / ELSEWHERE).write_bytes(os.fsencode(draft))
            yield folder
        finally:
            _clear(folder)


def _clear(folder: Path) -> None:
    with suppress(OSError):
        Path(os.fsdecode((folder / ELSEWHERE).read_bytes())).unlink()
    shutil.rmtree(folder, ignore_errors=True)
