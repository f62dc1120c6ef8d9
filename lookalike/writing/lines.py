"""A line of text in a picture, and the bytes that a picture's lines are stored as."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

Box = tuple[float, float, float, float]  # left, top, right, bottom, from 0 to 1

ACROSS, ALONG = 10_000, 255  # the steps in a picture's side, and in a line's length


@dataclass(frozen=True)
class Line:
    text: str
    corners: tuple[int, ...]  # x and y in steps of ACROSS, clockwise from the top of its first character
    edges: bytes  # where each character starts and the last one ends, in steps of ALONG
    confidences: bytes  # the reader's in each character, in per cent

    def box(self, start: int = 0, stop: int | None = None) -> Box:
        """Around `text[start:stop]`."""
        corners = np.reshape(self.corners, (4, 2)) / ACROSS
        shares = (
            np.array([self.edges[start], self.edges[-1 if stop is None else stop]])[:, None, None] / ALONG
        )
        points = ((1 - shares) * corners[[0, 3]] + shares * corners[[1, 2]]).reshape(4, 2)
        return around((x, y, x, y) for x, y in points.round(4).tolist())


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def packed(lines: Sequence[Line]) -> bytes:
    """Nothing at all for a picture without text."""
    rows = [(line.text, line.corners, line.edges.hex(), line.confidences.hex()) for line in lines]
    return json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode() if rows else b""


def unpacked(stored: bytes) -> list[Line]:
    rows = json.loads(stored) if stored else []
    return [Line(text, tuple(corners), *map(bytes.fromhex, each)) for text, corners, *each in rows]
