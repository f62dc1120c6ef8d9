"""The order of a shortlist. Changes name pictures, so one from a stale page disturbs no other picture."""

from collections.abc import Callable, Sequence

from django.db import connection, transaction

from apps.search.models import Entry, Shortlist
from lookalike.errors import UserError

NOT_ON_IT = "That picture is no longer on the shortlist, so nothing was moved."


def move(shortlist: Shortlist, pk: int, beside: int, *, after: bool = False) -> None:
    """Put a picture just before another, or just `after` it."""

    def moved(order: list[int]) -> list[int]:
        if not {pk, beside} <= set(order):
            raise UserError(NOT_ON_IT)
        if pk != beside:
            order.remove(pk)
            order.insert(order.index(beside) + after, pk)
        return order

    _rearrange(shortlist, moved)


def move_to(shortlist: Shortlist, pk: int, position: int) -> None:
    """`position` counts the pictures that show, from 1. Any beyond the end is the last."""
    shown = list(shortlist.images.values_list("pk", flat=True))
    if pk not in shown:
        raise UserError(NOT_ON_IT)
    at = min(max(position, 1), len(shown)) - 1
    move(shortlist, pk, shown[at], after=at > shown.index(pk))


def put_in_order(shortlist: Shortlist, ids: Sequence[int]) -> None:
    """These pictures share out the places that they hold. The others, in the trash too, keep theirs."""

    def ordered(order: list[int]) -> list[int]:
        if len(named := set(ids)) < len(ids):
            raise UserError("“order” names a picture twice.")
        if strays := named - set(order):
            raise UserError(f"“order” names image {min(strays)}, which is not on the shortlist.")
        following = iter(ids)
        return [next(following) if pk in named else pk for pk in order]

    _rearrange(shortlist, ordered)


@transaction.atomic
def _rearrange(shortlist: Shortlist, change: Callable[[list[int]], list[int]]) -> None:
    list(Shortlist.with_trashed.select_for_update(no_key=True).filter(pk=shortlist.pk))
    rows = shortlist.entries.order_by(*Entry.in_order()).values_list("image", "pk", "place")
    entries = {image: (pk, place) for image, pk, place in rows}
    arranged = enumerate(map(entries.__getitem__, change(list(entries))))
    with connection.cursor() as cursor:  # bulk_update takes a minute for a long list
        cursor.executemany(
            "UPDATE search_entry SET place = %s WHERE id = %s",
            [(place, pk) for place, (pk, former) in arranged if place != former],
        )
