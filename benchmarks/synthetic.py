"""Collections of any size, with real rows and index files, made by mixing and perturbing descriptors.

    python -m benchmarks.synthetic DATA_FOLDER --images N [--regions] [--cache FOLDER]

Each image blends two photos of Pascal Sentences and Flowers-17, or two drawings of the sample if
LOOKALIKE_DATASETS is not set, and adds noise with their covariance. There are no picture files. There
are no neighbour tables, and the duplicates are arbitrary: they cost what real ones do to read, and no more.
With regions, each image has the most that one can: those of three photos, with an eighth of the signs turned.
"""

import argparse
import hashlib
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.datasets import metadata_rows
from benchmarks.feedback import SETS, Photos, encoder
from lookalike import colour
from lookalike.arrays import Floats
from lookalike.imaging import decode
from lookalike.metadata.details import Details
from lookalike.regions.codes import BOX, MOST_REGIONS, Codes
from lookalike.regions.looks import first_look
from lookalike.rows import BLOCK, blocks
from lookalike.sample import write_sample

NAME = "synthetic"
FIRST_SHARE = (0.5, 0.9)  # of the first of an image's two sources
NOISE = 0.5  # in standard deviations of the sources
LAYOUT_NOISE = 0.3  # on the logarithm of each share
DAYS = 25 * 365  # from the first picture's date to the last's
CREATORS = ("Ada Brandt", "Émile Roux", "Ines Duarte", "Jun Mori", "Käthe Vogel", "Omar Said", "Tom Hale")
KEYWORDS = ("family", "holiday", "press", "studio", "survey", "wedding", "work")
COUNTRIES = ("Portugal", "Turkey", "Japan", "Peru", "Kenya")
LABELS = ("boat", "cat", "dog", "train")


@dataclass(frozen=True, eq=False)
class Sources:
    origin: str
    embeddings: Floats  # (s, d)
    layouts: Floats  # (s, 99)
    captions: list[str]
    labels: list[str]
    regions: Codes | None = None  # (s, r, width)


def sources(cache: Path | None, *, regions: bool = False) -> Sources:
    if os.environ.get("LOOKALIKE_DATASETS"):
        sets = [Photos(name, cache) for name in SETS]
        return Sources(
            "photos of Pascal Sentences and Flowers-17",
            np.vstack([photos.embeddings for photos in sets]),
            np.vstack([photos.layouts for photos in sets]),
            [
                row.get("caption", "").partition(".")[0] or row["label"]
                for photos in sets
                for row in photos.rows
            ],
            [row["label"] for photos in sets for row in photos.rows],
            np.vstack([photos.regions for photos in sets]) if regions else None,
        )
    with TemporaryDirectory() as folder:
        rows = metadata_rows(write_sample(Path(folder)).parent)
        pictures = [decode(Path(folder) / row["path"]).pixels for row in rows]
    return Sources(
        "drawings of the sample, as LOOKALIKE_DATASETS is not set",
        np.array([encoder().embed_image(pixels) for pixels in pictures]),
        np.array([colour.layout(pixels).ravel() for pixels in pictures]),
        [row["caption"] for row in rows],
        [row["label"] for row in rows],
        np.array([first_look(encoder(), pixels).regions for pixels in pictures]) if regions else None,
    )


def mixtures(known: Sources, images: int) -> Iterator[tuple[slice, Floats, Floats]]:
    """Blocks of rows, with their unit embeddings (m, d) and layouts (m, 99)."""
    random, mean = np.random.default_rng(0), known.embeddings.mean(axis=0)
    centred = known.embeddings - mean
    _, sizes, axes = np.linalg.svd(centred, full_matrices=False)
    spread = (NOISE * sizes[:, None] * axes / len(centred) ** 0.5).astype(np.float32)
    for block in blocks(images):
        count = block.stop - block.start
        first, second = random.integers(len(centred), size=(2, count))
        share = random.uniform(*FIRST_SHARE, (count, 1)).astype(np.float32)
        mixed = share * centred[first] + (1 - share) * centred[second]
        mixed += random.standard_normal((count, len(spread)), np.float32) @ spread
        # A blend lies nearer the mean than real pictures do.
        mixed *= (np.linalg.norm(centred[first], axis=1) / np.linalg.norm(mixed, axis=1))[:, None]
        mixed += mean
        layouts = (share * known.layouts[first] + (1 - share) * known.layouts[second]).reshape(count, 9, -1)
        masses = layouts.sum(axis=2, keepdims=True)
        layouts *= np.exp(LAYOUT_NOISE * random.standard_normal(layouts.shape, np.float32))
        layouts *= masses / np.maximum(layouts.sum(axis=2, keepdims=True), 1e-12)
        yield block, mixed / np.linalg.norm(mixed, axis=1, keepdims=True), layouts.reshape(count, -1)


