"""Where a collection stands, for its pages."""

from dataclasses import dataclass
from functools import cached_property

from apps.indexing import closer_look
from apps.indexing.cache import until_changed
from apps.indexing.extract import backlog
from apps.indexing.generations import Generation, live_generation
from apps.jobs.models import State
from apps.jobs.progress import Progress, present_run, progress_of, unresolved_run
from apps.library.ingest import report
from apps.library.ingest.uploads import unindexed
from apps.library.models import Collection, Looked

LISTED = 20  # of the pictures on which the closer look has failed


@dataclass(frozen=True)
class CloserLook:
    """Where a collection's closer look stands. It is searchable throughout."""

    collection: Collection

    @cached_property
    def progress(self) -> Progress | None:
        run = closer_look.runs_of(self.collection).under_way().defer("first_jobs").first()
        return progress_of(run) if run else None

    @cached_property
    def is_unfinished(self) -> bool:
        return backlog.due(self.collection).exists()

    @cached_property
    def error(self) -> str:
        stopped = closer_look.stopped_run(self.collection)
        return stopped.error if stopped and self.is_unfinished else ""

    @cached_property
    def postponed(self) -> int:
        return backlog.at(self.collection, Looked.POSTPONED).count()

    @cached_property
    def failed(self) -> int:
        return backlog.at(self.collection, Looked.FAILED).count()

    @cached_property
    def failures(self) -> list[tuple[str, str]]:
        return backlog.failures(self.collection, LISTED)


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

    @cached_property
    def closer_look(self) -> CloserLook:
        return CloserLook(self.collection)

    @property
    def version(self) -> str:
        """Changes whenever search results may."""
        return self.generation.name if self.generation else ""


def status_of(collection: Collection, *, with_learning: bool = True) -> Status:
    """Search is whole while the background learns, so searchers hear of that only if they await a concept."""
    run, failed = present_run(collection.subject), unresolved_run(collection.subject)
    generation, progress = live_generation(collection), None
    if run and run.state == State.RUNNING:
        known = generation.concepts if generation else []
        with_learning = with_learning or any(each.name not in known for each in collection.taught.all())
        if not (run.background and failed and not failed.background):
            failed, progress = None, progress_of(run) if with_learning or not run.background else None
    return Status(collection, generation, progress, failed.error if failed else "", with_learning)


def file_counts(collection: Collection) -> dict[str, int]:
    uploaded = unindexed(collection).count()  # which changes without a run
    return until_changed(collection, ("tally", uploaded), lambda: report.tally(collection))
