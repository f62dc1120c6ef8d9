"""The composite picture of a Photoshop document, PSD or PSB, by Adobe's File Formats Specification.

Pillow reads neither 16 bits nor PSB, and takes a saved selection for transparency. Layers are never read.
"""

import io
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from lookalike.arrays import Pixels
from lookalike.imaging.colour_spaces import srgb_from_linear
from lookalike.imaging.deferred import DeferredImage, UnsupportedError

SIGNATURE = b"8BPS"
# By colour mode: bitmap, grey, indexed, RGB, CMYK, multichannel, duotone and Lab.
_MODES = {0: "L", 1: "L", 2: "P", 3: "RGB", 4: "CMYK", 7: "L", 8: "L", 9: "LAB"}
_BLOCKS = {1039: "icc_profile", 1058: "exif", 1060: "xmp"}  # by resource
_VERSION_INFO = 1057
_RAW, _PACKBITS = 0, 1
_NO_COMPOSITE = "It holds only layers. Save it in Photoshop with “Maximize Compatibility”."


class PhotoshopImage(DeferredImage):
    format = "PSD"

    def _open(self) -> None:
        version, self._channels, height, width, self._depth, colour_mode = self._unpack("4xH6xHIIHH")
        self._length, self._row_length = ("I", "H") if version == 1 else ("Q", "I")
        self._mode, self._size = _MODES[colour_mode], (width, height)
        self._palette = self._read(*self._unpack("I"))
        resources = dict(_resources(self._read(*self._unpack("I"))))
        self.info.update({name: resources[number] for number, name in _BLOCKS.items() if number in resources})
        self._has_composite = resources.get(_VERSION_INFO, b"")[4:5] != b"\0"
        (size,) = self._unpack(self._length)
        self._composite_start = self._skip(0) + size
        self._is_transparent = bool(size) and self._layers_are_transparent()

    def decoded(self) -> Image.Image:
        if not self._has_composite:
            raise UnsupportedError(_NO_COMPOSITE)
        count = Image.getmodebands(self.mode)
        has_alpha = self._is_transparent and self._channels > count and self.mode in ("L", "RGB")
        planes = list(self._planes(count + has_alpha))
        if self._depth == 32:  # linear light, as its profile is
            self.info.pop("icc_profile", None)
        if has_alpha:
            planes[:count] = (_without_white(plane, planes[count]) for plane in planes[:count])
        elif self.mode == "CMYK":
            planes = [~plane for plane in planes]
        bands = [Image.fromarray(plane) for plane in planes]
        if self.mode == "P":
            bands[0].putpalette(self._palette, "RGB;L")
            return bands[0].convert("RGB")
        return Image.merge(self.mode + "A" * has_alpha, bands)

    def _layers_are_transparent(self) -> bool:
        """A negative count of layers says that the first spare channel is the composite's opacity."""
        if self._unpack(self._length)[0]:
            return bool(self._unpack("h")[0] < 0)
        # Deeper documents keep their layers in a block of its own, after the global mask.
        if self._skip(0) + 16 > self._composite_start:
            return False
        self._skip(*self._unpack("I"))
        key, _, count = self._unpack(f"4x4s{self._length}h")
        return key in (b"Mt16", b"Mt32") or (key in (b"Lr16", b"Lr32") and count < 0)

    def _planes(self, count: int) -> Iterator[Pixels]:
        if count > self._channels:
            raise ValueError("too few channels")
        self._skip(self._composite_start - self._skip(0))
        (compression,) = self._unpack("H")
        shape = (self.width * self._depth + 7) // 8, self.height
        if compression not in (_RAW, _PACKBITS) or self._depth not in (1, 8, 16, 32):
            raise Image.UnidentifiedImageError
        if compression == _RAW:
            for _ in range(count):
                yield self._eight_bit(np.frombuffer(self._read(shape[0] * shape[1]), np.uint8))
            return
        kind = np.dtype(f">{self._row_length}")
        rows = np.frombuffer(self._read(self._channels * self.height * kind.itemsize), kind)
        for size in rows.reshape(self._channels, -1).sum(axis=1)[:count].tolist():
            yield self._eight_bit(np.asarray(Image.frombytes("L", shape, self._read(size), "packbits", "L")))

    def _eight_bit(self, stored: Pixels) -> Pixels:
        rows = stored.reshape(self.height, -1)
        if self._depth == 1:
            return np.unpackbits(~rows, axis=1, count=self.width) * np.uint8(255)
        if self._depth == 32:
            return srgb_from_linear(rows.view(">f4"))
        return np.ascontiguousarray(rows[:, :: self._depth // 8])

    def _skip(self, size: int) -> int:
        assert self.fp is not None
        return self.fp.seek(size, io.SEEK_CUR)

    def _read(self, size: int) -> bytes:
        assert self.fp is not None
        here = self.fp.tell()
        if here + size > self.fp.seek(0, io.SEEK_END):  # asked first, because reading allocates `size`
            raise OSError("truncated")
        self.fp.seek(here)
        return self.fp.read(size)

    def _unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f">{layout}", self._read(struct.calcsize(f">{layout}")))


def _resources(section: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position + 12 <= len(section):
        number, name_size = struct.unpack_from(">4xHB", section, position)
        start = position + 7 + (name_size | 1) + 4
        size = int.from_bytes(section[start - 4 : start])
        yield number, section[start : start + size]
        position = start + size + size % 2


def _without_white(plane: Pixels, opacity: Pixels) -> Pixels:
    """Photoshop stores a transparent composite already laid on white."""
    ink = (~plane).astype(np.uint16) * 255 // np.maximum(opacity, 1)
    return ~ink.clip(0, 255).astype(np.uint8)
