"""Files that describe one picture each: a caption in .txt, XMP, or a PASCAL VOC annotation."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

from apps.library.ingest.listing import Listing, open_within, suffix_of
from apps.library.metadata.precedence import Layer, embedded_layer, layer, overlaid
from lookalike.errors import UserError
from lookalike.metadata import read_caption, read_voc, read_xmp

SUFFIXES = (".txt", ".xmp", ".xml")
MAX_BYTES = 10**7

Sidecars = dict[str, Layer]  # what each of one picture's sidecars says, by its path


@dataclass
class SidecarReading:
    by_image: dict[int, Sidecars] = field(default_factory=lambda: defaultdict(dict))
    unknown: set[int] = field(default_factory=set)  # images whose sidecars have never been within reach
    failures: dict[str, str] = field(default_factory=dict)  # the reason for each


def read_sidecars(
    root: Path, pictures: Mapping[str, int], listing: Listing, earlier: Mapping[int, Sidecars]
) -> SidecarReading:
    """A sidecar that no single picture's name claims stays with the picture that it described `earlier`,
    and one that is out of reach goes on saying what it said."""
    reading = SidecarReading()
    former_owners = defaultdict(list)
    for pk, sidecars in earlier.items():
        for path, said in sidecars.items():
            former_owners[path].append(pk)
            if listing.is_out_of_reach(path):
                reading.by_image[pk][path] = said
    if listing.failures:
        reading.unknown |= {pk for path, pk in pictures.items() if listing.is_out_of_reach(path)}

    candidates = [path for path in listing.others if suffix_of(path) in SUFFIXES]
    beside, anywhere = defaultdict(list), defaultdict(list)
    for picture, pk in pictures.items() if candidates else ():
        beside[picture.casefold()].append(pk)
        beside[_stem(picture)].append(pk)
        anywhere[_bare_name(picture)].append(pk)
    for path in candidates:
        owners = beside.get(_stem(path)) or former_owners.get(path, [])
        if not owners and suffix_of(path) == ".xml":  # VOC keeps annotations in a folder of their own
            namesakes = anywhere.get(_bare_name(path), [])
            owners = namesakes if len(namesakes) == 1 else []
        try:
            said_now = dict.fromkeys(owners, _read(root, path)) if owners else {}
        except (OSError, UserError) as error:
            reading.failures[path] = f"It cannot be read: {getattr(error, 'strerror', error)}."
            reading.unknown.update(owners)
            said_now = {pk: earlier.get(pk, {}).get(path, {}) for pk in owners}
        for pk, said in said_now.items():
            if said:
                reading.by_image[pk][path] = said
    reading.unknown -= earlier.keys()
    return reading


def said_by(sidecars: Sidecars) -> Layer:
    """A .txt comes last, so that its caption wins."""
    return reduce(overlaid, (sidecars[path] for path in sorted(sidecars, key=suffix_of, reverse=True)), {})


def _stem(path: str) -> str:
    return path.rpartition(".")[0].casefold()


def _bare_name(path: str) -> str:
    return _stem(path).rpartition("/")[2]


def _read(root: Path, path: str) -> Layer:
    with open_within(root, path) as stream:
        data = stream.read(MAX_BYTES)
    match suffix_of(path):
        case ".txt":
            return layer(caption=read_caption(data))
        case ".xmp":
            return embedded_layer(read_xmp(data))
    return layer(labels=read_voc(data))
