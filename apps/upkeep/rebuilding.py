"""Bringing indexes back, from the command line."""

from collections.abc import Iterable

from apps.indexing.pipeline import start_reindex
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import follow
from apps.library.models import Collection
from lookalike.errors import UserError


def rebuild(collections: Iterable[Collection]) -> None:
    """One collection's failure does not stop the others."""
    failures = []
    with embedded_worker():
        for collection, run in [(each, start_reindex(each)) for each in collections]:
            if (ended := follow(run)) and ended.error:
                failures.append(
                    f"“{collection}” is not searchable yet. {ended.error} Then run “verify --repair”."
                )
    if failures:
        raise UserError(failures[0])
