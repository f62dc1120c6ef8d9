"""Lance beside plain immutable files, as the store of the index's columns. It needs `pip install pylance`.

    python -m benchmarks.storage --images 1000000 [--settings]

Each row has 768 float32, 384 bytes of codes and one float32, all random. Each reader has a process of its
own, and the files are in the system's cache. Times are medians: elapsed / processor milliseconds. The plain
files are read by a Python loop on one core, which is slower than the product's compiled one.
"""

import argparse
import importlib
import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import distribution
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

SEGMENT, WIDTH = 32_768, 768
Columns = dict[str, NDArray]

# Each layout is how Lance writes, and each setting how it then reads.
LAYOUTS: dict[str, dict[str, Any]] = {
    "segments": {"max_rows_per_file": SEGMENT},
    "one file": {"max_rows_per_file": 1 << 30},
    "format 2.0": {"max_rows_per_file": SEGMENT, "data_storage_version": "2.0"},
}
SETTINGS: dict[str, dict[str, str]] = {
    "defaults": {},
    "one thread": {"LANCE_IO_THREADS": "1", "LANCE_CPU_THREADS": "1"},
    "64 readers": {"LANCE_IO_THREADS": "64", "LANCE_CPU_THREADS": "2"},
    "lite scheduler": {"LANCE_USE_LITE_SCHEDULER": "1"},
    "io_uring": {"LANCE_URING_THREAD_COUNT": "1"},
}


