"""Ranking a large synthetic collection, beside faiss on the same vectors.

    python -m benchmarks.ranking --images 1000000 [--fresh] [--json] [--cache FOLDER]
                                 [--searches N | --misses N | --hnsw N | --regions]

Our side is `find`, which the page, the API and the command line call. Every text is new to it, but the text
model's own time is left out of both sides. "Exact" is `find` on the same generation without its screen.
"""

import argparse
import copy
import json
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import synthetic
from benchmarks.serving import PLACES, SCENES
from lookalike.arrays import Flags, Floats, Integers
from lookalike.evaluation.rivals import ADAPTIVE, PAGE, systems_for
from lookalike.evaluation.searcher import Searcher, simulate
from lookalike.ranking.ann.estimates import PerImage
from lookalike.ranking.ann.screen import SCREENED_FROM, candidates_among
from lookalike.ranking.feedback.adaptive import adaptive_scores
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Mark, Method, Query, Round
from lookalike.ranking.rank import Ranking, rank
from lookalike.rows import EVERY

TOP = 60
TEXTS, SEARCHES = 40, 12
THINGS = ("red helmet", "saddle", "dog collar", "number plate", "cushion", "life jacket", "petal", "wheel")
FILTERED = 0.01
PAUSE = 0.3  # seconds for one library's idle threads to stop spinning before the other is timed

Case = TypeVar("Case")
Figures = dict[str, Any]


def timed(work: Callable[[Case], Integers], cases: Sequence[Case]) -> tuple[float, list[Integers]]:
    """The median milliseconds for a case, and each case's answer."""
    time.sleep(PAUSE)
    seconds, answers = [], []
    for case in cases:
        began = time.perf_counter()
        answers.append(work(case))
        seconds.append(time.perf_counter() - began)
    return 1000 * float(np.median(seconds)), answers


def recall(found: Sequence[Integers], truth: Sequence[Integers]) -> float:
    return float(np.mean([np.isin(right, ours).mean() for ours, right in zip(found, truth, strict=True)]))


def history(index: Index, target: int, rounds: int, phrase: PerImage | None = None) -> list[Round]:
    """The first `rounds` pages and marks of a simulated searcher who wants the image at row `target`.

    With a `phrase`, the search starts from words, and is for one of their best thousand matches instead.
    """
    assert index.vectors is not None
    searcher, random = Searcher(index.vectors), np.random.default_rng(target)
    turns, page = [], random.choice(len(index.ids), PAGE, replace=False)
    if phrase is not None:
        matches = index.rows(rank(index, Query(phrase=phrase, method=Method.ADAPTIVE), limit=1000).ids)
        target, page = matches[target % len(matches)], matches[:PAGE]
    for number in range(rounds):
        shown = index.ids[page].tolist()
        liked = [shown[place] for place in searcher.choose(target, page.tolist(), number, random)]
        turns.append(Round(shown, dict.fromkeys(liked, Mark.LIKE)))
        query = Query(phrase=phrase, rounds=turns, method=Method.ADAPTIVE)
        page = index.rows(rank(index, query, limit=PAGE).ids)
    return turns


