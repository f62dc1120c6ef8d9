"""Asking the database about a collection's folders."""

from django.db import connection
from django.db.models import Count, Min, Q, TextField, Value
from django.db.models.functions import StrIndex, Substr

from apps.library.models import Collection


def below(folder: str) -> Q:
    """The images in `folder` and its subfolders."""
    if connection.vendor == "sqlite":
        # Its LIKE ignores letter case. Its order is that of the bytes, in which "0" follows the slash.
        return Q(path__gte=f"{folder}/", path__lt=f"{folder}0")
    return Q(path__startswith=f"{folder}/")


def subfolders(collection: Collection, parent: str, most: int) -> list[tuple[str, int, int]]:
    """The `most` largest folders directly in `parent`, by path, with their pictures' number and least id."""
    prefix = f"{parent}/" if parent else ""
    rest = Substr("path", len(prefix) + 1, output_field=TextField())
    images = collection.images.readable().filter(below(parent) if parent else Q())
    named = images.annotate(name=Substr(rest, 1, StrIndex(rest, Value("/")), output_field=TextField()))
    groups = named.values("name").annotate(count=Count("*"), first=Min("pk")).order_by("-count", "first")
    found = [group for group in groups.values_list("name", "count", "first")[: most + 1] if group[0]]
    return sorted((prefix + name[:-1], count, first) for name, count, first in found[:most])
