"""Colour spaces that a file gives by their numbers, with no ICC profile."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Pixels

Chromaticity = tuple[float, float]

_D50 = np.array([0.9642, 1, 0.8249])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def srgb_from_linear(light: NDArray[Any]) -> Pixels:
    """White is 1, and what is brighter is clipped."""
    light = np.nan_to_num(light).clip(0, 1)
    coded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * coded + 0.5).astype(np.uint8)


def icc_profile(curve: NDArray[Any], white: Chromaticity, primaries: Sequence[Chromaticity]) -> bytes:
    """A version 2 display profile, grey without `primaries`. `curve` is the light at evenly spaced values."""
    table = b"curv" + struct.pack(">4xI", len(curve)) + (65535 * curve).round().astype(">u2").tobytes()
    tags = {b"wtpt": _xyz_tag(_D50)}
    if not primaries:
        tags[b"kTRC"] = table
    else:
        for name, column in zip((b"r", b"g", b"b"), _to_d50(white, primaries).T, strict=True):
            tags |= {name + b"XYZ": _xyz_tag(column), name + b"TRC": table}
    start, directory, values = 132 + 12 * len(tags), struct.pack(">I", len(tags)), b""
    for name, value in tags.items():
        directory += name + struct.pack(">II", start + len(values), len(value))
        values += value
    kind = b"mntr" + (b"RGB " if primaries else b"GRAY") + b"XYZ "
    header = struct.pack(">I4xI12s12x4s28x", start + len(values), 2 << 24, kind, b"acsp")
    return (header + _xyz_tag(_D50)[8:]).ljust(128, b"\0") + directory + values


def _to_d50(white: Chromaticity, primaries: Sequence[Chromaticity]) -> NDArray[Any]:
    """The matrix from linear RGB to XYZ, adapted by Bradford's transform."""
    lit, *lights = (np.array([x, y, 1 - x - y]) for x, y in (white, *primaries))
    lit, matrix = lit / white[1], np.transpose(lights)
    gains = np.diag((_BRADFORD @ _D50) / (_BRADFORD @ lit))
    return np.linalg.inv(_BRADFORD) @ gains @ _BRADFORD @ (matrix * np.linalg.solve(matrix, lit))


def _xyz_tag(xyz: NDArray[Any]) -> bytes:
    return b"XYZ \0\0\0\0" + (65536 * xyz).round().astype(">i4").tobytes()
