"""Written words: how well they are found, what reading costs, and what they do to other searches.

    LOOKALIKE_DATASETS=FOLDER python -m benchmarks.written_words PART [--data FOLDER] [--split S] [--photos N]

finding   The signs' words and the receipts' numbers, through the API. The constants were chosen on the half
          of the signs called `tuning`. A half's figure is for its own words, among it and the receipts.
reading   Our reader and RapidOCR's defaults take turns on photos of COCO, on one thread each.
fairness  COCO's class names and captions through the API, with the pictures' text and without it.
copies    How often text parts a picture from a worse copy of it, and from one with another digit.
scale     The time that text adds to a query at 1,000,000 pictures, of which a fifth have some.

`--data` keeps the imported collections for another run.
"""

import argparse
import csv
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np
from PIL import Image

from benchmarks.coco import read_coco
from benchmarks.datasets import datasets_folder
from benchmarks.installation import Installation
from benchmarks.synthetic import open_site
from lookalike.arrays import Pixels
from lookalike.evaluation.metrics import average_precision
from lookalike.rows import blocks
from lookalike.writing.comparison import say_different_things
from lookalike.writing.letters import GAP, GAP_BITS, Letters, letters_of
from lookalike.writing.lines import Line
from lookalike.writing.matching import stretches
from lookalike.writing.reading import read_lines
from lookalike.writing.terms import term_of

WORD, NUMBER = re.compile(r"[^\W\d_]{4,}"), re.compile(r"(?<![\w.])\d{5,}(?![\w.])")
IMAGES = 1_000_000
QUERIES = (
    "QX7P2L",
    "47200",
    "longines",
    "hotel",
    "total",
    '"thank you"',
    "a man riding a horse on the beach",
)

Ask = Callable[[str], list[dict]]


