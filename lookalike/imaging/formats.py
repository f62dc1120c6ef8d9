"""Which files count as pictures, and what to tell a person about one that cannot be read."""

import os
import warnings
from typing import BinaryIO

import pillow_heif
from PIL import Image

from lookalike import DEFAULT_MEGAPIXELS
from lookalike.imaging import jpeg_xl, photoshop
from lookalike.imaging.deferred import UnsupportedError
from lookalike.imaging.raw import RawImage, is_raw

_SUFFIXES_BY_FORMAT = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png", ".apng"),
    "WEBP": (".webp",),
    "TIFF": (".tif", ".tiff"),
    "GIF": (".gif",),
    "BMP": (".bmp",),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
}
RAW_SUFFIXES = frozenset(
    {
        *(".3fr", ".arq", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".k25"),
        *(".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf", ".raw", ".rw2"),
        *(".rwl", ".sr2", ".srf", ".srw", ".x3f"),
    }
)
MASTER_SUFFIXES = RAW_SUFFIXES | {".psd", ".psb"}  # files that hold more than the picture they show
SUFFIXES = MASTER_SUFFIXES.union([".jxl"], *_SUFFIXES_BY_FORMAT.values())

# From the environment, which the processes that decode inherit. They load no settings.
MAX_PIXELS = int(os.environ.get("LOOKALIKE_MEGAPIXELS", "").strip() or DEFAULT_MEGAPIXELS) * 1_000_000
# Every row costs memory of its own, so a one-pixel-wide image is dangerous well below MAX_PIXELS.
MAX_SIDE = 1_000_000

_TOO_LARGE = (
    f"The picture has too many pixels: the limit is {MAX_PIXELS // 1_000_000} megapixels. "
    "LOOKALIKE_MEGAPIXELS sets it."
)

pillow_heif.register_heif_opener()
# Pillow's own limit is below a 200-megapixel scan, and it has no setting for a single call.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# These warnings name no file, and each is either harmless (corrupt EXIF) or followed by our own error.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadableImageError(Exception):
    """A file that gives no picture. The message is a short reason, fit to show to the file's owner."""


def open_header(file: BinaryIO) -> Image.Image:
    """Identify `file` by its content and check its size, without decoding any pixels."""
    file.seek(0)
    signature = file.read(16)
    if not signature:
        raise UnreadableImageError("The file is empty.")
    image = _identified(file, signature)
    check_size(image.width, image.height)
    return image


def _identified(file: BinaryIO, signature: bytes) -> Image.Image:
    if is_raw(file):
        return RawImage(file)
    file.seek(0)
    if signature.startswith((jpeg_xl.CODESTREAM, jpeg_xl.CONTAINER)):
        return jpeg_xl.JpegXlImage(file)
    if signature.startswith(photoshop.SIGNATURE):
        return photoshop.PhotoshopImage(file)
    if formats := [name for name in _SUFFIXES_BY_FORMAT if _has_signature(name, signature)]:
        return Image.open(file, formats=formats)
    raise UnreadableImageError("Not a picture in a format that Lookalike reads.")


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableImageError(_TOO_LARGE)
    if max(width, height) > MAX_SIDE:
        raise UnreadableImageError(f"The picture is too long: the limit is {MAX_SIDE:,} pixels a side.")


def reason(error: Exception) -> str:
    """Say what a decoder's exception means, without its paths and internals."""
    if isinstance(error, UnsupportedError):
        return str(error)
    if isinstance(error, Image.DecompressionBombError):
        return _TOO_LARGE
    if isinstance(error, MemoryError):
        return "There is not enough memory to read the picture."
    if isinstance(error, FileNotFoundError):
        return "The file is missing."
    if isinstance(error, PermissionError):
        return "Lookalike has no permission to read the file."
    if isinstance(error, Image.UnidentifiedImageError):
        return "The file is damaged, cut short, or in a variant of its format that Lookalike does not read."
    if any(sign in str(error).lower() for sign in ("truncated", "end of file")):
        return "The file is cut short."
    return "The file is damaged or cut short."


def _has_signature(format_name: str, signature: bytes) -> bool:
    if format_name not in Image.OPEN:
        Image.init()
    _, accept = Image.OPEN[format_name]
    # A string is Pillow's way to say that it knows the format and was built without its codec.
    return accept is not None and accept(signature) is True
