"""Canon's CRW, which is older than EXIF in RAW files: heaps of records (CIFF 1.0)."""

from collections.abc import Iterator
from contextlib import suppress

from lookalike.location.pieces import Cursor
from lookalike.metadata.cameras import camera_name, exposure_text
from lookalike.metadata.charsets import decode
from lookalike.metadata.moments import clock_reading
from lookalike.metadata.properties import Properties

_COMMENT, _CAMERA, _OWNER, _LENS, _SHOT, _SETTINGS, _TIME = (
    0x805,
    0x80A,
    0x810,
    0x1029,
    0x102A,
    0x102D,
    0x180E,
)
_HEAPS, _IN_THE_TABLE, _DESCRIPTION = (0x2800, 0x3000), 0x4000, 0x2804
_DEEPEST = 4


def ciff_properties(file: Cursor) -> Properties:
    file.order = "<" if file.read(2) == b"II" else ">"
    records = dict(_records(file.at(file.number(4))))

    def texts(kind: int) -> list[str]:
        return (
            [decode(part)[0] for part in records[kind].peek(256).split(b"\0")[:2]] if kind in records else []
        )

    found = Properties(notes=texts(_COMMENT)[:1], creators=texts(_OWNER)[:1])
    found.camera = camera_name(*[*texts(_CAMERA), "", ""][:2])
    found.dates = [clock_reading(records[_TIME].number(4))] if _TIME in records else []
    with suppress(ValueError, LookupError, ArithmeticError):
        # In 32nds of a stop, as ExifTool's table of Canon's tags lists them.
        shot, units = records[_SHOT].unpack("23h"), records[_SETTINGS].unpack("26H")[25]
        found.exposure = exposure_text(
            seconds=shot[22] and 2 ** (-shot[22] / 32),
            f_number=shot[21] and 2 ** (shot[21] / 64),
            iso=shot[2] and 2 ** ((shot[1] + shot[2]) / 32) * 100 / 32,
            millimetres=records[_LENS].unpack("2H")[1] / (units or 1),
        )
    return found


def _records(heap: Cursor, depth: int = 0) -> Iterator[tuple[int, Cursor]]:
    start = heap.position
    table = heap.at(start + heap.at(heap.span.stop - 4).number(4))
    for _ in range(table.number(2)):
        kind, place = table.number(2), table.part(8)
        if not kind & _IN_THE_TABLE:
            size, offset = place.unpack("II")
            place = heap.at(start + offset).part(size)
        if kind & 0xF800 not in _HEAPS:
            yield kind & ~_IN_THE_TABLE, place
        elif depth < _DEEPEST and kind != _DESCRIPTION:  # whose comment is the file format's name
            yield from _records(place, depth + 1)