def rows_of(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def truth() -> dict[str, str]:
    return {row["path"]: row["text"] for row in rows_of(datasets_folder() / "written_words" / "words.csv")}


def halves() -> dict[str, list[str]]:
    signs = sorted(path for path in truth() if path.startswith("signs/"))
    random.Random(0).shuffle(signs)
    return {"tuning": signs[::2], "held out": signs[1::2], "all": signs}


def imported(data: Path, name: str, files: dict[str, Path]) -> Ask:
    """The photos alone, since the tables beside them hold the answers."""
    if not (folder := data.with_name(f"{data.name}-{name}")).exists():
        for path, file in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(file.read_bytes())
        Installation(data).run("add", folder, "--name", name)
    open_site(data)
    from django.test import Client

    from apps.accounts.credentials import first_admin, issue_token

    client = Client(
        headers={"Authorization": f"Bearer {issue_token(first_admin(), name)}", "Host": "localhost"}
    )

    def ask(text: str) -> list[dict]:
        body = {"text": text, "limit": len(files)}
        return client.post(f"/api/v1/collections/{name}/search", body, "application/json").json()["results"]

    return ask


def precision_of(ranked: Sequence[str], relevant: set[str]) -> float:
    """A relevant picture that is not among the results counts as never found."""
    found = np.array([path in relevant for path in ranked], bool)
    return (
        average_precision(-np.arange(len(found)), found) * found.sum() / len(relevant) if found.any() else 0
    )


def finding(options: argparse.Namespace) -> None:
    texts = truth()
    ask = imported(
        options.data, "words", {path: datasets_folder() / "written_words" / path for path in texts}
    )
    words = {path: set(WORD.findall(text.casefold())) for path, text in texts.items()}
    receipts = [path for path in texts if path.startswith("receipts/")]
    asked = sorted({word for path in halves()[options.half] for word in words[path]})
    ranked = {word: [each["path"] for each in ask(word)] for word in asked}
    for half, signs in halves().items():
        if options.half in (half, "all"):
            among, own = {*signs, *receipts}, {word for path in signs for word in words[path]}
            precisions = [
                precision_of([p for p in ranked[word] if p in among], {p for p in among if word in words[p]})
                for word in own
            ]
            print(f"Signs, {half}: mAP {np.mean(precisions):.3f} over {len(own)} words")
    holders = Counter(number for text in texts.values() for number in set(NUMBER.findall(text)))
    numbers = {
        path: [n for n in sorted(set(NUMBER.findall(texts[path]))) if holders[n] == 1] for path in receipts
    }
    firsts = [[ask(number)[0]["path"] == path for number in own] for path, own in numbers.items() if own]
    every = [each for own in firsts for each in own]
    print(
        f"Receipts first for a number of 5+ digits that only they hold: {sum(every)} of {len(every)} "
        f"numbers, and {np.mean([np.mean(own) for own in firsts]):.1%} on average over {len(firsts)} receipts"
    )


def coco_photos(options: argparse.Namespace) -> list[Path]:
    files = read_coco(datasets_folder() / "coco", options.split).files
    random.Random(0).shuffle(files)
    return files[: options.photos]


def pixels_of(file: Path | BytesIO) -> Pixels:
    with Image.open(file) as picture:
        return np.asarray(picture.convert("RGB"))


def reading(options: argparse.Namespace) -> None:
    from rapidocr import RapidOCR

    defaults = RapidOCR(
        params={"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1}
    )
    readers: dict[str, Callable[[Pixels], Sequence[str]]] = {
        "RapidOCR": lambda pixels: defaults(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)).txts or (),
        "Lookalike": lambda pixels: [line.text for line in read_lines(pixels)],
    }
    seconds, files, kept, findable, skipped = Counter[str](), coco_photos(options), [], [], 0
    for read in readers.values():
        read(pixels_of(datasets_folder() / "written_words" / halves()["tuning"][0]))  # which loads the models
    for file in files:
        pixels, texts = pixels_of(file), []
        for name, read in readers.items():
            began = time.process_time()
            texts.append(read(pixels))
            seconds[name] += time.process_time() - began
        theirs, ours = (WORD.findall(" ".join(each).casefold()) for each in texts)
        kept += [word in ours for word in theirs]
        findable += [
            bool(stretches((t := term_of(word)).letters, t.most, letters_of(texts[1]))) for word in theirs
        ]
        skipped += len(theirs) * (not texts[1])
    for name, spent in seconds.items():
        print(f"{name}: {1000 * spent / len(files):.0f} ms of one core for each of {len(files)} photos")
    print(f"Lookalike costs {seconds['Lookalike'] / seconds['RapidOCR']:.2f} of RapidOCR's defaults")
    print(
        f"Of their {len(kept)} words of four or more letters, it reads {np.mean(kept):.1%} letter for letter"
    )
    print(f"A search finds {np.mean(findable):.1%}. {skipped} are in photos where it reads nothing")


def fairness(options: argparse.Namespace) -> None:
    folder, files = datasets_folder() / "coco", coco_photos(options)
    ask = imported(options.data, f"coco-{options.split}-{len(files)}", {file.name: file for file in files})
    coco, names = read_coco(folder, options.split), {file.name for file in files}
    things = {
        name: names & {file.name for file, size in zip(coco.files, sizes, strict=True) if size}
        for name, sizes in zip(coco.classes, coco.sizes, strict=True)
    }
    captions = {Path(row["path"]).name: row["caption"] for row in rows_of(folder / "captions.csv")}

    def report(title: str) -> None:
        precisions = [
            precision_of([each["path"] for each in ask(name)], own)
            for name, own in things.items()
            if own and name != "person"
        ]
        firsts = [[each["path"] for each in ask(captions[name])[:1]] == [name] for name in sorted(names)]
        print(
            f"{title}: class names' mAP {np.mean(precisions):.4f}, captions' recall@1 {np.mean(firsts):.3f}"
        )

    report("With text")
    with patch("apps.search.query.writing.terms_of", lambda text: ()):
        report("Without")


def worse(pixels: Pixels, scale: float, quality: int, crop: float = 0) -> Pixels:
    picture, stream = Image.fromarray(pixels), BytesIO()
    picture = picture.crop((0, int(crop * picture.height), int((1 - crop) * picture.width), picture.height))
    picture.resize((int(picture.width * scale), int(picture.height * scale))).save(
        stream, "JPEG", quality=quality
    )
    return pixels_of(stream)


def with_another_digit(pixels: Pixels, lines: Sequence[Line]) -> Pixels | None:
    """One digit of a long number is pasted over another."""
    sides = np.tile(pixels.shape[1::-1], 2)
    for line in lines:
        for number in re.finditer(r"\d{6,}", line.text):
            if line.text[source := number.start() + 1] != line.text[target := number.end() - 2]:
                picture = Image.fromarray(pixels)
                old, new = ((line.box(at, at + 1) * sides).astype(int).tolist() for at in (target, source))
                picture.paste(
                    picture.crop(tuple(new)).resize((old[2] - old[0], old[3] - old[1])), tuple(old[:2])
                )
                return np.asarray(picture)
    return None


def copies(options: argparse.Namespace) -> None:
    receipts = sorted(path for path in truth() if path.startswith("receipts/"))
    wrongly, rightly = [], []
    for number, path in enumerate([*receipts, *halves()["held out"][:20]]):
        lines = read_lines(pixels := pixels_of(datasets_folder() / "written_words" / path))
        copy = worse(pixels, *[(1, 40, 0), (0.7, 75, 0.08), (0.5, 60, 0)][number % 3])
        wrongly.append(say_different_things(lines, read_lines(copy)))
        if (edited := with_another_digit(pixels, lines)) is not None:
            rightly.append(say_different_things(lines, read_lines(edited)))
    print(f"Parted from a worse copy: {sum(wrongly)} of {len(wrongly)}")
    print(f"Parted from one with another digit: {sum(rightly)} of {len(rightly)}")


def scale(options: argparse.Namespace) -> None:
    open_site(options.data)
    from apps.indexing.store import writer
    from apps.indexing.store.format import FACETS, SEGMENT_ROWS, Manifest, Ragged, SegmentEntry
    from apps.indexing.store.reader import Snapshot
    from apps.indexing.writing_index import WritingIndex
    from apps.search.query.corpus import Corpus, Member
    from apps.search.query.parser import Meaning, _with_writing
    from apps.search.query.writing import written_in

    draw, segments, folder = np.random.default_rng(0), [], options.data / "index"
    for block in blocks(IMAGES, SEGMENT_ROWS):
        ids = np.arange(block.start, block.stop)
        columns = {"ids": ids, "writing": Ragged.of(made_up_texts(len(ids), draw))}
        segments.append(
            SegmentEntry(str(block), len(ids), {FACETS: writer.write_layer(folder, FACETS, columns)})
        )
    snapshot = Snapshot(folder, Manifest("", "", "", segments))
    letters = sum(len(each.mapped("writing")) for each in snapshot.segments)
    print(f"{letters:,} letters, {sum(file.stat().st_size for file in folder.iterdir()) / 1e6:.0f} MB")

    class TextAlone:
        """All that the writing asks of a generation. The visual match is made up, and not timed."""

        writing, match, __len__ = WritingIndex(snapshot), {}.get, snapshot.__len__

    corpus, seen = Corpus([Member(None, TextAlone())]), draw.random(IMAGES, np.float32)
    meaning = Meaning([], seen, seen > 0.999)
    for text in QUERIES:
        times = []
        for _ in range(8):
            TextAlone.writing.find.cache_clear()
            began = time.process_time()
            if (written := written_in(corpus, text)).sought:
                _with_writing(corpus, meaning, written)
            times.append(time.process_time() - began)
        print(f"{text}: {1000 * np.median(times):.1f} ms, {np.count_nonzero(written.clear):,} clear matches")


def made_up_texts(count: int, draw: np.random.Generator) -> list[Letters]:
    """2% are real receipts with other digits, and 18% have six words of the signs or of COCO's captions."""
    receipts, words = _real_texts()
    texts = [letters_of([])] * count
    for row, kind in enumerate(draw.random(count)):
        if kind < 0.02:
            texts[row] = own = receipts[draw.integers(len(receipts))].copy()
            digits = np.flatnonzero(own >> GAP_BITS <= ord("9"))
            own[digits] = own[digits] & GAP | (ord("0") + draw.integers(10, size=len(digits))) << GAP_BITS
        elif kind < 0.2:
            texts[row] = np.concatenate([words[each] for each in draw.integers(len(words), size=6)])
    return texts


@cache
def _real_texts() -> tuple[list[Letters], list[Letters]]:
    captions = [row["caption"] for row in rows_of(datasets_folder() / "coco" / "captions.csv")]
    words = " ".join([*captions, *(truth()[path] for path in halves()["all"])]).split()
    receipts = [text for path, text in truth().items() if path.startswith("receipts/")]
    return [letters_of([each]) for each in receipts], [letters_of([each]) for each in words]


PARTS = {each.__name__: each for each in (finding, reading, fairness, copies, scale)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--half", choices=("tuning", "all"), default="all")
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--photos", type=int)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with TemporaryDirectory() as scratch:
        options.data = (options.data or Path(scratch, "data")).resolve()
        PARTS[options.part](options)


if __name__ == "__main__":
    main()
