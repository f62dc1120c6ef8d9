"""Precision and recall of duplicate pairs, with altered copies planted in the two photo sets.

    python -m benchmarks.duplicates [--seed N] [--crop SHARE] [--train] [--cache FOLDER]

Tune with `--seed 0 --train`, and report another seed.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import cache
from io import BytesIO
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance
from platformdirs import user_cache_path

from benchmarks.datasets import datasets_folder, metadata_rows
from lookalike.arrays import Floats, Integers, Pixels
from lookalike.colour import layout
from lookalike.duplicates import Match, candidate_pairs, compare, groups, verify
from lookalike.duplicates.candidates import PER_IMAGE
from lookalike.encoder import DEFAULT_MODEL, Encoder, prepare
from lookalike.imaging import decode, full_size, thumbnail
from lookalike.neighbours import nearest_vectors

PHOTO_SETS = ("flowers17", "pascal_sentences")
COPIES = 200
FROM_EACH_KIND = 4
# The sets' own duplicates, by flowers17's file numbers. A model judged them from contact sheets of the pairs
# that pass the screen, so the list may lack some, and recall counts planted pairs only.
OWN_DUPLICATES = """
2=42 14=48 26=49 28=51 31=63 33=46 90=100 123=151 161=171 188=196 205=227 217=229 243=244 256=296 356=362
402=472 403=475 405=476 410=455 411=468 413=456 414=464 418=446 421=447 422=469 424=443 427=459 429=460
433=470 434=467 436=471 437=474 439=453 484=498 646=679 654=682 662=700 666=687 668=688 669=689 671=693
672=695 673=703 674=698 675=704 676=705 731=765 746=764 749=774 752=761 756=777 802=841 811=856 814=842
819=873 820=855 821=847 823=850 824=844 826=843 828=848 830=852 832=853 833=860 836=862 838=866 882=921
893=929 903=949 906=926 907=923 908=932 909=935 910=937 915=928 962=1002 966=1012 971=1016 974=1003 982=1017
986=1007 988=1008 990=1010 992=1011 993=1018 994=1015 995=1020 997=1022 1074=1091 1122=1162 1123=1177
1131=1175 1134=1164 1139=1190 1142=1176 1146=1165 1147=1186 1150=1168 1151=1170 1152=1171 1154=1173
1179=1188 1202=1243 1205=1242 1212=1261 1214=1245 1226=1248 1281=1355 1290=1321 1301=1346 1305=1322
1308=1325 1311=1327 1318=1334
"""

Pair = tuple[int, int]


class Thumbnails(Sequence[Pixels]):
    """Decodes on every read, as the site does."""

    def __init__(self, files: list[bytes]) -> None:
        self.files, self.reads = files, 0

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, row: Any) -> Any:
        self.reads += 1
        return decode(BytesIO(self.files[row])).pixels


def altered(pixels: Pixels, crop: float, random: np.random.Generator) -> bytes:
    """A JPEG that is resized, cropped, recompressed, or (half of the time) all three."""
    image = Image.fromarray(pixels)
    kind = random.choice(["resized", "cropped", "recompressed", "mixed"], p=[1 / 6, 1 / 6, 1 / 6, 1 / 2])
    if kind in ("cropped", "mixed"):
        left, top, right, bottom = random.uniform(0, crop, 4 if random.random() < 0.7 else 1) * (
            image.size * 2
        )
        image = image.crop((left, top, image.width - right, image.height - bottom))
    if kind in ("resized", "mixed"):
        scale = random.uniform(0.3, 1)
        method = Image.Resampling(random.choice([Image.Resampling.BILINEAR, Image.Resampling.LANCZOS]))
        image = image.resize((round(image.width * scale), round(image.height * scale)), method)
    if kind == "mixed" and random.random() < 0.25:
        image = ImageEnhance.Brightness(image).enhance(random.uniform(0.9, 1.1))
    quality = int(random.integers(30, 91)) if kind in ("recompressed", "mixed") else 90
    image.save(file := BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


@cache
def encoder() -> Encoder:
    return Encoder(prepare(DEFAULT_MODEL, user_cache_path("lookalike")))


def describe(name: str, files: list[bytes], folder: Path | None) -> dict[str, Floats]:
    """Both kinds of unit vector (n, d) for `files`, kept in `folder` under `name`."""
    kinds: dict[str, Callable[[Pixels], Floats]] = {
        "embeddings": lambda pixels: encoder().embed_image(pixels),
        "layouts": lambda pixels: np.sqrt(layout(pixels).ravel()),
    }
    vectors = {}
    for kind, compute in kinds.items():
        path = folder and folder / f"{name}-{kind}.npy"
        if path and path.exists():
            vectors[kind] = np.load(path)
            continue
        vectors[kind] = np.stack([compute(decode(BytesIO(file)).pixels) for file in files])
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, vectors[kind])
    return vectors


def grouped_pairs(pairs: Integers, total: int, are_copies: Callable[[int, int], bool]) -> set[Pair]:
    """Every two rows that end up in one group, which is what a searcher sees."""
    least = groups(pairs, total, are_copies)
    crowded = np.flatnonzero(np.bincount(least) > 1)
    return {pair for group in crowded for pair in combinations(np.flatnonzero(least == group).tolist(), 2)}


def measure(
    kinds: list[Floats], files: list[bytes], pictures: Thumbnails, planted: set[Pair], true: set[Pair]
) -> set[Pair]:
    """Print the figures for candidates from these `kinds` of vector, and return the wrong pairs."""

    @cache
    def match(*pair: int) -> Match | None:
        return compare(*(decode(BytesIO(files[row]), full_size) for row in pair))

    total, began = len(pictures), time.process_time()
    per_image = PER_IMAGE if len(kinds) == 1 else FROM_EACH_KIND
    proposals = [candidate_pairs(vectors, nearest_vectors(vectors), per_image=per_image) for vectors in kinds]
    candidates = np.unique(np.vstack(proposals), axis=0)
    alike = candidates[verify(candidates, pictures)].tolist()
    closest = sorted((each.difference, pair) for pair in alike if (each := match(*pair)))
    found = grouped_pairs(
        np.array([pair for _, pair in closest]), total, lambda *pair: bool(match(*sorted(pair)))
    )
    spent = time.process_time() - began
    proposed = len(planted & {(i, j) for i, j in candidates.tolist()}) / len(planted)
    print(
        f"  precision {len(found & true) / len(found):.3f} of {len(found)} pairs"
        f" ({len(found & planted) / len(found):.3f} if only planted pairs are right),"
        f" recall {len(found & planted) / len(planted):.3f} (candidates hold {proposed:.3f})\n"
        f"  per image: {len(candidates) / total:.1f} candidates, {pictures.reads / total:.2f} reads,"
        f" {match.cache_info().currsize / total:.2f} pairs of originals,"
        f" {1000 * spent / total:.1f} ms of CPU"
    )
    return found - true


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--crop", type=float, default=0.1, help="the most that a copy loses on each side")
    parser.add_argument("--train", action="store_true", help="copy only `train` rows, for tuning")
    parser.add_argument("--cache", type=Path, help="a folder that keeps vectors for the next run")
    arguments = parser.parse_args()

    root, random = datasets_folder(), np.random.default_rng(arguments.seed)
    rows = [
        (f"{name}/{row['path']}", row["split"]) for name in PHOTO_SETS for row in metadata_rows(root / name)
    ]
    names = [name for name, _ in rows]
    originals = [(root / name).read_bytes() for name in names]
    eligible = [row for row, (_, split) in enumerate(rows) if split == "train" or not arguments.train]
    sources = random.choice(eligible, COPIES, replace=False).tolist()
    copies = [altered(decode(BytesIO(originals[row])).pixels, arguments.crop, random) for row in sources]
    planted = {(source, row) for row, source in enumerate(sources, len(names))}
    own = [
        [names.index(f"flowers17/images/image_{number:0>4}.jpg") for number in pair.split("=")]
        for pair in OWN_DUPLICATES.split()
    ]
    names += [f"a copy of {names[source]}" for source in sources]
    true = grouped_pairs(np.array([*planted, *own]), len(names), lambda *pair: True)

    thumbnails = [thumbnail(decode(BytesIO(file))) for file in originals + copies]
    title = f"copies-{arguments.seed}-{arguments.crop}-{'train' if arguments.train else 'all'}"
    of_copies = describe(title, copies, arguments.cache)
    of_originals = describe("originals", originals, arguments.cache)
    for kinds in (["embeddings"], ["layouts"], ["embeddings", "layouts"]):
        print(f"{COPIES} copies among {len(originals)} photos, from {' and '.join(kinds)}")
        vectors = [np.vstack([of_originals[kind], of_copies[kind]]) for kind in kinds]
        for i, j in sorted(measure(vectors, originals + copies, Thumbnails(thumbnails), planted, true)):
            print(f"  wrong: {names[i]} and {names[j]}")


if __name__ == "__main__":
    main()
