"""Bounded batches, which keep queries short and the database free for others between them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.db.models import QuerySet

PAGE = 20_000  # rows
Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def by_pages(rows: QuerySet, *columns: Any) -> Iterator[tuple[Any, ...]]:
    """The primary key and `columns` of each of `rows`, in the order of the keys."""
    ordered, last = rows.order_by("pk").values_list("pk", *columns), 0
    while page := list(ordered.filter(pk__gt=last)[:PAGE]):
        yield from page
        last = page[-1][0]
