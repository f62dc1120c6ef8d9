"""How far a first import's searchable count lags behind its progress.

    python -m benchmarks.first_import [--images N]

The pictures are drawn, with labels and captions, and go through the real model.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.growth import query
from benchmarks.installation import Installation
from lookalike.sample import LABELS, write_sample

COUNTS = """SELECT
    (SELECT coalesce(sum(done), 0) FROM jobs_job WHERE handler = 'describe'),
    (SELECT manifest FROM indexing_liveindex)"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=3000)
    each = parser.parse_args().images // len(LABELS)
    with TemporaryDirectory() as scratch:
        lookalike, table = (
            Installation(Path(scratch, "data")),
            write_sample(Path(scratch, "drawn"), per_label=each),
        )
        lookalike.run("token")  # which makes the database
        history, searchable, began = [], 0, time.monotonic()
        with lookalike.start(
            "add", table.parent, "--name", "drawn", "--metadata", table, "--quick", stderr=subprocess.DEVNULL
        ) as process:
            while searchable < each * len(LABELS):
                if process.poll() is not None:
                    raise RuntimeError("lookalike add ended before every picture was searchable.")
                time.sleep(0.25)
                [(read, manifest)] = query(lookalike, COUNTS)
                segments = json.loads(manifest)["segments"] if manifest else []
                searchable = sum(segment["rows"] - segment["deleted"] for segment in segments)
                history.append((time.monotonic() - began, read, searchable))
            process.terminate()
    lags = [next(then for then, _, shown in history if shown >= read) - now for now, read, _ in history]
    first = next(now for now, _, shown in history if shown)
    print(
        f"The first are searchable after {first:.1f} s, and all {searchable:,} after {history[-1][0]:.1f} s."
    )
    print(f"A picture that has been read waits {max(lags):.1f} s at most.")


if __name__ == "__main__":
    main()
