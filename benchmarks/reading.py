"""The processor time that reading a JPEG's metadata takes, beside that of decoding the same file.

python -m benchmarks.reading FOLDER...

It needs only `read_embedded` and `decode`, so a copy of it also runs in an earlier release's tree.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from lookalike.imaging import decode
from lookalike.metadata import read_embedded


def milliseconds(read: Callable[[Path], object], files: list[Path], passes: int) -> float:
    """For one file, in the fastest pass."""
    times = []
    for _ in range(passes):
        start = time.process_time()
        for file in files:
            read(file)
        times.append(time.process_time() - start)
    return 1000 * min(times) / len(files)


if __name__ == "__main__":
    found = (file for folder in sys.argv[1:] for file in Path(folder).rglob("*"))
    jpegs = sorted(file for file in found if file.suffix.lower() in (".jpg", ".jpeg"))
    print(f"{len(jpegs)} files")
    print(f"Metadata: {milliseconds(read_embedded, jpegs, 10):.2f} ms a file")
    print(f"Decoding: {milliseconds(decode, jpegs, 2):.2f} ms a file")
