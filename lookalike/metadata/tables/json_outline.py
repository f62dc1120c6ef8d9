"""Counting what JSON holds without parsing it, which takes ten times the text's memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

_CHUNK = 2**20
_IGNORED = bytes(set(range(256)) - set(b'"{}[]:'))
_STEP = np.zeros(256, np.int32)
_STEP[list(b"{[")], _STEP[list(b"}]")] = 1, -1


def count_objects(text: str, start: int) -> int:
    """The objects that follow one another from `start` to the end of their array, or of the text."""
    return sum(int(np.sum((marks == ord("{")) & (depths == 1))) for marks, depths in _outline(text, start))


def count_keys(text: str, start: int) -> tuple[int, int]:
    """The keys of the object that opens at `start`: its own, and those at any depth."""
    own = every = 0
    for marks, depths in _outline(text, start + 1):
        of_keys = depths[marks == ord(":")]
        own, every = own + int(np.sum(of_keys == 0)), every + len(of_keys)
    return own, every


def _outline(text: str, start: int) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.int32]]]:
    """Brackets and colons outside strings, and the depth after each, until it falls below that at `start`."""
    escape, quotes, depth = b"", 0, 0
    for at in range(start, len(text), _CHUNK):
        chunk = (escape + text[at : at + _CHUNK].encode("ascii", "replace")).replace(b"\\\\", b"")
        escape = b"\\" * chunk.endswith(b"\\")
        # Two quotes in a row change nothing about what lies in a string.
        chunk = chunk.replace(b'\\"', b"").translate(None, _IGNORED).replace(b'""', b"")
        marks = np.frombuffer(chunk, np.uint8)
        marks = marks[(np.cumsum(marks == ord('"')) + quotes) % 2 == 0]
        steps = _STEP[marks]
        depths = np.cumsum(steps, dtype=np.int32) + depth
        if (closed := np.flatnonzero(depths < 0)).size:
            yield marks[: closed[0]], depths[: closed[0]]
            return
        yield marks, depths
        quotes, depth = quotes + chunk.count(b'"'), depth + int(steps.sum())
