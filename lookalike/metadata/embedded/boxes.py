"""Metadata in files that are made of boxes: HEIC, AVIF, JPEG XL and Canon's CR3."""

from contextlib import suppress

from lookalike.location.heif import boxes_in, item_locations
from lookalike.location.jpeg_xl import unpacked_box
from lookalike.location.pieces import Cursor
from lookalike.metadata.embedded.blocks import MOST_BLOCKS, Blocks, first_directory

_CANON = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


def find_in_boxes(file: Cursor, blocks: Blocks) -> None:
    unpacked = 0
    for kind, box in boxes_in(file.at(0)):
        if kind == b"meta":
            with suppress(ValueError, LookupError):
                _items(box, file, blocks)
        elif kind == b"moov":
            for inner, body in boxes_in(box):
                if inner == b"uuid" and body.read(16) == _CANON:
                    _canon(body, blocks)
        elif kind == b"uuid" and box.read(16) == _XMP:
            blocks.add_xmp(box.rest())
        elif kind in (b"Exif", b"xml "):
            _add(kind, box.rest(), blocks)
        elif kind == b"brob" and (inner := box.read(4)) in (b"Exif", b"xml ") and unpacked < MOST_BLOCKS:
            unpacked += 1
            _add(inner, unpacked_box(box), blocks)


def _add(kind: bytes, data: bytes, blocks: Blocks) -> None:
    if kind == b"Exif":
        blocks.add_exif(data[4 + int.from_bytes(data[:4]) :])
    else:
        blocks.add_xmp(data)


def _items(box: Cursor, file: Cursor, blocks: Blocks) -> None:
    box.skip(4)
    meta = dict(boxes_in(box))
    locations, entries = item_locations(meta[b"iloc"], file, meta.get(b"idat")), meta[b"iinf"]
    entries.skip(4 if entries.unpack("B3x")[0] else 2)
    for _, entry in boxes_in(entries):
        number, _, kind = entry.unpack("HH4s" if entry.unpack("B3x")[0] == 2 else "IH4s")
        if kind == b"Exif" or (kind == b"mime" and b"application/rdf+xml" in entry.rest()):
            _add(kind, b"".join(extent.rest() for extent in locations.get(number, ())), blocks)


def _canon(box: Cursor, blocks: Blocks) -> None:
    """Each of EXIF's directories is a TIFF file of its own."""
    for kind, body in boxes_in(box):
        if kind in (b"CMT1", b"CMT2"):
            blocks.add_exif(body.rest())
        elif kind == b"CMT3":
            blocks.maker = first_directory(body.rest())
        elif kind == b"CMT4":
            blocks.gps = first_directory(body.rest())
