"""HEIC and AVIF (ISO/IEC 23008-12): a table of items, of which pictures are kept and metadata is cleaned."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from lookalike.location.exif import EXIF, clean_exif
from lookalike.location.pieces import Cursor, Piece, length, require
from lookalike.location.xmp import clean_xmp

_CODED = (b"hvc1", b"av01")
_DERIVED = (b"grid", b"iovl", b"iden", b"tmap")
_XMP = b"application/rdf+xml\0"
_PROPERTIES = (
    *(b"hvcC", b"av1C", b"ispe", b"pixi", b"colr", b"irot", b"imir", b"clap", b"pasp", b"auxC"),
    *(b"clli", b"mdcv", b"cclv", b"amve", b"rloc", b"lsel", b"a1op", b"a1lx"),
)


@dataclass(frozen=True)
class Item:
    kind: bytes
    flags: bytes
    data: list[Piece]


def heif_pieces(file: Cursor) -> list[Piece]:
    top = dict(boxes_in(file))
    require(b"moov" not in top)  # a sequence's tracks are not understood here
    top[b"meta"].skip(4)
    meta = dict(boxes_in(top[b"meta"]))
    items = _items(meta[b"iinf"], item_locations(meta[b"iloc"], file, meta.get(b"idat")))
    primary = meta[b"pitm"].number(4 if _version(meta[b"pitm"]) else 2)
    require(primary in items and max(items) < 2**16)
    tables = [
        _box(b"hdlr", bytes(8), b"pict", bytes(13)),
        _box(b"pitm", bytes(4), primary.to_bytes(2)),
        _box(b"iinf", bytes(4), len(items).to_bytes(2), *(_entry(*each) for each in items.items())),
        _references(meta[b"iref"], items) if b"iref" in meta else b"",
        _properties(meta[b"iprp"], items),
        _alternatives(meta[b"grpl"]) if b"grpl" in meta else b"",
    ]
    brands = _box(b"ftyp", top[b"ftyp"].rest())

    def head(start: int) -> bytes:
        return brands + _box(b"meta", bytes(4), *tables, _located(items, start))

    data = [piece for item in items.values() for piece in item.data]
    require(length(data) <= 2 * len(file.span))
    return [head(len(head(0)) + 8), struct.pack(">I4s", 8 + length(data), b"mdat"), *data]


def boxes_in(cursor: Cursor) -> Iterator[tuple[bytes, Cursor]]:
    """Stops at bytes that are no box, such as a trailer."""
    while cursor.left >= 8:
        size, kind = cursor.unpack("I4s")
        size = cursor.number(8) - 16 if size == 1 else size - 8 if size else cursor.left
        if not 0 <= size <= cursor.left:
            return
        yield kind, cursor.part(size)


def _version(box: Cursor) -> int:
    return box.unpack("B3x")[0]


def item_locations(box: Cursor, file: Cursor, inline: Cursor | None) -> dict[int, list[Cursor]]:
    version, (sizes, more_sizes) = _version(box), box.unpack("BB")
    id_size, index_size = 4 if version == 2 else 2, more_sizes & 15 if version else 0
    found: dict[int, list[Cursor]] = {}
    for _ in range(box.number(id_size)):
        number, method, other_file = box.number(id_size), box.number(2) if version else 0, box.number(2)
        require(not other_file and (method == 0 or (method == 1 and inline)))
        home = inline if method and inline else file
        base, found[number] = home.span.start + box.number(more_sizes >> 4), []
        for _ in range(box.number(2)):
            box.skip(index_size)
            offset, size = box.number(sizes >> 4), box.number(sizes & 15)
            require(size)  # 0 stands for the whole file
            found[number].append(home.at(base + offset).part(size))
    return found


def _items(box: Cursor, locations: dict[int, list[Cursor]]) -> dict[int, Item]:
    box.skip(4 if _version(box) else 2)
    items = {}
    for _, entry in boxes_in(box):
        version, flags = entry.unpack("B3s")
        require(version >= 2)
        number, (protection, kind) = entry.number(2 if version == 2 else 4), entry.unpack("H4s")
        require(not protection and kind in (*_CODED, *_DERIVED, b"Exif", b"mime", b"uri "))
        extents = locations.get(number, [])
        if kind in _CODED:
            items[number] = Item(kind, flags, [extent.span for extent in extents])
        elif kind in _DERIVED:
            items[number] = Item(kind, flags, [_whole(extents)])
        elif kind == b"Exif":
            block = _whole(extents)
            if exif := clean_exif(block[4 + int.from_bytes(block[:4]) :]):
                items[number] = Item(kind, flags, [len(EXIF).to_bytes(4) + EXIF + exif])
        elif kind == b"mime" and _XMP in entry.rest() + b"\0" and (xmp := clean_xmp(_whole(extents))):
            items[number] = Item(kind, flags, [xmp])
    return items


def _whole(extents: list[Cursor]) -> bytes:
    require(len(extents) <= 4)
    return b"".join(extent.rest() for extent in extents)


def _entry(number: int, item: Item) -> bytes:
    content_type = _XMP if item.kind == b"mime" else b""
    return _box(b"infe", b"\2", item.flags, number.to_bytes(2), bytes(2), item.kind, b"\0", content_type)


def _located(items: dict[int, Item], position: int) -> bytes:
    """The table of locations, for data that lie in order from `position` on."""
    rows = []
    for number, item in items.items():
        if size := length(item.data):
            rows.append(struct.pack(">H2xHII", number, 1, position, size))
            position += size
    return _box(b"iloc", bytes(4), b"\x44\0", len(rows).to_bytes(2), *rows)


def _references(box: Cursor, items: dict[int, Item]) -> bytes:
    size, kept = 4 if _version(box) else 2, []
    for kind, reference in boxes_in(box):
        source = reference.number(size)
        targets = [reference.number(size) for _ in range(reference.number(2))]
        if source in items and (targets := [each for each in targets if each in items]):
            kept.append(_box(kind, struct.pack(f">{2 + len(targets)}H", source, len(targets), *targets)))
    return _box(b"iref", bytes(4), *kept) if kept else b""


def _properties(box: Cursor, items: dict[int, Item]) -> bytes:
    parts = list(boxes_in(box))
    kept, numbers = [], {}
    for old, (kind, body) in enumerate(boxes_in(dict(parts)[b"ipco"]), 1):
        if kind in _PROPERTIES:
            kept.append(_box(kind, body.rest()))
            numbers[old] = len(kept)
    rows = {}
    for table in (table for kind, table in parts if kind == b"ipma"):
        version, is_wide = table.unpack("B2xB")
        size = 1 + is_wide % 2
        for _ in range(table.number(4)):
            item, links = table.number(4 if version else 2), []
            for _ in range(table.number(1)):
                is_essential, old = divmod(table.number(size), 2 ** (8 * size - 1))
                require(old in numbers or not is_essential)
                links += [is_essential << 15 | numbers[old]] if old in numbers else []
            if item in items:
                rows[item] = struct.pack(f">HB{len(links)}H", item, len(links), *links)
    associations = _box(b"ipma", b"\0\0\0\1", len(rows).to_bytes(4), *map(rows.__getitem__, sorted(rows)))
    return _box(b"iprp", _box(b"ipco", *kept), associations)


def _alternatives(box: Cursor) -> bytes:
    """The groups that offer an HDR picture in place of the plain one."""
    return _box(b"grpl", *(_box(kind, group.rest()) for kind, group in boxes_in(box) if kind == b"altr"))


def _box(kind: bytes, *parts: bytes) -> bytes:
    return struct.pack(">I4s", 8 + length(parts), kind) + b"".join(parts)