def worn(snapshot: Any) -> Any:
    """`snapshot` with 5% deleted all over it, and then ten unmerged segments of 100 edited pictures each."""
    from apps.indexing.derive.layers import write_segment
    from apps.indexing.store.format import ENDS, GIVEN, SCAN
    from apps.indexing.store.reader import Snapshot
    from apps.indexing.store.writer import without

    drawn = np.random.default_rng(0).permutation(len(snapshot))[: 1000 + len(snapshot) // 20]
    segments = without(snapshot.folder, snapshot.segments, snapshot.order.ids[np.sort(drawn)])
    files = {layer: snapshot.segments[0].layers[layer].mapped for layer in GIVEN}
    for rows in np.sort(drawn[:1000].reshape(10, -1)):
        given = {
            layer: {
                name: snapshot.read(name, rows)
                for name in file
                if not (name.startswith(SCAN) or name.endswith(ENDS))
            }
            for layer, file in files.items()
        }
        segments.append(write_segment(snapshot, given))
    return Snapshot(snapshot.folder, replace(snapshot.manifest, segments=segments), "worn")


class Bench:
    """The open site's synthetic collection, searched through its screen and without it."""

    def __init__(self, *, is_worn: bool) -> None:
        from apps.indexing.generations import Generation, live_generation
        from apps.library.models import Collection

        self.collection = Collection.objects.get(name=synthetic.NAME)
        generation = live_generation(self.collection)
        assert generation is not None
        generation = Generation(worn(generation.snapshot)) if is_worn else generation
        assert generation.encoder is not None
        self.generation, self.index = generation, generation.index
        self.unscreened = copy.copy(generation)
        self.vectors, layouts = np.asarray(self.index.vectors), self.index.layouts_at(EVERY).copy()
        cues = {name: Cue(getattr(self.index, name).at(EVERY)) for name in ("content", "colour")}
        self.unscreened.index = replace(
            self.index, screen=None, vectors=self.vectors, layouts=layouts, **cues
        )
        self.unscreened.match = cache(self.unscreened._match)
        self.random = np.random.default_rng(0)
        self.passing: Flags = self.random.random(len(generation)) < FILTERED
        self.targets = self.random.choice(len(generation), SEARCHES, replace=False).tolist()

        # Half are things that the sources surely show, and half are any everyday thing in some place.
        things = self.random.choice(generation.concepts, TEXTS // 2, replace=False)
        self.texts = [f"{thing} {self.random.choice(PLACES)}".lower() for thing in things]
        self.texts += self.random.choice(SCENES, TEXTS // 2, replace=False).tolist()
        self.text_vectors = generation.encoder.embed_texts(self.texts)
        known = dict(zip(self.texts, self.text_vectors, strict=True))
        known |= zip(THINGS, generation.encoder.embed_texts(THINGS), strict=True)
        generation.encoder.embed_texts = lambda texts: np.array([known[text] for text in texts])

    def find(self, search: Any, *, exact: bool = False, filtered: bool = False) -> Integers:
        from apps.search.query.finding import find

        generation = self.unscreened if exact else self.generation
        results = find(self.collection, generation, search)
        if not filtered:
            return results.ranking.ids
        return rank(generation.index, replace(results.query, allowed=self.passing), limit=search.limit).ids

    def compare(self, name: str, searches: Sequence[Any], peer_ms: float) -> Figures:
        self.find(searches[-1])
        self.generation.match.cache_clear()
        with threadpool_limits(1, "blas"):  # as in the server
            ours_ms, found = timed(self.find, searches)
        exact_ms, truth = timed(partial(self.find, exact=True), searches)
        narrowed = (
            [self.find(each, exact=exact, filtered=True) for each in searches] for exact in (False, True)
        )
        figures = {"ms": ours_ms, "exact_ms": exact_ms, "faiss_ms": peer_ms, "speedup": peer_ms / ours_ms}
        figures |= {"recall": recall(found, truth), "filtered_recall": recall(*narrowed)}
        return {f"{name}_{key}": value for key, value in figures.items()}

    def flat_search_ms(self) -> float:
        import faiss

        flat = faiss.IndexFlatIP(self.text_vectors.shape[1])
        flat.add(self.vectors)
        return timed(lambda vector: flat.search(vector[None], TOP)[1], self.text_vectors[:SEARCHES])[0]

    def text(self, flat_ms: float) -> Figures:
        from apps.search.query.finding import Search

        return self.compare("text", [Search(text, limit=TOP) for text in self.texts], flat_ms)

    def regions(self, flat_ms: float) -> Figures:
        """Names of things, and then a round in which a part of the best result is liked."""
        from apps.search.query.finding import Search

        named = [Search(text, limit=TOP) for text in THINGS]
        boxed = []
        for search in named:
            shown = self.find(search)[:PAGE].tolist()
            turn = Round(shown, {shown[0]: Mark.LIKE}, {shown[0]: (0.3, 0.3, 0.6, 0.6)})
            boxed.append(Search(rounds=[turn], limit=PAGE))
        files = (self.generation.snapshot.folder / name for name in self.generation.manifest.files)
        size = sum(file.stat().st_size for file in files if file.name.startswith(("regions", "cells")))
        figures = self.compare("regions", named, flat_ms) | self.compare("boxed", boxed, flat_ms)
        return figures | {"regions_index_bytes_per_image": size / len(self.generation)}

    def adaptive(self, flat_ms: float) -> Figures:
        from apps.search.query.finding import Search

        searches = [Search(rounds=history(self.index, row, 4), limit=PAGE) for row in self.targets]
        worded = [
            Search(text, rounds=history(self.index, row, 4, self.generation.match(text).relative), limit=PAGE)
            for row, text in zip(self.targets, self.texts[-SEARCHES:], strict=True)
        ]
        return self.compare("adaptive", searches, flat_ms) | self.compare("worded", worded, flat_ms)

    def classic(self) -> Figures:
        """faiss gets the five picks in one call, on the concepts and colour bands side by side."""
        import faiss

        from apps.search.query.finding import Search

        cues = [self.generation.snapshot.column(cue)[EVERY] for cue in ("content", "colour")]
        descriptors = np.hstack(cues)
        flat = faiss.IndexFlat(descriptors.shape[1], faiss.METRIC_L1)
        flat.add(descriptors)
        picks = []
        for row in self.targets:
            turns = history(self.index, row, 3)
            picks.append([image for turn in turns for image in turn.marks][-5:])
        peer_ms = timed(lambda ids: flat.search(descriptors[self.index.rows(ids)], TOP)[1], picks)[0]
        rounds = ([Round(marks=dict.fromkeys(ids, Mark.LIKE))] for ids in picks)
        searches = [Search(rounds=each, method=Method.CLASSIC, limit=TOP) for each in rounds]
        return self.compare("classic", searches, peer_ms)

    def found_rates(self, searches: int, rounds: int) -> Figures:
        """The searcher sees by the index's own vectors, which flatters both sides alike."""
        system = {ADAPTIVE: systems_for(self.index)[ADAPTIVE]}
        simulations = {
            name: simulate(index, self.vectors, targets=searches, rounds=rounds, systems=system)
            for name, index in (("found", self.index), ("exact_found", self.unscreened.index))
        }
        return {f"adaptive_{name}_by_round": each.curves[0].found for name, each in simulations.items()}

    def misses(self, searches: int, rounds: int) -> Figures:
        """How often the screen keeps a wanted image off a page on which the exact ranking has it.

        An exact round is slow, so it is run only where the image would come near the page as a candidate.
        """
        index, searcher, missed = self.index, Searcher(self.vectors), set()

        def watched(target: int, index: Index, query: Query) -> Ranking:
            query, wanted = replace(query, method=Method.ADAPTIVE), index.ids[target]
            candidates = rank(index, query, limit=candidates_among(len(index.ids)))
            if wanted not in candidates.ids:
                scores = adaptive_scores(index, query, np.append(index.rows(candidates.ids), target))
                is_near = np.count_nonzero(scores > scores[-1]) < 3 * PAGE
                if is_near and wanted in rank(self.unscreened.index, query, limit=PAGE).ids:
                    missed.add(target)
            return Ranking(candidates.ids[:PAGE], candidates.scores[:PAGE], candidates.total)

        targets = self.random.choice(len(index.ids), searches, replace=False).tolist()
        with threadpool_limits(1, "blas"):
            taken = [searcher.rounds_to_find(index, partial(watched, row), row, rounds, 0) for row in targets]
        lost = [row for row, number in zip(targets, taken, strict=True) if row in missed and number > rounds]
        found = [float(np.mean(np.less_equal(taken, number))) for number in range(1, rounds + 1)]
        return {"found_by_round": found, "ever_missed": len(missed) / searches, "lost": len(lost) / searches}

    def hnsw(self, images: int) -> Figures:
        """faiss's graph on the first `images` images, against the exact products on those."""
        import faiss

        vectors, passing = self.vectors[:images], self.passing[:images]
        graph, began = faiss.IndexHNSWFlat(vectors.shape[1], 32, faiss.METRIC_INNER_PRODUCT), time.monotonic()
        graph.add(vectors)
        figures = {"images": len(vectors), "build_seconds": time.monotonic() - began}
        figures["bytes_per_image"] = len(faiss.serialize_index(graph)) / len(vectors)
        queries: Floats = self.text_vectors - self.generation.models["zero-shot"].background.mean(axis=0)
        selector = faiss.IDSelectorBatch(np.flatnonzero(passing))
        for name, selected, allowed in (("", None, True), ("filtered_", selector, passing)):
            options = faiss.SearchParametersHNSW(efSearch=256, sel=selected)
            search = partial(graph.search, k=TOP, params=options)
            figures[f"{name}ms"], found = timed(lambda query, search=search: search(query[None])[1], queries)
            truth = np.argsort(-np.where(allowed, queries @ vectors.T, -np.inf), axis=1)[:, :TOP]
            figures[f"{name}recall"] = recall(found, truth)
        return {f"hnsw_{key}": value for key, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=1_000_000)
    parser.add_argument("--fresh", action="store_true", help="with no small segments and nothing deleted")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--cache", type=Path, help="a folder that keeps features and collections")
    parser.add_argument("--searches", type=int, help="instead, simulate this many searches both ways")
    parser.add_argument("--misses", type=int, help="instead, count the screen's misses in this many searches")
    parser.add_argument("--rounds", type=int, default=10, help="of each such search (default: %(default)s)")
    parser.add_argument(
        "--hnsw", type=int, metavar="N", help="instead, measure faiss HNSW on N of the images"
    )
    parser.add_argument(
        "--regions", action="store_true", help="instead, give the images regions and search those"
    )
    arguments = parser.parse_args()
    if arguments.images < SCREENED_FROM:
        parser.error(f"collections of fewer than {SCREENED_FROM:,} images are always ranked exactly")
    with synthetic.data_folder(arguments.images, arguments.cache, regions=arguments.regions) as data:
        synthetic.open_site(data)
        known = synthetic.sources(arguments.cache, regions=arguments.regions)
        print(f"Mixing {arguments.images:,} images from {known.origin}.", file=sys.stderr)
        synthetic.build(known, arguments.images)
        synthetic.read_through(data)
        bench = Bench(is_worn=not arguments.fresh)
        figures: Figures = {"images": arguments.images, "mixed_from": known.origin}
        if arguments.searches:
            figures |= bench.found_rates(arguments.searches, arguments.rounds)
        elif arguments.misses:
            figures |= bench.misses(arguments.misses, arguments.rounds)
        elif arguments.regions:
            figures |= bench.regions(bench.flat_search_ms())
        elif arguments.hnsw:
            figures |= bench.hnsw(arguments.hnsw)
        else:
            flat_ms = bench.flat_search_ms()
            figures |= bench.text(flat_ms) | bench.adaptive(flat_ms) | bench.classic()
    figures = {key: round(value, 4) if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps(figures) if arguments.json else "\n".join(f"{k:<30}{v}" for k, v in figures.items()))


if __name__ == "__main__":
    main()
