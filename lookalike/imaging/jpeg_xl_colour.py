"""The colour space that a JPEG XL header names (ISO/IEC 18181-1, annexes D and E).

The decoder gives pixels in that space, and tells only of one that comes as an ICC profile. It cannot
convert to such a profile, so a lossy (XYB) picture that has one comes in linear sRGB.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Pixels
from lookalike.imaging.colour_spaces import Chromaticity, icc_profile, srgb_from_linear

HEADER_BYTES = 2**16
_VALUES = np.linspace(0, 1, 256)
_GREY, _XYB = 1, 2
_ALPHA, _SPOT, _FILTER_ARRAY = 0, 2, 5
_WHITES = {1: (0.3127, 0.329), 10: (1 / 3, 1 / 3), 11: (0.314, 0.351)}
_PRIMARIES = {
    1: [(0.64, 0.33), (0.3, 0.6), (0.15, 0.06)],  # sRGB
    9: [(0.708, 0.292), (0.17, 0.797), (0.131, 0.046)],  # BT.2100
    11: [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)],  # P3
}
_BT709, _LINEAR, _PQ, _DCI, _HLG = 1, 8, 16, 17, 18
_PAPER_NITS, _KNEE = 203, 0.6  # HDR's white by ITU-R BT.2408, and the share of it that is shown unchanged


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        value, self._rest = self._rest & ((1 << count) - 1), self._rest >> count
        return value

    def number(self, widths: tuple[int, ...], offsets: tuple[int, ...] = (0, 0, 0, 0)) -> int:
        """The standard's U32: two bits choose a width and an offset."""
        choice = self.take(2)
        return offsets[choice] + self.take(widths[choice])

    def enum(self) -> int:
        return self.number((0, 0, 4, 6), (0, 1, 2, 18))

    def chromaticity(self) -> Chromaticity:
        packed = [self.number((19, 19, 20, 21), (0, 2**19, 2**20, 2**21)) for _ in "xy"]
        x, y = ((-(each + 1) if each % 2 else each) / 2e6 for each in packed)
        return x, y


def with_colour_space(
    pixels: Pixels, codestream: bytes, profile: bytes | None
) -> tuple[Pixels, bytes | None]:
    """Decoded `pixels`, and the profile that they are in, or None for sRGB. `profile` is the file's own."""
    bits = _Bits(codestream[2:HEADER_BYTES])
    _skip_size(bits)
    if bits.take():  # all is as by default
        return pixels, None
    _skip_to_colour(bits)
    is_xyb = bits.take()
    if bits.take():
        return pixels, None
    has_profile, space = bits.take(), bits.enum()
    if not (has_profile or space == _XYB):
        return pixels, _named_profile(bits, space)
    if not is_xyb:
        return pixels, profile
    colours = np.atleast_3d(pixels)[..., : 1 if space == _GREY else 3]
    colours[:] = srgb_from_linear(_VALUES)[colours]
    return pixels, None


def _named_profile(bits: _Bits, space: int) -> bytes:
    white = _WHITES.get(bits.enum()) or bits.chromaticity()
    primaries = [] if space == _GREY else _PRIMARIES.get(bits.enum()) or [bits.chromaticity() for _ in "rgb"]
    curve = _VALUES ** (1e7 / bits.take(24)) if bits.take() else _light(_VALUES, bits.enum())
    return icc_profile(curve, white, primaries)


def _skip_size(bits: _Bits, *, is_preview: bool = False) -> None:
    in_eighths = bits.take()

    def side() -> int:
        if is_preview:
            return bits.number((0, 0, 5, 9) if in_eighths else (6, 8, 10, 12))
        return bits.take(5) if in_eighths else bits.number((9, 13, 18, 30))

    side()
    if not bits.take(3):  # no common ratio
        side()


def _skip_to_colour(bits: _Bits) -> None:
    if bits.take():
        bits.take(3)  # orientation
        for is_preview in (False, True):
            if bits.take():
                _skip_size(bits, is_preview=is_preview)
        if bits.take():  # animation
            for widths in ((0, 0, 10, 30), (0, 0, 8, 10), (0, 3, 16, 32)):
                bits.number(widths)
            bits.take()
    _skip_depth(bits)
    bits.take()
    for _ in range(bits.number((0, 0, 4, 12), (0, 1, 2, 1))):  # extra channels
        if not bits.take():
            kind = bits.enum()
            _skip_depth(bits)
            bits.number((0, 0, 0, 3))
            bits.take(8 * bits.number((0, 4, 5, 10), (0, 0, 16, 48)))  # its name
            bits.take({_ALPHA: 1, _SPOT: 64}.get(kind, 0))
            if kind == _FILTER_ARRAY:
                bits.number((0, 2, 4, 8))


def _skip_depth(bits: _Bits) -> None:
    is_float = bits.take()
    bits.number((0, 0, 0, 6))
    bits.take(4 * is_float)


def _light(values: NDArray[Any], function: int) -> NDArray[Any]:
    """From 0 to 1. HDR's highlights are pressed in below white."""
    if function in (_LINEAR, _DCI):
        return values ** (2.6 if function == _DCI else 1)
    if function == _BT709:
        return np.where(values < 0.081, values / 4.5, ((values + 0.099) / 1.099) ** (1 / 0.45))
    if function == _PQ:  # this and the next by ITU-R BT.2100
        root = values ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    elif function == _HLG:
        bright = (np.exp((values - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(values <= 0.5, values**2 / 3, bright) ** 1.2
    else:
        return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    light = nits / _PAPER_NITS
    return np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh((light - _KNEE).clip(0) / (1 - _KNEE))
