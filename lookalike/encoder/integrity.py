"""Noticing a damaged build. Its towers would still run, and give embeddings that mean nothing."""

import json
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from lookalike.encoder.errors import EncoderError
from lookalike.encoder.layout import CHECKSUMS, MANIFEST, PAGE, files_of
from lookalike.encoder.runtime import Encoder
from lookalike.encoder.testcards import draw_card

_BLANK_PAGES = 4  # in a row. The default model's unused channels make up to two.
_checking = Lock()


def write_checksums(folder: Path) -> None:
    draft = folder / f".{uuid.uuid4().hex}"
    checksums = {name: _checksum(folder / name) for name in files_of(folder)}
    draft.write_text(json.dumps(checksums), encoding="utf-8")
    draft.replace(folder / CHECKSUMS)


def damage_in(folder: Path) -> list[Path]:
    """The files of the build in `folder` that are not as they were written. Reads them all."""
    try:
        recorded = dict(json.loads((folder / CHECKSUMS).read_bytes()))
    except FileNotFoundError:
        return _damage_without_checksums(folder)
    except (OSError, TypeError, ValueError):
        return [folder / CHECKSUMS]
    return [folder / name for name in files_of(folder) if _checksum(folder / name) != recorded.get(name, "")]


def is_sound(folder: Path) -> bool:
    """Whether `folder` holds a whole build. A process reads it once, and again if a file is touched."""
    try:
        files = [(folder / name).stat() for name in files_of(folder)]
    except OSError:
        return False
    with _checking:
        return _is_sound(folder, tuple((file.st_ino, file.st_size, file.st_ctime_ns) for file in files))


@lru_cache(maxsize=8)
def _is_sound(folder: Path, state: object) -> bool:
    return not damage_in(folder)


def _damage_without_checksums(folder: Path) -> list[Path]:
    """Version 0.1.0 recorded none. Its build gets them if no weights are blank and both towers work."""
    files = [folder / name for name in files_of(folder)]
    if lost := [file for file in files if not file.is_file() or _has_blank_stretch(file)]:
        return lost
    try:
        encoder = Encoder(folder)
        pictures = np.array([encoder.embed_image(draw_card(seed, 64)) for seed in (0, 4)])
        pairs = pictures, encoder.embed_texts(["horse", "two red boats, at dusk"])
    except EncoderError:
        return [folder / MANIFEST]
    if not all(first @ second < 0.999 for first, second in pairs):
        return [folder / MANIFEST]
    with suppress(OSError):  # a read-only cache is tried again by the next process
        write_checksums(folder)
    return []


def _has_blank_stretch(file: Path) -> bool:
    pages = (np.frombuffer(block, np.uint8, len(block) // PAGE * PAGE) for block in _blocks(file))
    in_use = b"".join(each.reshape(-1, PAGE).any(axis=1).tobytes() for each in pages)
    return bytes(_BLANK_PAGES) in in_use


def _checksum(file: Path) -> int | None:
    """CRC-32, which is several times as fast as a hash, and enough against accidents."""
    checksum = 0
    try:
        for block in _blocks(file):
            checksum = zlib.crc32(block, checksum)
    except OSError:
        return None
    return checksum


def _blocks(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        while block := stream.read(64 * PAGE):
            yield block
