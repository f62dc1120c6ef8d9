"""Small RAW and Photoshop files."""

import io
import struct

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from lookalike.location.exif import ASCII, BYTE, LONG, SHORT, Tiff, Value
from lookalike.location.pieces import Cursor

RED, GREEN, BLUE, GREY = (220, 30, 30), (30, 220, 30), (30, 30, 220), (128, 128, 128)
_FROM_XYZ = (3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.204, 1.057)  # to sRGB
_SIGNED_FRACTION, _CFA_PATTERN = 10, 33422


def quarters(size=(96, 64), colours=(RED, GREEN, BLUE, GREY)):
    return Image.fromarray(np.array(colours, np.uint8).reshape(2, 2, -1)).resize(
        size, Image.Resampling.NEAREST
    )


def dng(sensor, preview=None, *, orientation=1, place=b"", is_nef=False, taken=""):
    """Laid out as cameras do: a thumbnail first, and below it the sensor's mosaic and any JPEG preview."""
    tiff = Tiff(Cursor.over(b"II*\0\0\0\0\0"))
    body = bytearray(8)

    def numbers(*values, kind=LONG):
        return Value(kind, struct.pack(f"<{len(values)}{'H' if kind == SHORT else 'I'}", *values))

    def page(size, data, *, kind, bits, photometric, compression=1):
        body.extend(data + bytes(len(data) % 2))
        return {
            Base.NewSubfileType: numbers(kind),
            Base.ImageWidth: numbers(size[0]),
            Base.ImageLength: numbers(size[1]),
            Base.BitsPerSample: numbers(*bits, kind=SHORT),
            Base.Compression: numbers(compression, kind=SHORT),
            Base.PhotometricInterpretation: numbers(photometric, kind=SHORT),
            Base.SamplesPerPixel: numbers(len(bits), kind=SHORT),
            Base.RowsPerStrip: numbers(size[1]),
            Base.StripOffsets: numbers(len(body) - len(data) - len(data) % 2),
            Base.StripByteCounts: numbers(len(data)),
        }

    def written(directory):
        body.extend(tiff.written(directory, start := len(body)))
        return start

    light = ((np.asarray(sensor) / 255) ** 2.2 * 65535).astype("<u2")
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    first = page((16, 12), bytes(16 * 12 * 3), kind=1, bits=(8, 8, 8), photometric=2)
    below = [page(sensor.size, mosaic.tobytes(), kind=0, bits=(16,), photometric=32803)]
    below[0] |= {
        Base.CFARepeatPatternDim: numbers(2, 2, kind=SHORT),
        _CFA_PATTERN: Value(BYTE, b"\0\1\1\2"),
    }
    if preview:
        preview.save(jpeg := io.BytesIO(), "JPEG", comment=place)
        below.append(
            page(preview.size, jpeg.getvalue(), kind=1, bits=(8, 8, 8), photometric=6, compression=7)
        )
    matrix = b"".join(struct.pack("<2i", round(each * 10_000), 10_000) for each in _FROM_XYZ)
    first |= {
        Base.Make: Value(ASCII, b"NIKON CORPORATION\0" if is_nef else b"Maker\0"),
        Base.Model: Value(ASCII, b"Model\0"),
        Base.Artist: Value(ASCII, b"Ann Artist\0"),
        Base.Orientation: numbers(orientation, kind=SHORT),
        Base.SubIFDs: numbers(*map(written, below)),
        Base.ColorMatrix1: Value(_SIGNED_FRACTION, matrix),
        Base.AsShotNeutral: Value(5, struct.pack("<6I", *[1] * 6)),
        IFD.GPSInfo: {28: Value(7, b"ASCII\0\0\0" + place)},
    }
    if taken:
        first[IFD.Exif] = {Base.DateTimeOriginal: Value(ASCII, f"{taken}\0".encode())}
    if not is_nef:
        first[Base.DNGVersion] = Value(BYTE, b"\1\4\0\0")
    body[:8] = b"II*\0" + struct.pack("<I", written(first))
    return bytes(body)


def psd(planes, colour_mode=3, *, packed=False, large=False, transparent=False, resources=None, palette=b""):
    """`planes` (channels, height, width) are the composite's, in bytes, 16-bit numbers or floats."""
    length, row_length = ("Q", "I") if large else ("I", "H")
    planes = planes.astype(planes.dtype.newbyteorder(">"))
    data = struct.pack(">4sH6xHIIHH", b"8BPS", 1 + large, *planes.shape, 8 * planes.itemsize, colour_mode)
    blocks = b"".join(
        struct.pack(">4sH2xI", b"8BIM", number, len(block)) + block + bytes(len(block) % 2)
        for number, block in (resources or {}).items()
    )
    layers = struct.pack(f">{length}hI", 2, -1 if transparent else 1, 0)
    if planes.itemsize > 1:
        layers = struct.pack(f">{length}I8s", 0, 0, b"8BIMLr16") + layers
    for layout, section in (("I", palette), ("I", blocks), (length, layers)):
        data += struct.pack(f">{layout}", len(section)) + section
    if not packed:
        return data + b"\0\0" + planes.tobytes()
    rows = [row.tobytes() for plane in planes for row in plane]
    rows = [b"".join(b"\7" + row[at : at + 8] for at in range(0, len(row), 8)) for row in rows]
    return data + struct.pack(f">H{len(rows)}{row_length}", 1, *map(len, rows)) + b"".join(rows)
