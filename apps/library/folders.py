"""Asking the database about a collection's folders."""

import unicodedata
from collections import Counter, defaultdict
from difflib import get_close_matches

from django.db import connection
from django.db.models import Count, Func, Min, Q, TextField, Value
from django.db.models.functions import Replace, StrIndex, Substr

from apps.library.batches import by_pages
from apps.library.models import Collection
from apps.library.name_keys import forms_of

NEAREST = 5


def below(folder: str) -> Q:
    """The images in `folder` and its subfolders."""
    if connection.vendor == "sqlite":
        # Its LIKE ignores letter case. Its order is that of the bytes, in which "0" follows the slash.
        return Q(path__gte=f"{folder}/", path__lt=f"{folder}0")
    return Q(path__startswith=f"{folder}/")


def as_stored(collection: Collection, folder: str) -> str:
    """`folder` in the Unicode form that it has on disk. Of two that differ only so, the one that is given."""
    if len(forms := forms_of(folder)) == 1:
        return folder
    return next((form for form in forms if collection.images.readable().filter(below(form)).exists()), folder)


def subfolders(collection: Collection, parent: str, most: int) -> list[tuple[str, int, int]]:
    """The `most` largest folders directly in `parent`, by path, with their pictures' number and least id."""
    prefix = f"{parent}/" if parent else ""
    rest = Substr("path", len(prefix) + 1, output_field=TextField())
    images = collection.images.readable().filter(below(parent) if parent else Q())
    named = images.annotate(name=Substr(rest, 1, StrIndex(rest, Value("/")), output_field=TextField()))
    groups = named.values("name").annotate(count=Count("*"), first=Min("pk")).order_by("-count", "first")
    found = [group for group in groups.values_list("name", "count", "first")[: most + 1] if group[0]]
    return sorted((prefix + name[:-1], count, first) for name, count, first in found[:most])


def folder_sizes(collection: Collection) -> Counter[str]:
    """How many pictures each folder holds, with its subfolders."""
    # Trimming a path of all its characters but the slash leaves its folder.
    folder = Func("path", Replace("path", Value("/"), output_field=TextField()), function="RTRIM")
    rows = by_pages(collection.images.readable(), folder)  # one long read would hold up writers
    sizes = Counter[str]()
    for path, count in sorted(Counter(path for _, path in rows).items()):
        while path := path.rpartition("/")[0]:
            sizes[path] += count
    return sizes


class FolderNames:
    """Finds folders by what a person types: in any letter case or Unicode form, and with either slash."""

    def __init__(self, collection: Collection) -> None:
        self.by_name: dict[str, list[str]] = defaultdict(list)  # largest first
        for path, _ in folder_sizes(collection).most_common():
            self.by_name[_name_of(path)].append(path)

    def ending_in(self, typed: str) -> list[str]:
        """The folders whose path is `typed`, or ends in its whole steps."""
        tail = _folded(typed)
        return [path for path in self.by_name.get(_name_of(typed), []) if _folded(path).endswith(tail)]

    def nearest(self, typed: str) -> list[str]:
        """Folders with a name like that, or failing those the largest."""
        name = _name_of(typed)
        alike = get_close_matches(name, self.by_name, NEAREST) + [
            each for each in self.by_name if name in each
        ]
        names = dict.fromkeys(sorted(alike, key=lambda each: each != name)) or self.by_name
        return [path for each in names for path in self.by_name[each]][:NEAREST]


def _folded(path: str) -> str:
    caseless = unicodedata.normalize("NFC", unicodedata.normalize("NFD", path).casefold())
    steps = (step.strip() for step in caseless.replace("\\", "/").split("/"))
    return "".join(f"/{step}" for step in steps if step)


def _name_of(path: str) -> str:
    return _folded(path).rpartition("/")[2]
