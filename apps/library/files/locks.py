"""Keeping originals where they are while a backup reads them."""

from django.conf import settings
from filelock import FileLock


def originals_lock() -> FileLock:
    """Held by a backup, and by whatever moves, replaces or deletes a file under originals/.

    A backup takes long, so only workers and commands may wait for this. Requests only add files.
    """
    return FileLock(settings.SCRATCH_FOLDER / "originals.lock", is_singleton=True)
