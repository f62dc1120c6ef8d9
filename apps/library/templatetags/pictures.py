from django import template

from apps.library.models import Image
from lookalike.imaging import SUFFIXES

register = template.Library()

NARROWEST, WIDEST = 0.4, 4.0


@register.simple_tag
def picture_types() -> str:
    """For a file picker, whose own idea of an image leaves out most RAW files."""
    return ",".join(["image/*", *sorted(SUFFIXES)])


@register.filter
def shape(image: Image) -> str:
    """The aspect ratio as one class for each digit, since the content policy forbids style attributes."""
    ratio = min(max(image.width / image.height, NARROWEST), WIDEST)
    return "w{} t{} h{}".format(*f"{round(100 * ratio):03}")
