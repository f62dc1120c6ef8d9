"""Files that describe one picture each: a caption in .txt, XMP, or a PASCAL VOC annotation."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from apps.library.descriptions import Layer, embedded_layer, layer, overlaid
from apps.library.listing import suffix_of
from lookalike.errors import UserError
from lookalike.metadata import read_caption, read_voc, read_xmp

SUFFIXES = (".txt", ".xmp", ".xml")
MAX_BYTES = 10**7


def read_sidecars(
    root: Path, pictures: Iterable[str], others: list[str]
) -> tuple[dict[str, Layer], set[str]]:
    """What sidecars say of each picture, and which of `others` are sidecars."""
    layers: dict[str, Layer] = {}
    used: set[str] = set()
    if not (candidates := [path for path in others if suffix_of(path) in SUFFIXES]):
        return layers, used
    beside, anywhere = defaultdict(list), defaultdict(list)
    for picture in pictures:
        beside[picture.casefold()].append(picture)
        beside[_stem(picture)].append(picture)
        anywhere[_bare_name(picture)].append(picture)

    for path in sorted(candidates, key=suffix_of, reverse=True):  # .txt last, so that its caption wins
        owners = beside.get(_stem(path), [])
        if not owners and suffix_of(path) == ".xml":  # VOC keeps annotations in a folder of their own
            namesakes = anywhere.get(_bare_name(path), [])
            owners = namesakes if len(namesakes) == 1 else []
        if owners and (said := _read(root / path)):
            used.add(path)
            layers |= {owner: overlaid(layers.get(owner, {}), said) for owner in owners}
    return layers, used


def _stem(path: str) -> str:
    return path.rpartition(".")[0].casefold()


def _bare_name(path: str) -> str:
    return _stem(path).rpartition("/")[2]


def _read(file: Path) -> Layer:
    with suppress(OSError, UserError), file.open("rb") as stream:
        data = stream.read(MAX_BYTES)
        match suffix_of(file.name):
            case ".txt":
                return layer(caption=read_caption(data))
            case ".xmp":
                return embedded_layer(read_xmp(data))
            case ".xml":
                return layer(labels=read_voc(data))
    return {}
