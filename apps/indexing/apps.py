import threading
from contextlib import suppress

from django.apps import AppConfig
from django.conf import settings
from filelock import FileLock, Timeout

from apps.jobs.chores import chore, service


class IndexingConfig(AppConfig):
    name = "apps.indexing"

    def ready(self) -> None:
        chore(empty_trash)
        chore(catch_up)
        if settings.WATCH:
            service(watch_folders, needs_watcher)


def catch_up() -> None:
    from apps.indexing import pipeline

    pipeline.catch_up()


def empty_trash() -> None:
    from apps.indexing.trash import empty_expired  # late, or every command would load the algorithms

    empty_expired()


def needs_watcher() -> bool:
    from apps.library.models import Collection

    with suppress(Timeout), _watching_lock():
        return Collection.objects.exclude(folder="").exists()
    return False


def watch_folders() -> None:
    with suppress(Timeout), _watching_lock():
        from apps.indexing.watching import watch_collections

        watch_collections(threading.Event())


def _watching_lock() -> FileLock:
    """Held by the one process that watches, of all the workers'."""
    return FileLock(settings.SCRATCH_FOLDER / "watching.lock", timeout=0.2)
