"""Reconciling a file's EXIF, IPTC and XMP by the Metadata Working Group's guidelines, version 2.0."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, cast

from lookalike.location.pieces import Cursor, require
from lookalike.metadata.embedded.blocks import Blocks
from lookalike.metadata.embedded.containers import find_blocks
from lookalike.metadata.embedded.exif import exif_properties, windows_properties
from lookalike.metadata.embedded.iptc import iptc_properties
from lookalike.metadata.properties import Embedded, Properties, best_of, mended
from lookalike.metadata.xmp import xmp_properties

MOST_READS, MOST_BYTES = 200_000, 64 * 10**6  # of one file, whatever its structures claim


class _Rationed:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self.seek = file, file.seek
        self._reads = self._bytes = 0

    def read(self, count: int) -> bytes:
        self._reads, self._bytes = self._reads + 1, self._bytes + count
        require(self._reads <= MOST_READS and self._bytes <= MOST_BYTES)
        return self._file.read(count)


def read_embedded(file: Path) -> Embedded:
    """Empty for a file that cannot be read, which the decoding step reports."""
    return read_within_reach(file) or Embedded()


def read_within_reach(file: Path) -> Embedded | None:
    with suppress(OSError):
        if file.is_file():  # and no pipe, which would hang
            with file.open("rb") as stream:
                return _read_headers(stream)
    return None


def _read_headers(stream: BinaryIO) -> Embedded:
    """Decodes no pixels. What comes before any damage counts, but a failing disk raises `OSError`."""
    blocks = Blocks()
    with suppress(ValueError, LookupError):
        find_blocks(Cursor(cast(BinaryIO, _Rationed(stream))), blocks)
    xmp = [xmp_properties(packet) for packet in blocks.xmp]
    exif, windows, iptc = (
        mended(block, xmp)
        for block in (
            _unless_damaged(exif_properties, blocks),
            _unless_damaged(windows_properties, blocks),
            iptc_properties(blocks.iptc),
        )
    )
    # A program that knows of XMP leaves a digest of the IPTC. If that no longer fits, IPTC is the newer.
    digest = hashlib.md5(blocks.iptc, usedforsecurity=False).digest()
    described = [iptc, *xmp] if blocks.iptc_digest not in (b"", digest) else [*xmp, iptc]
    return best_of(exif, *described, windows, *blocks.others)


def _unless_damaged(read: Callable[[Blocks], Properties], blocks: Blocks) -> Properties:
    try:
        return read(blocks)
    except (ValueError, LookupError):
        return Properties()
