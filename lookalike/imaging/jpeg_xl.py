"""JPEG XL through libjxl, which turns it upright and brings every depth to 8 bits."""

import struct

from PIL import Image

from lookalike.imaging.deferred import DeferredImage
from lookalike.imaging.jpeg_xl_colour import HEADER_BYTES, with_colour_space

CODESTREAM, CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"


class JpegXlImage(DeferredImage):
    format = "JXL"

    def _open(self) -> None:
        import pylibjxl

        self._data = self._whole_file()
        header = pylibjxl.probe(self._data)
        self._mode = ("L" if header["color_channels"] == 1 else "RGB") + ("A" if header["has_alpha"] else "")
        self._size = header["width"], header["height"]

    def decoded(self) -> Image.Image:
        import pylibjxl

        pixels, blocks = pylibjxl.decode(self._data, metadata=True)
        pixels, profile = with_colour_space(pixels, _codestream_start(self._data), blocks.get("icc"))
        self.info["icc_profile"] = profile
        return Image.fromarray(pixels)


def _codestream_start(data: bytes) -> bytes:
    if data.startswith(CODESTREAM):
        return data[:HEADER_BYTES]
    position, found = 0, b""
    while position + 16 <= len(data) and len(found) < HEADER_BYTES:
        size, kind, long_size = struct.unpack_from(">I4sQ", data, position)
        start = position + (16 if size == 1 else 8)
        position = max(start, position + (long_size if size == 1 else size or len(data)))
        if kind in (b"jxlc", b"jxlp"):  # the whole, or a numbered part
            start += 4 * (kind == b"jxlp")
            found += data[start : min(position, start + HEADER_BYTES)]
    return found
