"""A JPEG that has all its pixels but no end marker, as some phones write their panoramas.

Given the marker, libjpeg fills whatever is missing with grey, and Pillow hides its warning. So the file is
also decoded with noise before the marker: only if no pixel is missing does the noise change nothing.
"""

import hashlib
import re
from io import BytesIO

from PIL import Image

_END = b"\xff\xd9"
_SCAN, _PROGRESSIVE = 0xDA, (0xC2, 0xCA)
_FRAMES = (0xC0, 0xC1, 0xC9, *_PROGRESSIVE)
_SEGMENTS = {*range(0xC0, 0xD0), *range(_SCAN, 0xDE), *range(0xE0, 0xF0), 0xFE}
_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_NOISE = hashlib.shake_128().digest(256).replace(b"\xff", b"")
_UNWRITTEN = bytes(64)  # an interrupted copy may end in space that was reserved for the rest


def with_end_marker(data: bytes) -> bytes | None:
    """None if it lacks more than that."""
    if data.endswith(_UNWRITTEN):
        data = data.rstrip(b"\0")
    if not (scan := _last_scan(data)):
        return None
    # A file that stops where a restart marker is due goes on only after the right one.
    due = len(_RESTART.findall(data, scan.start, scan.stop)) % 8
    noise = _NOISE + bytes([0xFF, 0xD0 + due]) + _NOISE
    data = data[: scan.stop].rstrip(b"\xff")
    return data + _END if _fingerprint(data + _END) == _fingerprint(data + noise + _END) else None


def _last_scan(data: bytes) -> range | None:
    """The coded pixels of the scan that completes every coefficient of every component."""
    position, is_progressive, lacking = 2, False, set[tuple[int, int]]()
    while (found := _MARKER.search(data, position)) and (marker := found[0][1]) in _SEGMENTS:
        position = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        if position > len(data):
            break
        body = data[found.end() + 2 : position]
        if marker in _FRAMES:
            is_progressive = marker in _PROGRESSIVE
            lacking = {(component, number) for component in body[6::3] for number in range(64)}
        elif marker == _SCAN:
            first, last, bits = body[-3:] if is_progressive else (0, 63, 0)
            if not bits & 15:
                lacking -= {(each, number) for each in body[1:-3:2] for number in range(first, last + 1)}
            if not lacking:
                return range(
                    position, found.start() if (found := _MARKER.search(data, position)) else len(data)
                )
    return None


def _fingerprint(jpeg: bytes) -> bytes:
    with Image.open(BytesIO(jpeg), formats=["JPEG"]) as image:
        return hashlib.sha256(image.tobytes()).digest()
