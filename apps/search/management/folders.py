"""Searching a folder that is named on the command line: finding its collection, and catching up with it."""

import os
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from apps.jobs.models import Run
from apps.jobs.progress import unresolved_run
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import follow
from apps.library.folders import below
from apps.library.ingest.listing import has_pictures, real_name
from apps.library.ingest.notices import printable
from apps.library.ingest.sources import collection_for_folder
from apps.library.ingest.stale_paths import differing_paths
from apps.library.models import Collection
from lookalike.errors import UserError


def holder_of(folder: Path) -> tuple[Collection, str] | None:
    """The innermost collection that `folder` is part of, and its path there, which is blank for the root."""
    roots = {os.path.realpath(each.root): each for each in Collection.objects.order_by("-pk")}
    # A link may lead out of a collection, which then knows the folder only by the name that the shell has.
    real, typed = folder.resolve(), Path(os.path.normpath(Path(os.environ.get("PWD", "")) / folder))
    for spelling in (real, typed) if typed.resolve() == real else (real,):
        for top in (spelling, *spelling.parents):
            if collection := roots.get(os.path.realpath(top)):
                path = spelling.relative_to(top).as_posix()
                return collection, "" if top == spelling else real_name(collection.root, f"{path}/_")[:-2]
    return None


def indexed(folder: Path) -> tuple[Collection, str]:
    """As `holder_of`, once what is new in `folder` can be searched. A new collection is private."""
    if not has_pictures(folder):
        raise UserError(f"No pictures were found in {printable(str(folder.resolve()))}.")
    with FileLock(settings.SCRATCH_FOLDER / "naming.lock"):  # or two commands could both find it new
        known = holder_of(folder)
        collection, path = known or (collection_for_folder(folder), "")
    if printable(path) != path:
        raise UserError(f"The path {printable(path)} is not valid UTF-8. Rename it.")
    paths = [path] if path else None
    error = _catch_up(collection, paths) if not known or _is_behind(collection, paths) else ""
    images = collection.images.filter(below(path)) if path else collection.images.all()
    if not error and not images.readable().exists():
        failed = images.unreadable().first()
        cause = f"{failed}: {failed.error}" if failed else f"“{collection}” leaves its pictures out."
        error = f"Nothing in {folder.resolve()} can be searched. {cause}"
    if error:
        if not known and not collection.images.readable().exists():
            from apps.indexing.deleting import delete_collection

            delete_collection(collection)
        raise UserError(error)
    return collection, path


def _is_behind(collection: Collection, paths: list[str] | None) -> bool:
    stopped = unresolved_run(collection.subject)
    return (
        bool(stopped and not stopped.background)
        or Run.objects.under_way().filter(subject=collection.subject, background=False).exists()
        or collection.images.present().filter(changed=True).exists()
        or any(differing_paths(collection, paths))
    )


def _catch_up(collection: Collection, paths: list[str] | None) -> str:
    """Returns what went wrong. Learning in the background is left to `serve`, a worker or the next `add`."""
    with embedded_worker(collection.subject, preload=["apps.indexing.pipeline"]):
        from apps.indexing.pipeline import start_import  # late, so that the worker loads it meanwhile

        run = follow(start_import(collection, paths), with_background=False)
    if run is None or not Collection.objects.contains(collection):
        raise UserError(f"“{collection}” was deleted while it was being indexed.")
    return run.error
