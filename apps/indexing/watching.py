"""Importing what changes in the folders that are indexed in place.

Events only say where to look, and a slow sweep looks everywhere, since a network mount sends none. What
differs from the database is imported once it has stopped changing.

This has a process of its own, because watchfiles holds the interpreter's lock while it walks a new folder.
"""

import logging
import os
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from heapq import nlargest
from itertools import islice
from pathlib import Path
from queue import SimpleQueue

import watchfiles
from django.conf import settings
from django.db import connection
from django.utils import timezone

from apps.indexing.pipeline import IMPORT, start_import
from apps.jobs.models import Run, State
from apps.jobs.outages import outlasting_outages
from apps.library.files.decoding import read_for_index
from apps.library.folders import below
from apps.library.ingest.listing import Stamp, has_pictures, is_picture, real_name
from apps.library.ingest.litter import MARKERS, Sieve, folders_of
from apps.library.ingest.notices import printable
from apps.library.ingest.stale_paths import differing_paths
from apps.library.models import Collection
from lookalike import imaging

TICK_SECONDS = 0.5
STEADY_SECONDS = 2  # for which a file must stay as it is
STALLED_SECONDS = 300  # likewise, if it is a picture that cannot be decoded: its copying may go on
COPIES_AT_ONCE = 4  # so many of the last files to change may be unfinished
LEAST_SWEEP_SECONDS = 30
SWEEP_SHARE = 0.01  # of the time, at most
MOST_PATHS = 50_000  # in one run
# While files keep coming, runs are a second further apart for every so many, up to the longest gap.
FILES_A_SECOND, LONGEST_GAP_SECONDS = 50, 60
REST = timedelta(minutes=10)  # after a run that was cancelled, and before one that did not help is repeated

logger = logging.getLogger(__name__)


def watch_collections(stopping: threading.Event) -> None:
    watchers: dict[tuple[object, ...], Watcher] = {}
    while not stopping.wait(2 * TICK_SECONDS):
        with outlasting_outages():
            wanted = {
                (each.pk, each.folder, *each.exclusions): each
                for each in Collection.objects.exclude(folder="")
            }
            for key in watchers.keys() - wanted.keys():
                watchers.pop(key).stopping.set()
            for key in wanted.keys() - watchers.keys():
                watchers[key] = Watcher(wanted[key])
                watchers[key].start()
    for watcher in watchers.values():
        watcher.stopping.set()


