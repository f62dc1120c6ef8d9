"""JPEG XL through libjxl, which turns it upright and brings every depth to 8 bits."""

from PIL import Image

from lookalike.imaging.deferred import DeferredImage

SIGNATURES = (b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n")
_EXIF_OFFSET_BYTES = 4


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
        self.info["icc_profile"] = blocks.get("icc")
        self.info["xmp"] = blocks.get("xmp", b"")
        if exif := blocks.get("exif"):
            self.info["exif"] = exif[_EXIF_OFFSET_BYTES + int.from_bytes(exif[:_EXIF_OFFSET_BYTES]) :]
        return Image.fromarray(pixels)
