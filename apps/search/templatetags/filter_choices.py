"""What the filters' inputs offer and accept."""

from django import template

from apps.indexing.derive.folder_list import OFFERED, listed_folders
from apps.indexing.generations import Generation
from apps.search.query.filters import MOST_PIXELS

register = template.Library()

register.filter(listed_folders)


@register.filter
def listed_labels(generation: Generation) -> list[str]:
    """The concepts that most pictures show, by name."""
    counts = dict(zip(generation.manifest.concepts, generation.manifest.counts, strict=True))
    commonest = sorted(filter(counts.get, counts), key=lambda name: -counts[name])
    return sorted(commonest[:OFFERED], key=str.casefold)


@register.simple_tag
def most_pixels() -> str:
    return str(MOST_PIXELS)
