"""What scanning a folder costs as it grows, in time and in peak memory. Nothing is decoded or indexed.

    python -m benchmarks.folder_scans [--images N ...] [--table]

Every picture has a caption in a sidecar and a label from its folder, or with `--table` a row in a table too.
Half of them lie in one folder, which is where ten more land. Each scan is the only one of its process.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import synthetic

NEW = [f"large/new {number}" for number in range(10)]


def write(folder: Path, stems: list[str]) -> None:
    for stem in stems:
        (folder / stem).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{stem}.jpg").write_text(stem)
        (folder / f"{stem}.txt").write_text(f"A picture of {stem}")


def scan(title: str, scratch: Path, paths: list[str] | None) -> None:
    synthetic.open_site(scratch / "data")
    from apps.library.ingest import scanning
    from apps.library.metadata.tables import State, add_table
    from apps.library.models import Collection

    collection, is_new = Collection.objects.get_or_create(
        name="pictures", folder=str(scratch / "pictures"), labels_from_folders=True
    )
    if is_new and (table := scratch / "table.csv").exists():
        add_table(collection, table.name, table.read_bytes(), State.OFFERED)
    began, busy = time.perf_counter(), time.process_time()
    scanning.scan(collection, paths)
    seconds, busy = time.perf_counter() - began, time.process_time() - busy
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"  {title:<18}{seconds:9.3f} s {busy:9.3f} s of CPU {peak:6.0f} MB", flush=True)


def prepare(scratch: Path, images: int, has_table: bool) -> None:
    stems = [f"{'large' if number % 2 else number // 1000}/{number}" for number in range(images)]
    write(scratch / "pictures", stems)
    if has_table:
        rows = (f"{stem}.jpg,Ann\n" for stem in stems + NEW)
        (scratch / "table.csv").write_text("path,creator\n" + "".join(rows))


def apart(function: Callable[..., None], *arguments: object) -> None:
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, nargs="*", default=[1000, 100_000])
    parser.add_argument("--table", action="store_true")
    options = parser.parse_args()
    for images in options.images:
        print(f"{images:,} pictures", flush=True)
        with TemporaryDirectory() as name:
            apart(prepare, scratch := Path(name), images, options.table)
            apart(scan, "first", scratch, None)
            apart(scan, "unchanged", scratch, None)
            write(scratch / "pictures", NEW)
            apart(scan, "ten more", scratch, [stem + end for stem in NEW for end in (".jpg", ".txt")])
            (scratch / "pictures/large/1.jpg").unlink()
            apart(scan, "one deleted", scratch, ["large/1.jpg"])


if __name__ == "__main__":
    main()
