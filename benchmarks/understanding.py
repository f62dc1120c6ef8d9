"""What a sentence costs as a collection grows.

    python -m benchmarks.understanding [--images N ...] [--cache FOLDER]

Each sentence is put to the API of a collection of `benchmarks.synthetic`, in this process, with the model's
answers forgotten before each request. The last row is the grammar alone, with the collection's names.
"""

import argparse
import datetime
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import synthetic

REPEATS = 7
SENTENCES = (
    "a dog on a beach",
    "dogs in 2019",
    "a red bus in 2019",
    "5 star portraits from Portugal in 2019",
    "horse with no rider",
    "Turkey",
    "wedding cake in Japan",
    "Camera X7, before 2018",
    "boats in winter",
)


def milliseconds(work: Callable[[], object], before: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS + 1):
        before()
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return 1000 * median(times[1:])


def measure(data: Path, images: int, cache: Path | None) -> dict[str, float]:
    synthetic.open_site(data)
    from django.contrib.auth.models import User
    from django.test import Client

    from apps.accounts.credentials import first_admin, issue_token
    from apps.library.models import Collection
    from apps.search.query.scope import Scope
    from apps.search.query.sentence_parts import vocabulary_of
    from lookalike.sentences.grammar import read_sentence

    synthetic.build(synthetic.sources(cache, regions=True), images)
    synthetic.read_through(data)
    corpus = Scope(User(is_staff=True), Collection.objects.get(name=synthetic.NAME)).corpus
    client = Client(
        headers={"Authorization": f"Bearer {issue_token(first_admin(), 'timing')}", "Host": "localhost"}
    )

    def ask(text: str) -> None:
        url = f"/api/v1/collections/{synthetic.NAME}/search"
        if (response := client.post(url, {"text": text}, "application/json")).status_code != 200:
            raise RuntimeError(response.text)

    def read_all() -> None:
        for text in SENTENCES:
            read_sentence(text, vocabulary_of(corpus), datetime.date.today())

    forget = next(iter(corpus)).generation.match.cache_clear
    figures = {text: milliseconds(partial(ask, text), forget) for text in SENTENCES}
    return figures | {"reading one of them": milliseconds(read_all, lambda: None) / len(SENTENCES)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, nargs="+", default=[1000, 1_000_000])
    parser.add_argument("--cache", type=Path, help="a folder that keeps features and collections")
    options, table = parser.parse_args(), {}
    for images in options.images:
        process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with synthetic.data_folder(images, options.cache, regions=True) as data, process:
            table[images] = process.submit(measure, data, images, options.cache).result()
    print(f"{'ms':<44}", *(f"{images:>10,}" for images in table))
    for name in table[options.images[0]]:
        print(f"{name:<44}", *(f"{figures[name]:10.1f}" for figures in table.values()))


if __name__ == "__main__":
    main()
