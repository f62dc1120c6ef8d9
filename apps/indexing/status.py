"""Where a collection stands, for its pages."""

from dataclasses import dataclass

from apps.indexing.cache import until_changed
from apps.indexing.generations import Generation, live_generation
from apps.jobs.models import State
from apps.jobs.progress import Progress, present_run, progress_of, unresolved_run
from apps.library.ingest import report
from apps.library.ingest.uploads import unindexed
from apps.library.models import Collection


@dataclass(frozen=True)
class Status:
    collection: Collection
    generation: Generation | None
    progress: Progress | None  # while a run is under way
    error: str  # why the last run failed
    with_learning: bool

    @property
    def searchable(self) -> int:
        return len(self.generation or ())

    @property
    def version(self) -> str:
        """Changes whenever search results may."""
        return self.generation.name if self.generation else ""


def status_of(collection: Collection, *, with_learning: bool = True) -> Status:
    """Searchers need not hear of the background's learning, since search is whole meanwhile."""
    run, failed = present_run(collection.subject), unresolved_run(collection.subject)
    progress = None
    if run and run.state == State.RUNNING and not (run.background and failed and not failed.background):
        failed, progress = None, progress_of(run) if with_learning or not run.background else None
    return Status(
        collection, live_generation(collection), progress, failed.error if failed else "", with_learning
    )


def file_counts(collection: Collection) -> dict[str, int]:
    uploaded = unindexed(collection).count()  # which changes without a run
    return until_changed(collection, ("tally", uploaded), lambda: report.tally(collection))
