"""Files that describe a picture: a caption in .txt, XMP, Takeout's JSON, or a PASCAL VOC annotation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from django.db import transaction
from django.db.models import Exists, OuterRef

from apps.library.batches import batches
from apps.library.ingest.listing import open_within, suffix_of
from apps.library.metadata.precedence import SIDECARS, Layer, embedded_layer, layer
from apps.library.models import FOLDER, Collection, Presence, Sidecar
from apps.library.name_keys import name_key, stem_key
from lookalike.errors import UserError
from lookalike.metadata import read_caption, read_voc, read_xmp
from lookalike.metadata.charsets import composed
from lookalike.metadata.takeout import MAX_TAKEOUT_BYTES, Takeout, pictures_of, read_takeout, sidecars_of
from lookalike.metadata.xmp import is_xmp

SUFFIXES = (".json", ".xmp", ".xml", ".txt")  # later ones correct earlier ones
# Besides XMP: Adobe's masks, RawTherapee, ART, DxO, ON1 and Apple's Photos.
EDITORS_SUFFIXES = (".xmp", ".acr", ".pp3", ".arp", ".dop", ".on1", ".aae")
MAX_BYTES = 10**7
KEYS_AT_ONCE = 5000


@dataclass
class SidecarReading:
    images: set[int] = field(default_factory=set)  # those that the sidecars describe, or did
    unknown: set[int] = field(default_factory=set)  # those with a sidecar that cannot be read
    used: set[str] = field(default_factory=set)
    failures: dict[str, str] = field(default_factory=dict)  # the reason for each


def is_sidecar(path: str) -> bool:
    return suffix_of(path) in SUFFIXES


def is_takeout(root: Path, path: str) -> bool:
    with suppress(OSError, UserError):
        return suffix_of(path) == ".json" and _takeout(root, path) is not None
    return False


def read_sidecars(collection: Collection, paths: Sequence[str], gone: Sequence[str]) -> SidecarReading:
    """Record what a batch of sidecars says. One that cannot be read goes on saying what it said."""
    reading, earlier, now = SidecarReading(), dict[tuple[str, int], Sidecar](), dict[tuple[str, int], Layer]()
    former_owners, present, root = defaultdict(list), set[int](), collection.root
    # The collection is compared here, or the database might start from all its images.
    rows = Sidecar.objects.filter(path__in=[*paths, *gone])
    for pk, path, said, image, holder, presence in rows.values_list(
        "pk", "path", "said", "image", "image__collection", "image__presence"
    ):
        if holder == collection.pk:
            former_owners[path].append(image)
            earlier[path, image] = Sidecar(pk=pk, said=said)
            present |= {image} if presence in Presence.of_files() else set()
    takeouts = {}  # which are read first, since only their content tells them from tables
    for path in (path for path in paths if suffix_of(path) == ".json"):
        with suppress(OSError, UserError):
            takeouts[path] = _takeout(root, path)
    titles = {path: takeout.title for path, takeout in takeouts.items() if takeout}
    for path, owners in _owners(collection, paths, titles, former_owners, present):
        try:
            said_now = dict.fromkeys(owners, _read(root, path, takeouts.get(path))) if owners else {}
        except (OSError, UserError) as error:
            reading.failures[path] = f"It cannot be read: {getattr(error, 'strerror', error)}."
            reading.unknown.update(owners)
            said_now = {pk: earlier[path, pk].said for pk in owners if (path, pk) in earlier}
        now |= {(path, pk): said for pk, said in said_now.items() if said}
    reading.used, reading.images = {path for path, _ in now} | titles.keys(), present

    # An absent image keeps what was said of it.
    outdated = [row.pk for key, row in earlier.items() if key[1] in present and row.said != now.get(key)]
    fresh = [
        Sidecar(path=path, image_id=pk, said=said)
        for (path, pk), said in now.items()
        if pk in present and ((path, pk) not in earlier or earlier[path, pk].said != said)
    ]
    if outdated or fresh:
        with transaction.atomic():
            Sidecar.objects.filter(pk__in=outdated).delete()
            Sidecar.objects.bulk_create(fresh)
    return reading


def said_by_sidecars(ids: Sequence[int]) -> dict[int, Layer]:
    """For those of the images that have any."""
    by_image = defaultdict(list)
    rows = sorted(Sidecar.objects.filter(image__in=ids).values_list("path", "image", "said"))
    for _, pk, said in sorted(rows, key=lambda row: SUFFIXES.index(suffix_of(row[0]))):
        by_image[pk].append(said)
    return {
        pk: layer(
            labels=next((said["labels"] for said in reversed(layers) if "labels" in said), ()),
            **{SIDECARS: [said for said in layers if "labels" not in said]},
        )
        for pk, layers in by_image.items()
    }


def sidecars_near(collection: Collection, pictures: Iterable[str], ids: Iterable[int]) -> Iterator[str]:
    """The known sidecars whose owners may change when pictures of these paths and ids come, move or go."""
    files = collection.notices.filter(origin=FOLDER).values_list("path", flat=True)
    owned = Sidecar.objects.filter(path=OuterRef("path"), image__collection=collection)
    for paths in batches(pictures, 250):
        stems = [stem_key(path + suffix) for path in paths for suffix in ("", ".")]
        stems += {stem_key(sidecar) for path in paths for sidecar in sidecars_of(composed(path))}
        for keys in batches(stems, KEYS_AT_ONCE):
            yield from filter(is_sidecar, files.filter(stem_key__in=keys))
        yield from files.filter(~Exists(owned), name_key__in=map(name_key, paths), path__iendswith=".xml")
    for pks in batches(ids):
        yield from Sidecar.objects.filter(image__in=pks).values_list("path", flat=True)


def _owners(
    collection: Collection,
    paths: Sequence[str],
    titles: dict[str, str],
    former: dict[str, list[int]],
    present: set[int],
) -> Iterator[tuple[str, list[int]]]:
    """A sidecar that no single picture's name claims stays with its `former` owners.

    `titles` are those of Takeout's. The owners that are found by name join `present`.
    """
    pictures = collection.images.with_partners().values_list("pk", "path")
    beside, anywhere = defaultdict(list), defaultdict(list)
    plain = [path for path in paths if suffix_of(path) != ".json"]
    stems = {stem_key(name) for path in plain for name in (path, _stem(path))}  # a.xmp or a.jpg.xmp
    for pk, picture in pictures.filter(stem_key__in=stems):
        beside[composed(picture).casefold()].append(pk)
        beside[_stem(picture)].append(pk)
    # VOC keeps annotations in a folder of their own.
    apart = [
        path for path in paths if suffix_of(path) == ".xml" and not (_stem(path) in beside or path in former)
    ]
    for pk, picture in pictures.filter(name_key__in=map(name_key, apart)):
        anywhere[_bare_name(picture)].append(pk)
    of_takeouts = _takeout_owners(collection, titles)
    for path in paths:
        namesakes = anywhere.get(_bare_name(path), []) if suffix_of(path) == ".xml" else []
        named = beside.get(_stem(path)) or (namesakes if len(namesakes) == 1 and path not in former else [])
        named = of_takeouts.get(path, []) if suffix_of(path) == ".json" else named
        present.update(named)
        yield path, named or former.get(path, [])


def _takeout_owners(collection: Collection, titles: dict[str, str]) -> dict[str, list[int]]:
    readings = {path: pictures_of(composed(path), title) for path, title in titles.items()}
    stems = {stem for each in readings.values() for reading in each for stem, _ in reading}
    pictures = defaultdict(list)
    for keys in batches((stem_key(f"{stem}.") for stem in stems), KEYS_AT_ONCE):
        for pk, picture in (
            collection.images.with_partners().filter(stem_key__in=keys).values_list("pk", "path")
        ):
            pictures[_stem(picture)].append((pk, suffix_of(picture)))

    def named(reading: list[tuple[str, str]]) -> list[int]:
        found = ((pictures.get(stem.casefold(), ()), start.lower()) for stem, start in reading)
        return [pk for namesakes, start in found for pk, suffix in namesakes if suffix.startswith(start)]

    return {path: next(filter(None, map(named, each)), []) for path, each in readings.items()}


def _stem(path: str) -> str:
    return composed(path.rpartition(".")[0]).casefold()


def _bare_name(path: str) -> str:
    return _stem(path).rpartition("/")[2]


def _takeout(root: Path, path: str) -> Takeout | None:
    with open_within(root, path) as stream:
        return read_takeout(path, stream.read(MAX_TAKEOUT_BYTES + 1))


def _read(root: Path, path: str, takeout: Takeout | None) -> Layer:
    if suffix_of(path) == ".json":
        takeout = takeout or _takeout(root, path)
        return embedded_layer(takeout.said) if takeout else {}
    with open_within(root, path) as stream:
        data = stream.read(MAX_BYTES)
    match suffix_of(path):
        case ".txt":
            return layer(caption=read_caption(data))
        case ".xmp":
            if not ((said := embedded_layer(read_xmp(data))) or is_xmp(data)):
                raise UserError("It is cut short, damaged or not XMP")
            return said
    return layer(labels=read_voc(data))
