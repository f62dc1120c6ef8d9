"""Keeping shortlists."""

import secrets
from collections.abc import Sequence

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import QuerySet

from apps.library.batches import batches
from apps.library.models import Collection
from apps.search.filters import Filters
from apps.search.models import Entry, Shortlist
from lookalike.errors import UserError

MAX_ADDED = 100_000  # at once


def own_shortlists(collection: Collection, user: User | AnonymousUser) -> QuerySet[Shortlist]:
    return collection.shortlists.filter(owner=user.pk or 0).order_by("-used")


def current_shortlist(collection: Collection, user: User | AnonymousUser) -> Shortlist | None:
    return own_shortlists(collection, user).first() if user.is_authenticated else None


def current_or_new(collection: Collection, user: User) -> Shortlist:
    return current_shortlist(collection, user) or collection.shortlists.create(owner=user, name="Shortlist")


def check_filter(collection: Collection, user: User | AnonymousUser, filters: Filters) -> None:
    """Filtering by a shortlist would show what is on it."""
    if filters.not_in_shortlist and not own_shortlists(collection, user).filter(pk=filters.not_in_shortlist):
        raise UserError("The filter “not yet shortlisted” names a shortlist that is not yours. Remove it.")


def add_images(shortlist: Shortlist, ids: Sequence[int]) -> None:
    for batch in batches(ids):
        own = set(shortlist.collection.images.readable().filter(pk__in=batch).values_list("pk", flat=True))
        Entry.objects.bulk_create(
            [Entry(shortlist=shortlist, image_id=pk) for pk in batch if pk in own], ignore_conflicts=True
        )
    shortlist.save(update_fields=["used"])


def remove_images(shortlist: Shortlist, ids: Sequence[int]) -> None:
    for batch in batches(ids):
        shortlist.entries.filter(image__in=batch).delete()


def set_shared(shortlist: Shortlist, *, shared: bool) -> None:
    """A revoked link never works again, because sharing anew makes another."""
    shortlist.link = (shortlist.link or secrets.token_urlsafe(24)) if shared else ""
    shortlist.save(update_fields=["link"])


def shared_shortlist(link: str) -> Shortlist | None:
    """A link lasts only while its maker may see the collection."""
    shortlist = Shortlist.objects.filter(link=link, owner__is_active=True).exclude(link="").first()
    return (
        shortlist
        if shortlist and Collection.objects.visible_to(shortlist.owner).contains(shortlist.collection)
        else None
    )
