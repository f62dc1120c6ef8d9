"""Camera RAW through LibRaw: the camera's own preview where that is large enough, or else developed."""

import re
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO

from PIL import Image
from PIL.ExifTags import Base

from lookalike.imaging.deferred import DeferredImage, UnsupportedError
from lookalike.imaging.picture import Size
from lookalike.imaging.tiff_header import first_directory

# CRW, CR2, CR3, RAF, ORF, RW2, MRW, X3F and IIQ. The other formats pass for TIFF.
_SIGNATURE = re.compile(
    rb"II....HEAPCCDR|II\*\0....CR\x02|....ftypcrx |FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM|FOVb|(II\*\0....)?IIII",
    re.DOTALL,
)
_SENSOR_DATA = (32803, 34892)  # as a photometric interpretation: a colour filter array, and linear RAW
_LEAF_DATA = 34310
_REDUCED = 1

# A preview with this long a side serves every purpose but a download, so that all see the same rendering.
_AMPLE_SIDE = 1000
_BORDER = 0.05  # the share of the sensor that a camera may leave out of its picture
_TURNS = {  # by LibRaw's `flip`
    1: Image.Transpose.FLIP_LEFT_RIGHT,
    2: Image.Transpose.FLIP_TOP_BOTTOM,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.TRANSPOSE,
    5: Image.Transpose.ROTATE_90,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
}
_SIDEWAYS = 4
_UNKNOWN = "The RAW file is damaged, cut short, or in a variant that Lookalike does not read."


def is_raw(file: BinaryIO, signature: bytes) -> bool:
    """Told by content. Pillow would open many of them as TIFF, and give their thumbnail."""
    if _SIGNATURE.match(signature):
        return True
    if (tags := first_directory(file)) is None:
        return False
    if Base.DNGVersion in tags or _LEAF_DATA in tags:
        return True
    is_thumbnail = Base.SubIFDs in tags and tags.get(Base.NewSubfileType) == _REDUCED
    is_elsewhere = Base.Make in tags and (is_thumbnail or Base.ImageWidth not in tags)
    return is_elsewhere or tags.get(Base.PhotometricInterpretation) in _SENSOR_DATA


class RawImage(DeferredImage):
    format = "RAW"

    def _open(self) -> None:
        import rawpy

        data = self._whole_file()
        try:
            self._raw = rawpy.imread(BytesIO(data))
        except rawpy.LibRawError as error:
            raise UnsupportedError(_UNKNOWN) from error
        sizes = self._raw.sizes
        width = round(sizes.width * max(sizes.pixel_aspect, 1))
        height = round(sizes.height / min(sizes.pixel_aspect, 1))
        self._flip = sizes.flip
        self._mode, self._size = "RGB", (height, width) if self._flip & _SIDEWAYS else (width, height)
        self._wanted_side = max(self.size)
        self._least_preview_side = (1 - _BORDER) * max(self.size)
        if data.startswith((b"II*\0", b"MM\0*")):  # such a file is its own EXIF block
            self.info["exif"] = data

    def draft(self, mode: str | None, size: Size | None) -> None:
        if size:
            self._wanted_side = max(size)
            self._least_preview_side = min(self._wanted_side, _AMPLE_SIDE)

    def decoded(self) -> Image.Image:
        import rawpy

        with self._raw:
            preview = self._preview()
            if preview and self._has_same_shape(preview):
                return preview
            try:
                developed = self._raw.postprocess(
                    half_size=2 * self._wanted_side <= max(self.size),
                    demosaic_algorithm=rawpy.DemosaicAlgorithm.PPG,
                    use_camera_wb=True,
                    gamma=(2.4, 12.92),  # sRGB's curve
                )
            except rawpy.LibRawError as error:
                if preview:  # LibRaw cannot unpack every camera's compression
                    return preview
                raise UnsupportedError(_UNKNOWN) from error
        self.info.pop("icc_profile", None)
        return Image.fromarray(developed[..., 0] if developed.shape[2] == 1 else developed)

    def _preview(self) -> Image.Image | None:
        """Upright. None if there is none, or it is small or damaged."""
        import rawpy

        with suppress(rawpy.LibRawError, NotImplementedError, OSError, TypeError, ValueError):
            data = self._raw.extract_thumb().data
            if isinstance(data, bytes):
                image: Image.Image = Image.open(BytesIO(data), formats=["JPEG"])
                self.info.setdefault("exif", image.info.get("exif", b""))
            else:
                image = Image.fromarray(data)
            side = max(image.size)
            # A preview that outgrows its sensor has not been held to the pixel limit.
            if (
                self._least_preview_side <= side
                and image.width * image.height <= 4 * self.width * self.height
            ):
                share = min(self._wanted_side / side, 1)
                image.draft(None, (max(int(image.width * share), 1), max(int(image.height * share), 1)))
                image.load()
                self.info["icc_profile"] = image.info.get("icc_profile")
                return image.transpose(_TURNS[self._flip]) if self._flip in _TURNS else image
        return None

    def _has_same_shape(self, preview: Image.Image) -> bool:
        """Some previews are cropped, padded with black bars, or turned already."""
        return abs(preview.width * self.height / (preview.height * self.width) - 1) <= _BORDER
