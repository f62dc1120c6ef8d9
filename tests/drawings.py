"""Pictures to tell apart, and ways to copy them."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def photo(seed=0, size=(480, 360)):
    """Blobs of every size, down to the pixel."""
    random = np.random.default_rng(seed)
    grids = (
        random.integers(256, size=(side * 3 // 4, side, 3), dtype=np.uint8) for side in (6, 14, 40, 120, 400)
    )
    layers = [Image.fromarray(grid).resize(size, Image.Resampling.BICUBIC) for grid in grids]
    return Image.fromarray(np.average(layers, axis=0, weights=(3, 3, 2, 1, 1)).astype(np.uint8))


def invoice(total="438.20", size=(900, 1200)):
    page, font = Image.new("RGB", size, "white"), ImageFont.load_default(18)
    pen = ImageDraw.Draw(page)
    pen.rectangle([80, 80, 820, 180], fill=(30, 60, 120))
    pen.text((100, 100), "INVOICE", "white", ImageFont.load_default(50))
    sums = {"Rent": "310.00", "Water": "42.75", "Heating": "61.15", "Parking": "24.30", "Total": total}
    for line, (item, amount) in enumerate(sums.items()):
        pen.rectangle([80, 300 + 70 * line, 820, 370 + 70 * line], outline="black", width=2)
        pen.text((100, 325 + 70 * line), item, "black", font)
        pen.text((720, 325 + 70 * line), amount, "black", font)
    return page


def logo(corners=3, ink="white"):
    artwork = Image.new("RGBA", (300, 300), (255, 255, 255, 0))
    ImageDraw.Draw(artwork).regular_polygon((150, 150, 120), corners, fill=ink)
    return artwork


def resized(image, scale, method=Image.Resampling.LANCZOS):
    return image.resize([round(side * scale) for side in image.size], method)


def jpeg(image, quality=90):
    image.save(file := BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def png(image):
    image.save(file := BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def opened(data):
    return Image.open(BytesIO(data))
