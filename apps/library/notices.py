"""What an import left out, and why."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from apps.library.models import Collection, Notice

Problem = tuple[str, str]  # a path and a reason


@transaction.atomic
def replace_notices(collection: Collection, origin: Notice.Origin, problems: Iterable[Problem]) -> None:
    collection.notices.filter(origin=origin).delete()
    Notice.objects.bulk_create(
        Notice(collection=collection, origin=origin, path=printable(path), reason=reason)
        for path, reason in problems
    )


def left_out(collection: Collection) -> QuerySet:
    """Every `Problem` of the collection, by path."""
    files = collection.images.unreadable().values_list("path", "error")
    return files.union(collection.notices.values_list("path", "reason"), all=True).order_by("path")


def printable(path: str) -> str:
    """`path` with any bytes that are not UTF-8, which no database stores, as question marks."""
    return path.encode(errors="replace").decode()
