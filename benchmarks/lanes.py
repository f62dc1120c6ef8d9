"""What the background lane costs an import, and how quickly and cheaply an idle worker notices a job.

python -m benchmarks.lanes FOLDER
"""

import argparse
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from apps.jobs.handlers import handler

IDLE_SECONDS = 10
PICKUPS = 20


@handler("nothing")
def nothing(job: Any) -> None:
    pass


@handler("multiply")
def multiply(job: Any) -> None:
    """Keeps every core busy until it is cancelled. Workers know it because they import the main module."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    matrix = np.ones((1000, 1000))
    with threadpool_limits(os.cpu_count(), "blas"):
        while True:
            matrix @ matrix
            job.report(1, 2)


def wait_for(rows: Any) -> Any:
    while not (row := rows.first()):
        time.sleep(0.1)
    return row


def ended(run: Any) -> Any:
    return wait_for(type(run).objects.filter(pk=run.pk, state="done"))


@contextmanager
def busy_background() -> Iterator[None]:
    from apps.jobs import queue

    run = queue.start("busy", [queue.Step(multiply, 0, "Multiplying")], background=True)
    wait_for(run.jobs.filter(done=1))
    yield
    queue.cancel(run)


def import_seconds(folder: Path) -> float:
    from apps.indexing.deleting import delete_collection
    from apps.indexing.pipeline import start_import
    from apps.library.ingest.sources import collection_for_folder

    run = ended(start_import(collection := collection_for_folder(folder)))
    delete_collection(collection)  # and its descriptors, so that the next import has as much to do
    return (run.ended - run.created).total_seconds()


def measure(folder: Path) -> None:
    from apps.command import prepare_database
    from apps.jobs import queue
    from apps.jobs.supervisor import embedded_worker

    def pickup_seconds() -> float:
        run = ended(queue.start("quick", [queue.Step(nothing, 0, "Nothing")]))
        return (run.served - run.created).total_seconds()

    def cpu_seconds() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in [psutil.Process(), *psutil.Process().children()])

    prepare_database()
    with embedded_worker():
        pickups = [pickup_seconds() for _ in range(PICKUPS + 1)][1:]
        print(f"Pickup: median {statistics.median(pickups) * 1000:.0f} ms, most {max(pickups) * 1000:.0f} ms")
        before = cpu_seconds()
        time.sleep(IDLE_SECONDS)
        print(f"Idle: {(cpu_seconds() - before) / IDLE_SECONDS:.1%} of a core")
        import_seconds(folder)  # which loads the model
        alone = import_seconds(folder)
        with busy_background():
            beside = import_seconds(folder)
        print(f"Import: {alone:.1f} s alone, {beside:.1f} s beside a background job ({beside / alone:.2f}x)")


def main() -> None:
    from retrieval_site.console import set_up

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a few hundred pictures")
    folder = parser.parse_args().folder
    with TemporaryDirectory() as data:
        os.environ.update(LOOKALIKE_DATA=data, LOOKALIKE_CLOSER_LOOK="0", DATABASE_URL="", REDIS_URL="")
        set_up()
        measure(folder)


if __name__ == "__main__":
    main()
