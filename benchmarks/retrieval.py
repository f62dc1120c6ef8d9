"""Text search on Pascal Sentences, through the served API, with no label or caption given to Lookalike."""

import re
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.datasets import datasets_folder, metadata_rows
from benchmarks.installation import Installation, Site
from lookalike.evaluation.metrics import average_precision


def measure(site: Site, name: str, rows: list[dict[str, str]], step: int = 1) -> dict[str, float]:
    """Of the captions, it asks one in `step`."""

    def paths(text: str, limit: int) -> list[str]:
        return [result["path"] for result in site.search(name, {"text": text, "limit": limit})["results"]]

    labels = {row["path"]: row["label"] for row in rows}
    precisions = []
    for label in sorted(set(labels.values())):
        relevant = np.array([labels[path] == label for path in paths(label, 1000)])
        precisions.append(average_precision(np.linspace(1, 0, len(relevant)), relevant))
    places, seconds = [], []
    for row in rows[::step]:
        began = time.perf_counter()
        found = paths(re.split(r"(?<=[.!?])\s", row["caption"])[0], 10)
        seconds.append(time.perf_counter() - began)
        places.append(found.index(row["path"]) if row["path"] in found else 10)
    return {
        "class-name mAP": statistics.mean(precisions),
        "caption at rank 1": statistics.mean(place == 0 for place in places),
        "caption in the top 10": statistics.mean(place < 10 for place in places),
        "median seconds for new text": statistics.median(seconds),
    }


def main() -> None:
    photos = datasets_folder() / "pascal_sentences"
    with tempfile.TemporaryDirectory() as data:
        lookalike = Installation(Path(data))
        lookalike.run("add", photos, "--name", "pascal", "--public")
        with lookalike.serve() as site:
            for figure, value in measure(site, "pascal", metadata_rows(photos)).items():
                print(f"{figure:<30}{value:.3f}")


if __name__ == "__main__":
    main()
