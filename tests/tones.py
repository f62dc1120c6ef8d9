"""Monochrome pictures, and colour ones that have little colour."""

from PIL import Image, ImageDraw, ImageOps

from tests.drawings import photo

TONINGS = {  # shadows, paper and mid-tones
    "grey": ((0, 0, 0), (255, 255, 255), (128, 128, 128)),
    "sepia": ((30, 15, 5), (255, 245, 225), (150, 110, 70)),
    "cyanotype": ((5, 25, 70), (240, 245, 245), (50, 110, 170)),
    "yellowed": ((50, 45, 30), (235, 220, 170), (145, 135, 100)),
}


def toned(image, toning):
    return ImageOps.colorize(ImageOps.autocontrast(image.convert("L"), 1), *TONINGS[toning])


def bird_in_snow():
    picture = ImageOps.colorize(photo(1).convert("L"), (150, 150, 150), "white")
    ImageDraw.Draw(picture).ellipse([200, 150, 218, 164], fill=(190, 30, 40))
    return picture


def plane_in_sky():
    picture = ImageOps.colorize(Image.linear_gradient("L"), (130, 150, 170), (160, 180, 200))
    ImageDraw.Draw(picture).rectangle([100, 100, 130, 104], fill=(60, 75, 90))
    return picture


def muted():
    return Image.blend(photo(2).convert("L").convert("RGB"), photo(2), 0.1)


def night():
    return photo(3).point(lambda level: level // 10)