def random_rows(images: int) -> Iterator[Columns]:
    random = np.random.default_rng(0)
    for first in range(0, images, SEGMENT):
        count = min(SEGMENT, images - first)
        yield {
            "vectors": random.random((count, WIDTH), np.float32),
            "codes": random.integers(256, size=(count, WIDTH // 2), dtype=np.uint8),
            "radii": random.random(count, np.float32),
        }


class Plain:
    """A safetensors file for each segment: mapped for scans, and read by `pread` for scattered rows."""

    packages, module = ("safetensors",), "safetensors.numpy"

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.segments: list[tuple[Any, int, Columns]] = []

    def append(self, images: int) -> None:
        for number, columns in enumerate(random_rows(images), len(self.segments)):
            self._write(f"{number:05}.rows", columns)

    def _write(self, name: str, columns: Columns) -> None:
        importlib.import_module(self.module).save_file(columns, self.folder / name)

    def open(self) -> None:
        for file in sorted(self.folder.glob("*.rows"))[len(self.segments) :]:
            stream, raw, columns = file.open("rb"), np.asarray(np.memmap(file, mode="r")), {}
            header = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
            for name, entry in header.items():
                part = raw[stream.tell() :][slice(*entry["data_offsets"])]
                columns[name] = part.view({"F32": "f4", "U8": "u1"}[entry["dtype"]]).reshape(entry["shape"])
            self.segments.append((stream, stream.tell() + header["vectors"]["data_offsets"][0], columns))

    def take(self, rows: NDArray) -> NDArray:
        values = np.empty((len(rows), WIDTH), np.float32)
        for value, row in zip(values, rows.tolist(), strict=True):
            stream, start, _ = self.segments[row // SEGMENT]
            os.preadv(stream.fileno(), [value], start + row % SEGMENT * 4 * WIDTH)
        return values

    def scan(self, name: str) -> Iterator[NDArray]:
        return (columns[name] for *_, columns in self.segments)

    def delete(self, row: int) -> None:
        self._write(f"{row}.deleted", {"rows": np.array([row])})

    def add_column(self, name: str) -> None:
        for number, radii in enumerate(self.scan("radii")):
            self._write(f"{number:05}.{name}", {name: 2 * radii})


class Lance:
    packages, module = ("pylance", "pyarrow"), "lance"

    def __init__(self, folder: Path, layout: str, scheme: str = "file") -> None:
        self.uri, self.layout = f"{scheme}://{folder}", LAYOUTS[layout]
        self.dataset: Any = None

    def append(self, images: int) -> None:
        lance, arrow = map(importlib.import_module, ("lance", "pyarrow"))

        def batch(columns: Columns) -> Any:
            lists = arrow.FixedSizeListArray.from_arrays
            return arrow.record_batch(
                {k: lists(v.ravel(), v.shape[1]) if v.ndim > 1 else v for k, v in columns.items()}
            )

        schema, mode = batch(next(random_rows(1))).schema, "create" if self.dataset is None else "append"
        target = self.uri if self.dataset is None else self.dataset
        self.dataset = lance.write_dataset(
            map(batch, random_rows(images)), target, schema, mode, **self.layout
        )

    def open(self) -> None:
        if self.dataset is None:
            self.dataset = importlib.import_module("lance").dataset(self.uri)
        self.dataset.checkout_latest()

    def take(self, rows: NDArray) -> NDArray:
        return self.dataset.take(rows, ["vectors"])[0].combine_chunks().values.to_numpy().reshape(-1, WIDTH)

    def scan(self, name: str) -> Iterator[NDArray]:
        for batch in self.dataset.to_batches([name], batch_size=SEGMENT):
            yield getattr(batch[0], "values", batch[0]).to_numpy()

    def delete(self, row: int) -> None:
        self.dataset.delete(f"_rowid = {row}")

    def add_column(self, name: str) -> None:
        self.dataset.add_columns({name: "radii * 2"})


def timed(work: Callable[[Any], object], cases: Any) -> str:
    times = []
    for case in cases:
        began = np.array([time.perf_counter(), time.process_time()])
        work(case)
        times.append((time.perf_counter(), time.process_time()) - began)
    return "{:.2f} / {:.2f}".format(*1000 * np.median(times, axis=0))


def private_mb() -> int:
    memory = psutil.Process().memory_info()
    return (memory.rss - memory.shared) >> 20


def reading(store: Plain | Lance, images: int, environment: dict[str, str]) -> dict[str, object]:
    os.environ.update(environment)
    random, before = np.random.default_rng(0), private_mb()
    figures: dict[str, object] = {"import": timed(importlib.import_module, [store.module])}
    figures["open"] = timed(lambda _: store.open(), [0])
    assert (store.take(np.array([1, 7])) == next(random_rows(images))["vectors"][[1, 7]]).all()
    for count in (2000, 30):
        cases = [np.sort(random.choice(images, count, replace=False)) for _ in range(31)]
        figures[f"take {count}"] = timed(store.take, cases)
    for name in ("radii", "codes"):
        figures[f"scan {name}"] = timed(lambda name: [part.max() for part in store.scan(name)], [name] * 7)
    return figures | {"private MB": private_mb() - before}


def changing(store: Plain | Lance) -> dict[str, object]:
    store.open()
    files = (file for name in store.packages for file in distribution(name).files or ())
    return {
        "append 10 and reopen": timed(lambda count: (store.append(count), store.open()), [10] * 9),
        "delete 1 and reopen": timed(lambda row: (store.delete(row), store.open()), range(9)),
        "add a column": timed(store.add_column, "abc"),
        "installed MB": sum(file.size or 0 for file in files) >> 20,
    }


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=1_000_000)
    parser.add_argument("--settings", action="store_true", help="try each of Lance's layouts and settings")
    arguments = parser.parse_args()
    tried = slice(None if arguments.settings else 1)
    for layout in (None, *list(LAYOUTS)[tried]):
        with TemporaryDirectory() as name:
            folder, title = Path(name), f"Lance, {layout}" if layout else "Plain files"
            store = Lance(folder, layout) if layout else Plain(folder)
            apart(store.append, arguments.images)
            for setting in list(SETTINGS)[tried if layout else slice(1)]:
                reader = Lance(folder, layout, "file+uring") if layout and setting == "io_uring" else store
                print(f"{title}, {setting}:", apart(reading, reader, arguments.images, SETTINGS[setting]))
            print(f"{title}:", apart(changing, store), flush=True)


if __name__ == "__main__":
    main()
