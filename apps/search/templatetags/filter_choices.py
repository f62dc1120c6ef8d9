"""What the filters' inputs accept."""

from django import template

from apps.search.query.filters import MOST_PIXELS

register = template.Library()


@register.simple_tag
def most_pixels() -> str:
    return str(MOST_PIXELS)
