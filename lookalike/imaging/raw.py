"""Camera RAW through LibRaw: the camera's own preview where that is large enough, or else developed."""

import re
import struct
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO

from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base

from lookalike.imaging.deferred import DeferredImage, UnsupportedError
from lookalike.imaging.picture import Size, reduced

# CRW, CR2, CR3, RAF, ORF, RW2, MRW, X3F and IIQ. The other formats pass for TIFF.
_SIGNATURE = re.compile(
    rb"II....HEAPCCDR|II\*\0....CR\x02|....ftypcrx |FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM|FOVb|(II\*\0....)?IIII",
    re.DOTALL,
)
_TIFF = (b"II*\0", b"MM\0*")
_SHORT = 3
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


def is_raw(file: BinaryIO) -> bool:
    """Told by content. Pillow would open many of them as TIFF, and give their thumbnail."""
    file.seek(0)
    if _SIGNATURE.match(signature := file.read(16)):
        return True
    if not signature.startswith(_TIFF):
        return False
    tags = _first_tags(file, signature)
    if Base.DNGVersion in tags or _LEAF_DATA in tags:
        return True
    is_thumbnail = Base.SubIFDs in tags and tags.get(Base.NewSubfileType) == _REDUCED
    is_elsewhere = Base.Make in tags and (is_thumbnail or Base.ImageWidth not in tags)
    return is_elsewhere or tags.get(Base.PhotometricInterpretation) in _SENSOR_DATA


def _first_tags(file: BinaryIO, header: bytes) -> dict[int, int]:
    """With the value of those that are one number. Others are not read: they may hold a scan's layers."""
    order, tags = "<" if header.startswith(b"II") else ">", {}
    with suppress(struct.error):
        file.seek(*struct.unpack_from(order + "I", header, 4))
        for _ in range(*struct.unpack(order + "H", file.read(2))):
            tag, kind, _, value = struct.unpack(order + "HHI4s", file.read(12))
            (tags[tag],) = struct.unpack_from(order + ("H" if kind == _SHORT else "I"), value)
    return tags


def _is_cut_dng(data: bytes) -> bool:
    """LibRaw leaves a lossy DNG's missing tiles black. Other formats' lengths cannot be trusted."""

    def directory(position: int) -> TiffImagePlugin.ImageFileDirectory_v2:
        (file := BytesIO(data)).seek(position)
        (tags := TiffImagePlugin.ImageFileDirectory_v2(data[:8])).load(file)
        return tags

    if not data.startswith(_TIFF) or Base.DNGVersion not in _first_tags(BytesIO(data), data[:8]):
        return False
    first = directory(TiffImagePlugin.ImageFileDirectory_v2(data[:8]).next)
    return any(
        start + size > len(data)
        for tags in (first, *map(directory, first.get(Base.SubIFDs, ())))
        for starts, sizes in (
            (Base.StripOffsets, Base.StripByteCounts),
            (Base.TileOffsets, Base.TileByteCounts),
        )
        for start, size in zip(tags.get(starts, ()), tags.get(sizes, ()), strict=False)
    )


class RawImage(DeferredImage):
    format = "RAW"

    def _open(self) -> None:
        import rawpy

        data = self._whole_file()
        if data.startswith(_TIFF):
            self.info["exif"] = data  # such a file is its own EXIF block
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

    def draft(self, mode: str | None, size: Size | None) -> None:
        if size:
            self._wanted_side = max(size)
            self._least_preview_side = min(self._wanted_side, _AMPLE_SIDE)

    def decoded(self) -> Image.Image:
        import rawpy

        if _is_cut_dng(self.info.get("exif", b"")):
            raise OSError("truncated")
        with self._raw:
            preview = self._preview()
            if preview and max(preview.size) >= self._least_preview_side and self._has_same_shape(preview):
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
            is_ample = side >= min(self._least_preview_side, _AMPLE_SIDE)
            # The pixel limit was applied to the sensor's size, which a true preview hardly exceeds.
            if is_ample and image.width * image.height <= 4 * self.width * self.height:
                image.draft(None, reduced(image.size, self._wanted_side / side))
                image.load()
                self.info["icc_profile"] = image.info.get("icc_profile")
                return image.transpose(_TURNS[self._flip]) if self._flip in _TURNS else image
        return None

    def _has_same_shape(self, preview: Image.Image) -> bool:
        """Some previews are cropped, padded with black bars, or turned already."""
        return abs(preview.width * self.height / (preview.height * self.width) - 1) <= _BORDER