def mixed_regions(known: Sources, images: int, random: np.random.Generator) -> Sequence[Codes]:
    if known.regions is None:
        return [np.empty(0, np.uint8)] * images
    codes = known.regions[random.integers(len(known.regions), size=(images, 3))]
    codes = codes.reshape(images, -1, codes.shape[-1])[:, :MOST_REGIONS].copy()
    signs = codes[..., BOX:]
    signs ^= np.bitwise_and.reduce(random.integers(256, size=(3, *signs.shape), dtype=np.uint8))
    return list(codes)


@contextmanager
def data_folder(images: int, cache: Path | None, *, regions: bool = False) -> Iterator[Path]:
    """Where a collection of this size lives: in `cache`, or else until the block ends."""
    if cache:
        kind = "-regions" * regions + ("" if os.environ.get("LOOKALIKE_DATASETS") else "-drawn")
        yield cache.resolve() / f"{NAME}-{images}{kind}"
        return
    with TemporaryDirectory() as folder:
        yield Path(folder)


def open_site(data: Path) -> None:
    """Set Django up in this process, on the data folder `data`."""
    import django

    apart = {"LOOKALIKE_DATA": str(data), "DATABASE_URL": "", "REDIS_URL": ""}
    os.environ.update(apart, DJANGO_SETTINGS_MODULE="retrieval_site.settings")
    django.setup()
    from apps.command import prepare_database

    prepare_database()


def build(known: Sources, images: int) -> None:
    """Give the open site the public collection NAME, unless it has it."""
    from apps.indexing.generations import live_generation
    from apps.library.models import Collection

    collection = Collection.objects.get_or_create(name=NAME, defaults={"public": True})[0]
    if not collection.images.exists():
        _write_rows(collection.pk, known, images)
    if not live_generation(collection):
        _write_index(collection, known)


def read_through(data: Path) -> None:
    """Bring a data folder into the system's file cache, as a site in use has it."""
    for file in (*data.glob("*.sqlite3"), *data.glob("derived/indexes/*/*")):
        with file.open("rb", buffering=0) as stream:
            while stream.read(1 << 20):
                pass


def _write_rows(collection: int, known: Sources, images: int) -> None:
    """Folders of 1,000 files, with metadata that is not about them."""
    from django.db import connection, transaction

    from apps.library.fulltext import document
    from apps.library.models import Collection, Image, Looked

    blank = Image(collection_id=collection, size=10**6, modified=0, changed=False, looked=Looked.CLOSER)
    fields = [field for field in Image._meta.concrete_fields if not field.primary_key]
    common = {
        field.column: field.get_db_prep_save(field.pre_save(blank, True), connection) for field in fields
    }
    first = 1 + (Image.objects.order_by("-pk").values_list("pk", flat=True).first() or 0)
    insert = f"INSERT INTO library_image (id, {', '.join(common)}) VALUES (%s{', %s' * len(common)})"
    with transaction.atomic(), connection.cursor() as cursor:
        Collection.objects.filter(pk=collection).update(field_names=["creator", "inventory"])
        for block in blocks(images):
            rows, words = [], []
            for row in range(images)[block]:
                path = f"{2000 + row // 50_000}/roll {row // 1000}/IMG_{row}.jpg"
                width, height = (4000, 3000) if row % 4 else (3000, 4000)
                digest = hashlib.sha256(path.encode()).hexdigest()
                said = _metadata(row, images, known)
                own = {"path": path, "width": width, "height": height, "digest": digest}
                own |= {
                    name: value if isinstance(value, str) else json.dumps(value)
                    for name, value in (said | {"given": said}).items()
                }
                rows.append((first + row, *(common | own).values()))
                values = [said.get("caption", ""), *said.get("keywords", []), *said.get("labels", [])]
                words.append((first + row, document(path, [*values, *said.get("fields", {}).values()])))
            cursor.executemany(insert, rows)
            cursor.executemany("INSERT INTO library_words (image_id, text) VALUES (%s, %s)", words)


