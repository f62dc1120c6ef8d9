"""Training on idle and on busy cores: with BLAS's own threads, with one thread, and as Lookalike runs it.

python -m benchmarks.threads [--concepts N]
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from benchmarks.training import Scenes
from lookalike.semantics.labellers.linear import train_linear
from lookalike.visual_words.kmeans import learn_centres
from lookalike.visual_words.portmanteau import validate_alpha
from retrieval_site.environment import usable_cores

SIZES = 1000, 100
# A spinner ends with the benchmark, however that ends.
SPINNER = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"


def time_training(concepts: int) -> list[float]:
    random = np.random.default_rng(0)
    words, truth = Scenes(concepts, SIZES, patches=2000).images(10 * concepts)
    labels = np.eye(concepts, dtype=bool)[truth]
    patches = random.random((60_000, 48), np.float32)
    embeddings = random.normal(size=(len(labels) * 50, 768)).astype(np.float32) / 768**0.5
    seconds = []
    for step in (
        lambda: learn_centres(patches, SIZES[0]),
        lambda: validate_alpha(words, labels, SIZES, 0.75),
        lambda: train_linear(embeddings, np.tile(labels, (50, 1))),
    ):
        began = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - began)
    return seconds


@contextmanager
def spinners(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", SPINNER])).kill)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concepts", type=int, default=20)
    parser.add_argument("--once", action="store_true", help="time one training in this process")
    options, cores = parser.parse_args(), usable_cores()
    if options.once:
        print(" | ".join(f"{seconds:.2f}" for seconds in time_training(options.concepts)))
        return

    def measure(blas: int, budget: int) -> str:
        threads = {"OPENBLAS_NUM_THREADS": str(blas), "OMP_NUM_THREADS": str(budget)}
        command = [sys.executable, "-m", "benchmarks.threads", "--once", f"--concepts={options.concepts}"]
        return subprocess.check_output(command, env=os.environ | threads, text=True).strip()

    measure(1, 1)  # compiles the kernels
    print(f"| {cores} cores | Threads | Vocabulary, s | One trial, s | Linear labeller, s |")
    print("|---|---|---|---|---|")
    for state, rivals in (("idle", 0), ("busy", cores)):
        with spinners(rivals):
            for name, *threads in (("BLAS's own", cores, cores), ("one", 1, 1), ("Lookalike's", 1, cores)):
                print(f"| {state} | {name} | {measure(*threads)} |", flush=True)


if __name__ == "__main__":
    main()
