"""The tags of a TIFF file, which can be read even where Pillow cannot read its pixels."""

from typing import BinaryIO

from PIL import TiffImagePlugin

_BIG_TIFF = 43


def first_directory(file: BinaryIO) -> TiffImagePlugin.ImageFileDirectory_v2 | None:
    """None if `file` is not a TIFF."""
    file.seek(0)
    header = file.read(16)
    if len(header) < 16 or header[:4] not in TiffImagePlugin.PREFIXES:
        return None
    tags = TiffImagePlugin.ImageFileDirectory_v2(header if header[2] == _BIG_TIFF else header[:8])
    file.seek(tags.next)
    tags.load(file)
    return tags