def _metadata(row: int, images: int, known: Sources) -> dict[str, Any]:
    """Nine files in ten have a date and details, half fields, a third keywords, few a caption or label."""
    fields = {"creator": CREATORS[row // 100 % len(CREATORS)], "inventory": f"{row // 1000}.{row % 1000}"}
    kinds: list[tuple[object, str, Any]] = [
        (row % 10, "date", str(np.datetime64("2000-01-01") + row * DAYS // images)),
        (row % 10, "details", _details(row)),
        (row % 2 == 0, "fields", fields),
        (row % 3 == 0, "keywords", ["archive", KEYWORDS[row // 30 % len(KEYWORDS)]]),
        (row % 20 == 0, "caption", known.captions[row // 20 % len(known.captions)][:100]),
        (row % 50 == 0, "labels", [LABELS[row // 50 % len(LABELS)]]),
    ]
    return {name: value for has, name, value in kinds if has}


def _details(row: int) -> dict[str, Any]:
    """Outings of 100 pictures, in any of 3,000 towns, with any of 1,000 people and 30 cameras."""
    outing, town = row // 100, zlib.crc32(b"%d" % (row // 100)) % 3000
    about = Details(
        people=tuple(f"Person {(outing * 7 + each) % 1000}" for each in range(row % 3)),
        camera=f"Camera X{outing % 30}",
        lens=f"{20 + outing % 50}mm",
        rating=row % 7 if row % 7 <= 5 else None,
        time=f"{8 + row % 100 // 10:02}:{row % 60:02}:00",
    )
    country = COUNTRIES[outing % len(COUNTRIES)]
    place = {"town": f"Town {town}", "region": f"Region {town // 10}", "country": country}
    return about.stored | (place if outing % 4 != 3 else {})


def _write_index(collection: Any, known: Sources) -> None:
    from django.conf import settings

    from apps.indexing.derive.columns import Said, identity_columns, region_columns
    from apps.indexing.derive.layers import refitted, write_segment
    from apps.indexing.derive.samples import Sample
    from apps.indexing.store import writer
    from apps.indexing.store.facet_columns import FACET_SOURCES, facet_columns
    from apps.indexing.store.files import write_columns
    from apps.indexing.store.format import FACETS, PICTURES, REGIONS, SEGMENT_ROWS
    from apps.indexing.store.reader import Snapshot

    ids, digests = zip(*collection.images.order_by("pk").values_list("pk", "digest"), strict=True)
    empty, mixed, segments = (
        writer.empty(collection, settings.MODEL, encoder().identity),
        mixtures(known, len(ids)),
        [],
    )
    for rows in blocks(len(ids), SEGMENT_ROWS):
        _, *parts = zip(*islice(mixed, SEGMENT_ROWS // BLOCK), strict=True)
        vectors, layouts = map(np.vstack, parts)
        pictures = identity_columns(ids[rows], digests[rows], [Said([], "")] * len(vectors))
        bands = colour.bands(layouts.reshape(len(layouts), 3, 3, -1))
        own = collection.images.filter(pk__range=(ids[rows][0], ids[rows][-1])).order_by("pk")
        facets = facet_columns(own.values_list(*FACET_SOURCES, named=True))
        pictures |= {"embeddings": vectors, "layouts": layouts, "colour": bands}
        regions = mixed_regions(known, len(vectors), np.random.default_rng(rows.start))
        given = {PICTURES: pictures, FACETS: facets, REGIONS: region_columns(regions, vectors.shape[1])}
        segments.append(write_segment(empty, given))
    plain = Snapshot(empty.folder, replace(empty.manifest, segments=segments))
    live = writer.commit(collection, refitted(Sample(collection, plain, encoder())).manifest)
    collection.changes.all().delete()
    copied = np.random.default_rng(0).choice(len(ids), len(ids) // 100 * 2, replace=False)
    copies = {
        "groups": np.arange(len(copied)) // 2,
        "ids": live.order.ids[copied],
        "keys": live.column("keys")[copied],
    }
    writer.commit_links(
        collection, live, NAME, {"duplicates": write_columns(live.folder, "duplicates", copies)}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--images", type=int, required=True)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the photos' features")
    parser.add_argument("--regions", action="store_true", help="give the images regions")
    arguments = parser.parse_args()
    open_site(arguments.data)
    build(sources(arguments.cache, regions=arguments.regions), arguments.images)


if __name__ == "__main__":
    main()