class Backlog:
    """A collection's changes, from the first hint of them until a run has them."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.hints: set[str] = set()
        self._changed: dict[str, tuple[Stamp | None, float]] = {}  # how each file is, and since when
        self._stalled: dict[str, Stamp] = {}
        self._last_run, self._last_files = 0, dict[str, Stamp | None]()
        self._last_start, self._burst = -float("inf"), 0

    def __len__(self) -> int:
        return len(self.hints) + len(self._changed)

    def __contains__(self, path: str) -> bool:
        return path in self.hints or path in self._changed

    def is_on_hold(self) -> bool:
        """Whether a run has the collection, or is about to, or its import has just been cancelled."""
        runs = Run.objects.filter(subject=self.collection.subject, background=False)
        if not runs.exists():
            return timezone.now() < self.collection.created + timedelta(minutes=1)
        last_import = runs.filter(title__startswith=IMPORT).order_by("-pk")[:1]
        cancelled = runs.filter(pk__in=last_import, state=State.CANCELLED, ended__gt=timezone.now() - REST)
        return runs.under_way().exists() or cancelled.exists()

    def advance(self, now: float) -> None:
        """Follow up the hints, and start a run if one is due."""
        if not self or self.is_on_hold():
            return
        hints, self.hints = self.hints, set()
        for path in self._differing(hints):
            self._note(path, now)
        for path in [path for path, (_, since) in self._changed.items() if now - since >= STEADY_SECONDS]:
            self._note(path, now)
        steady = [path for path, (_, since) in self._changed.items() if now - since >= STEADY_SECONDS]
        if now - self._last_start > 2 * LONGEST_GAP_SECONDS:
            self._burst = 0
        gap = min(self._burst / FILES_A_SECOND, LONGEST_GAP_SECONDS)
        if steady and (len(steady) == len(self._changed) or now - self._last_start >= gap):
            stamps = {path: self._changed.pop(path)[0] for path in steady}
            # Another run may have met them since.
            files = {path: stamps[path] for path in self._differing(steady) if path in stamps}
            self._start(self._without_stalled(files, now), now)
            self._stalled = {path: stamp for path, stamp in self._stalled.items() if path in self._changed}

    def _without_stalled(self, files: dict[str, Stamp | None], now: float) -> dict[str, Stamp | None]:
        """Pictures that seem half copied go back to waiting, once for each size that they reach."""
        pictures = ((path, stamp) for path, stamp in files.items() if stamp and is_picture(path))
        for path, stamp in nlargest(COPIES_AT_ONCE, pictures, key=lambda file: file[1].touched):
            if self._stalled.get(path) != stamp and not _is_whole(self.collection.root / path):
                self._stalled[path], self._changed[path] = stamp, (stamp, now + STALLED_SECONDS)
        return {path: stamp for path, stamp in files.items() if path not in self._changed}

    def _differing(self, paths: Iterable[str]) -> Iterator[str]:
        return islice(differing_paths(self.collection, list(paths)), MOST_PATHS)

    def _note(self, path: str, now: float) -> None:
        stamp = None
        with suppress(OSError):
            stamp = Stamp.of((self.collection.root / path).stat())
        if path not in self._changed or self._changed[path][0] != stamp:
            self._changed[path] = stamp, now

    def _start(self, files: dict[str, Stamp | None], now: float) -> None:
        if not files or not has_pictures(self.collection.root):
            return
        if files.items() <= self._last_files.items() and now - self._last_start < REST.total_seconds():
            later = Run.objects.filter(
                subject=self.collection.subject, background=False, pk__gt=self._last_run
            )
            if not later.exists():
                return
        if fresh := Collection.objects.filter(pk=self.collection.pk, folder=self.collection.folder).first():
            self._last_run, self._last_files = start_import(fresh, sorted(files)).pk, files
            self._last_start, self._burst = now, self._burst + len(files)


def _is_whole(picture: Path) -> bool:
    try:
        read_for_index(imaging.decode, picture)
    except imaging.UnreadableImageError:
        return False
    return True


class Watcher:
    """Two threads for one folder, so that neither a sweep nor another folder's hung mount holds up events."""

    def __init__(self, collection: Collection) -> None:
        self.collection, self.root, self.backlog = collection, collection.root, Backlog(collection)
        self.stopping = threading.Event()
        self._wants_sweep = threading.Event()
        self._has_missed_events = threading.Event()
        self._swept: SimpleQueue[list[str]] = SimpleQueue()
        self._complaints: set[str] = set()

    def start(self) -> None:
        for work in (self._listen, self._sweep):
            threading.Thread(target=work, daemon=True).start()

    def _listen(self) -> None:
        while not self.stopping.is_set():
            disk = self._disk()
            self._has_missed_events.clear()
            with closing(self._events()) as events:
                for number, files in enumerate(events):
                    if not number:  # for what happened while nothing listened
                        self._wants_sweep.set()
                    with self._surviving():
                        self._take(files)
                    if self.stopping.is_set() or self._has_missed_events.is_set() or self._disk() != disk:
                        break
        connection.close()

    def _events(self) -> Generator[set[str], None, None]:
        """The files that have stirred since the last tick. Where there are no events, only the ticks."""
        tick = int(1000 * TICK_SECONDS)
        try:
            for changes in watchfiles.watch(
                self.root,
                watch_filter=None,
                debounce=tick,
                step=tick // 2,
                rust_timeout=tick // 2,
                yield_on_timeout=True,
                force_polling=False,  # it would hold every file in memory, and never pause
                ignore_permission_denied=True,
            ):
                yield {file for _, file in changes}
        except (OSError, RuntimeError) as error:
            if self._disk():
                self._complain(f"{self.root} sends no events, so its changes show later: {error}")
        self._wants_sweep.set()
        while not self.stopping.wait(TICK_SECONDS):  # until a sweep finds that something was missed
            yield set()

    def _take(self, files: set[str]) -> None:
        while not self._swept.empty():
            self.backlog.hints.update(self._swept.get())
        if self.collection.folder in files:  # it may have been made anew, under its old number
            self._has_missed_events.set()
        ours = f"{settings.DATA_FOLDER}{os.sep}"
        paths = (
            os.path.relpath(file, self.root).replace(os.sep, "/")
            for file in files
            if not file.startswith(ours)
        )
        # A marker that comes or goes bears on its whole folder.
        stirred = (path.rpartition("/")[0] if path.rpartition("/")[2] in MARKERS else path for path in paths)
        visible = filter(Sieve().keeps, stirred)
        named = {real_name(self.root, path) for path in visible if printable(path) == path}
        folders = {folder for path in named for folder in (*folders_of(path), path)}
        if len(self.backlog) + len(named) > MOST_PATHS or any(map(self._is_unknown_link, folders)):
            self._wants_sweep.set()
        else:
            self.backlog.hints |= named
        if self.backlog:
            self.backlog.advance(time.monotonic())
        else:
            connection.close()

    def _is_unknown_link(self, path: str) -> bool:
        """Only a walk from the root tells by which of several links a folder goes."""
        is_link = os.path.islink(self.root / path) and os.path.isdir(self.root / path)  # noqa: PTH112, PTH114
        return is_link and not self.collection.images.filter(below(path)).exists()

    def _sweep(self) -> None:
        due, interval = float("inf"), float(LEAST_SWEEP_SECONDS)
        while not self.stopping.wait(TICK_SECONDS):
            if not (was_wanted := self._wants_sweep.is_set()) and time.monotonic() < due:
                continue
            with self._surviving():
                if self.backlog.is_on_hold() or len(self.backlog) >= MOST_PATHS:
                    continue
                self._wants_sweep.clear()
                began = time.monotonic()
                due = began + interval
                if has_pictures(self.root):
                    found = list(islice(differing_paths(self.collection, None), MOST_PATHS))
                    if not was_wanted and any(path not in self.backlog for path in found):
                        self._has_missed_events.set()  # perhaps a disk was mounted below the root
                    self._swept.put(found)
                    if len(found) == MOST_PATHS:
                        continue  # the next sweep, for the rest, comes no later for this one's cost
                interval = max(LEAST_SWEEP_SECONDS, (time.monotonic() - began) / SWEEP_SHARE)
                due = began + interval
                connection.close()
        connection.close()

    def _disk(self) -> tuple[int, int] | None:
        """Changes when the folder goes, comes back, or has a disk mounted on it."""
        with suppress(OSError):
            return (status := self.root.stat()).st_dev, status.st_ino
        return None

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """Whatever is lost to trouble, a sweep finds again."""
        try:
            with outlasting_outages():
                yield
        except Exception as error:
            self._complain(f"Watching {self.root} met an error: {error!r}")

    def _complain(self, message: str) -> None:
        if message not in self._complaints:
            self._complaints.add(message)
            logger.error(message)
