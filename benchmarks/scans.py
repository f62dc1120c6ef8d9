"""faiss beside our 4-bit codes, as the first pass of the product's own ranking. It needs LOOKALIKE_DATASETS.

    python -m benchmarks.scans --images 1000000 [--cache FOLDER] [--searches N] [--faiss FACTORY ...]

faiss takes the place of the codes in two ways. "every" is a range search without a bound, which gives each
picture in the probed lists a rough value as the codes do. "best" is a search for the best few that pass the
filter, and all that any search finds is scored exactly, besides the product's own candidates. With one list,
"IVF1" scans everything: faiss has no range search for its other fast scans.

A cell is the recall of the exact top 30, then the mean processor milliseconds on one thread: in the scans
alone, and in all. For strong matches, the first figure is the overlap with the exact set (Jaccard).
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import synthetic
from benchmarks.feedback import Photos
from benchmarks.ranking import history
from benchmarks.serving import SCENES
from lookalike import colour
from lookalike.arrays import Flags, Floats, Integers
from lookalike.ranking.ann.codes import Codes, Quantiser, packed
from lookalike.ranking.ann.levels import levels_of
from lookalike.ranking.ann.screen import TEXT_SHARE, Screen, candidates_among
from lookalike.ranking.ann.top_k import leading
from lookalike.ranking.calibration import Points, measure
from lookalike.ranking.feedback.adaptive import adaptive_scores, rough_adaptive_scores
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Method, Query
from lookalike.ranking.sketch import region_names
from lookalike.rows import blocks
from lookalike.semantics.zero_shot import TextMatch
from lookalike.stacks import Bins, Order

TOP, PROBES = 30, 128
FACTORIES = ("IVF1,PQ192x4fs", "IVF1,PQ384x4fs", "PCA192,IVF1,PQ192x4fs", "IVF1024,PQ384x4fs")
EXCLUSIONS = {"animal": "dog", "vehicle": "car", "flower": "daffodil", "person": "man", "room": "sofa"}
COMMON = ("flower", "person", "animal", "dog", "train")


@dataclass
class Scan:
    """Stands in for `Codes`: ours, timed, or with a `peer`, faiss."""

    codes: Any
    peer: Any = None
    lengths: Floats | None = None  # of the peer's vectors, unless they are unit vectors
    best: int = 0  # how many to search for, or else every one
    allowed: Flags | None = None
    found: list[Integers] = field(default_factory=list)
    seconds: float = 0

    @property
    def quantiser(self) -> Quantiser:
        return self.codes.quantiser

    def add_products(self, direction: Floats, totals: Floats, share: float, radii: Any = None) -> None:
        began = time.process_time()
        if self.peer is None:
            self.codes.add_products(direction, totals, share, radii)
        else:
            values, rows = self._search(direction[None].astype(np.float32))
            is_whole = not self.best and faiss.extract_index_ivf(self.peer).nlist == 1  # and so in order
            places = slice(None) if is_whole else rows
            if self.lengths is None and radii is not None:
                values *= radii[places]
            elif self.lengths is not None and radii is None:
                values /= self.lengths[places]
            totals[places] += values
        self.seconds += time.process_time() - began

    def _search(self, query: Floats) -> tuple[Floats, Integers]:
        passing = 1 if self.allowed is None else np.count_nonzero(self.allowed) / len(self.allowed)
        options = faiss.SearchParametersIVF(nprobe=round(PROBES / passing))
        if not self.best:  # a finite bound wraps around in faiss's 16 bits
            return self.peer.range_search(query, -np.inf, params=options)[1:]
        if self.allowed is not None:
            options.sel = faiss.IDSelectorBitmap(np.packbits(self.allowed, bitorder="little"))
        values, rows = self.peer.search(query, self.best, params=options)
        self.found.append(rows[rows >= 0])
        return values[rows >= 0], rows[rows >= 0]


def in_segments(images: int, part: Callable[[slice], Any]) -> Bins:
    segments = blocks(images, 32_768)
    order = replace(Order.plain(images), starts=np.array([*(rows.start for rows in segments), images]))
    return Bins(order, [part(rows) for rows in segments])


def encode(points: Points, images: int, known: Quantiser | None = None) -> Codes:
    quantiser = known or Quantiser.fitted(points(slice(4096)))
    return Codes(quantiser, in_segments(images, lambda rows: packed(quantiser.encode(points(rows)))))


class Bench:
    def __init__(self, images: int, cache: Path | None) -> None:
        model = Photos("pascal_sentences", cache).zero_shot
        vectors, layouts = np.empty((images, 768), np.float32), np.empty((images, 99), np.float32)
        for block, *mixed in synthetic.mixtures(synthetic.sources(cache), images):
            vectors[block], layouts[block] = mixed
        texts = [*SCENES, *EXCLUSIONS, *EXCLUSIONS.values(), *COMMON]
        self.texts = dict(zip(texts, model.embed_texts(texts), strict=True))
        self.model = replace(model, embed_texts=lambda some: np.array([self.texts[some[0]]]))
        self.baselines = self.model.baselines(vectors)
        self.subjects = np.vstack([self.model.subjects(vectors[block]) for block in blocks(images)])
        bands, fit = colour.bands(layouts.reshape(images, 3, 3, -1)).T.copy(), measure(vectors, layouts.T)
        cues = Cue(bands[:0]), Cue(bands, by_image=bands.T.copy())
        self.exact = Index(np.arange(images), *cues, vectors=vectors, layouts=layouts.T, calibration=fit)
        self.radii, self.centred = fit.content_radii, lambda rows: vectors[rows] - fit.content_mean
        self.content: Points = lambda rows: self.centred(rows) / self.radii[rows, None]
        self.colour: Points = lambda rows: (
            (layouts[rows] ** 0.5 - fit.colour_mean) / fit.colour_radii[rows, None]
        )
        levels = [
            in_segments(images, lambda rows, own=each: levels_of(own[:, rows]))
            for each in (bands[:0], bands, region_names(layouts.T))
        ]
        self.codes = encode(self.content, images), encode(self.colour, images)
        self.screen = Screen(*self.codes, *levels, layouts)

    def index(self, content: Any, colours: Any) -> Index:
        return replace(self.exact, screen=replace(self.screen, content_codes=content, colour_codes=colours))

    def match(self, index: Index, text: str) -> TextMatch:
        if index.screen:
            return self.model.indexed_match(text, index.products, self.subjects)
        return self.model.match(text, self.exact.vectors, self.baselines, self.subjects)

    def answer(self, index: Index, case: "Case", scans: tuple[Scan, ...] = ()) -> Integers:
        text, unwanted, query = case
        if query is None:
            return np.flatnonzero(self.match(index, text).shown)
        phrase = self.match(index, text).relative if text else None
        excluded = [self.match(index, unwanted).absolute] if unwanted else []
        query = replace(query, phrase=phrase, excluded=excluded, method=Method.ADAPTIVE)
        remaining = index.remaining(query)
        if not index.screen:
            return leading(adaptive_scores(index, query), TOP, remaining)
        rough = rough_adaptive_scores(index, index.screen, query)
        rows = leading(rough, candidates_among(len(rough)), remaining)
        rows = np.unique(np.concatenate([rows, *(each for scan in scans for each in scan.found)]))
        return rows[leading(adaptive_scores(index, query, rows), TOP, remaining[rows])]

    def cases(self, count: int) -> dict[str, list["Case"]]:
        random, ours = np.random.default_rng(0), self.index(*self.codes)
        texts, others = random.permutation(SCENES)[: 2 * count].reshape(2, -1).tolist()
        # A filter passes the pictures that are most like some other text.
        likeness = [self.exact.vectors @ self.texts[other] for other in others]
        asked = {"text": [Query()] * count}
        asked["5% deleted"] = [Query(allowed=random.random(len(ours.ids)) > 0.05)] * count
        for share in (0.5, 0.05, 0.005):
            asked[f"filter {share:.1%}"] = [Query(allowed=v > np.quantile(v, 1 - share)) for v in likeness]
        asked["palette"] = [Query(palette=[(tuple(random.integers(256, size=3)), 1)]) for _ in texts]
        cases: dict[str, list[Case]] = {
            name: [(text, "", query) for text, query in zip(texts, queries, strict=True)]
            for name, queries in asked.items()
        }
        cases["exclusion"] = [(text, unwanted, Query()) for text, unwanted in EXCLUSIONS.items()]
        for name, words in (("marks", [""] * count), ("words, marks", texts)):
            phrases = (self.match(ours, text).relative if text else None for text in words)
            rounds = [history(ours, int(random.integers(len(ours.ids))), 3, each) for each in phrases]
            for weight in (0.2, 0.5, 0.9):
                queries = [Query(rounds=each, weight=weight) for each in rounds]
                cases[f"{name} λ={weight}"] = [(t, "", q) for t, q in zip(words, queries, strict=True)]
        return cases | {"strong matches": [(text, "", None) for text in COMMON]}

    def cell(self, scans: tuple[Scan, Scan], cases: list["Case"], truths: list[Integers]) -> str:
        figures = []
        for case, truth in zip(cases, truths, strict=True):
            fresh = tuple(replace(scan, allowed=case[2] and case[2].allowed, found=[]) for scan in scans)
            began = time.process_time()
            rows = self.answer(self.index(*fresh), case, fresh)
            spent = 1000 * sum(scan.seconds for scan in fresh), 1000 * (time.process_time() - began)
            whole = TOP if case[2] else len(np.union1d(rows, truth))
            figures.append((len(np.intersect1d(rows, truth)) / whole, *spent))
        return "{:.3f} {:5.1f} {:5.1f}".format(*np.mean(figures, axis=0))


Case = tuple[str, str, Query | None]  # words, an excluded word, and the rest. None asks for strong matches


def costs(name: str, encoding: Callable[[int], Scan], images: int) -> None:
    """Print what `encoding` costs on one thread, and what ten segments of 100 rows add to each scan."""
    with threadpool_limits(1):
        began, count = time.process_time(), min(images, 32_768)
        encoding(count)
        rate, small = count / (time.process_time() - began), encoding(100)
        small.add_products(small.quantiser.axes[0], np.zeros(100, np.float32), TEXT_SHARE)  # to warm up
        small.seconds = 0
        for direction in small.quantiser.axes[:100]:
            small.add_products(direction, np.zeros(100, np.float32), TEXT_SHARE)
    print(f"{name}: encodes {rate:,.0f} rows/s; ten small segments add {100 * small.seconds:.1f} ms a scan")


def faiss_scan(factory: str, codes: Any, points: Points, images: int) -> Scan:
    blank = faiss.index_factory(len(codes.quantiser.axes), factory, faiss.METRIC_INNER_PRODUCT)
    began = time.monotonic()
    blank.train(points(slice(max(8192, 40 * faiss.extract_index_ivf(blank).nlist))))
    print(f"{factory}: trains in {time.monotonic() - began:.1f} s")

    def encoding(count: int) -> Scan:
        peer = faiss.deserialize_index(faiss.serialize_index(blank))
        for block in blocks(count, 32_768):
            peer.add(points(block))
        return Scan(codes, peer)

    costs(factory, encoding, images)
    scan = encoding(images)
    with TemporaryDirectory() as folder:
        faiss.write_index(scan.peer, file := f"{folder}/index")
        probe = (
            "import faiss, sys; from benchmarks.storage import private_mb; before = private_mb();"
            "index = faiss.read_index(sys.argv[1], faiss.IO_FLAG_MMAP_IFC); print(private_mb() - before)"
        )
        private = int(subprocess.check_output([sys.executable, "-c", probe, file]))
        print(
            f"{factory}: mapping its {Path(file).stat().st_size >> 20} MB takes {private} MB in each process"
        )
    return scan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=1_000_000)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the photos' features")
    parser.add_argument("--searches", type=int, default=6, help="of each kind, up to 21")
    parser.add_argument("--faiss", nargs="+", default=FACTORIES, metavar="FACTORY")
    arguments = parser.parse_args()
    images = arguments.images
    bench = Bench(images, arguments.cache)
    ours = Scan(bench.codes[0]), Scan(bench.codes[1])

    def encoding(count: int) -> Scan:
        return Scan(encode(bench.content, count, bench.codes[0].quantiser))

    costs("ours", encoding, images)
    scans, colours = {"ours": ours}, faiss_scan("IVF1,PQ99x4fs", bench.codes[1], bench.colour, images)
    for factory in arguments.faiss:
        content = replace(faiss_scan(factory, bench.codes[0], bench.centred, images), lengths=bench.radii)
        for way, best in (("every", 0), ("best", candidates_among(images))):
            scans[f"{factory.removesuffix('x4fs')} {way}"] = (
                replace(content, best=best),
                replace(colours, best=best),
            )
    print(" " * 20, *(f"{name:>23}" for name in scans))
    kinds = bench.cases(arguments.searches)
    truths = {name: [bench.answer(bench.exact, case) for case in cases] for name, cases in kinds.items()}
    with threadpool_limits(1):
        for name, cases in kinds.items():
            bench.cell(scans["ours"], cases[:1], truths[name][:1])  # to warm up
            print(f"{name:20}", *(f"{bench.cell(each, cases, truths[name]):>23}" for each in scans.values()))


if __name__ == "__main__":
    main()
