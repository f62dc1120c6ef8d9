"""Keeping shortlists."""

import re
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated, Literal

from django.contrib.auth.models import AnonymousUser, User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from apps.library.batches import batches
from apps.library.models import Collection
from apps.search.models import Entry, Shortlist
from apps.search.query.filters import Filters
from apps.search.query.scope import Scope
from lookalike.errors import UserError

MAX_ADDED = 100_000  # at once
FIRST_NAME = "Shortlist"
LINK_DAYS = 30

Lifetime = Annotated[int, Field(ge=1, le=3650, strict=True)] | Literal["never"]  # of a link, in days


def own_shortlists(collection: Collection, user: User | AnonymousUser) -> QuerySet[Shortlist]:
    return collection.shortlists.filter(owner=user.pk or 0).order_by("-used")


def current_shortlist(collection: Collection, user: User | AnonymousUser, pk: int | None) -> Shortlist | None:
    """The one that a search page shows: `pk` if it is the user's, or else the one that they used last."""
    own = own_shortlists(collection, user)
    return (own.filter(pk=pk or 0).first() or own.first()) if user.is_authenticated else None


@transaction.atomic
def target_shortlist(collection: Collection, user: User, shown: str | None) -> Shortlist:
    """Where a form's pictures go. `shown` is the id on its page, which is blank if that page had no list."""
    own = own_shortlists(collection, user)
    if not shown:
        User.objects.select_for_update(no_key=True).get(pk=user.pk)  # or two quick stars would begin two
        found = (own if shown is None else own.filter(name=FIRST_NAME)).first()
        return found or collection.shortlists.create(owner=user, name=FIRST_NAME)
    if found := own.filter(pk=shown if re.fullmatch("[0-9]{1,18}", shown) else 0).first():
        return found
    raise UserError("The shortlist that this page showed has been deleted. Reload the page.")


def starring_lists(scope: Scope, pk: int | None) -> list[Shortlist]:
    """Those whose stars a page shows. In a search of all collections, each has one with the FIRST_NAME."""
    if scope.collection:
        return list(filter(None, [current_shortlist(scope.collection, scope.user, pk)]))
    named = _owned(scope).filter(name=FIRST_NAME).select_related("collection").order_by("used")
    return list({each.collection: each for each in named}.values())


def filtering_list(scope: Scope, named: int, shown: int | None) -> Shortlist | None:
    """In an address that was shared, “not yet shortlisted” means the viewer's own list."""
    if scope.collection:
        return current_shortlist(scope.collection, scope.user, shown)
    return _owned(scope).filter(pk=named).first()


def _owned(scope: Scope) -> QuerySet[Shortlist]:
    return Shortlist.objects.filter(collection__in=scope.collections, owner=scope.user.pk or 0)


def check_filter(scope: Scope, filters: Filters) -> None:
    """Filtering by a shortlist would show what is on it."""
    if filters.not_in_shortlist and not _owned(scope).filter(pk=filters.not_in_shortlist):
        raise UserError("The filter “not yet shortlisted” names a shortlist that is not yours. Remove it.")


def starred_among(shortlists: Sequence[Shortlist], ids: Sequence[int]) -> set[int]:
    entries = Entry.objects.filter(shortlist__in=shortlists)
    return set(entries.filter(image__in=ids).values_list("image", flat=True))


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


def share(shortlist: Shortlist, lifetime: Lifetime = LINK_DAYS) -> None:
    """A link that was revoked or has expired never works again, because sharing anew makes another."""
    shortlist.link = shortlist.link if shortlist.is_shared else secrets.token_urlsafe(24)
    shortlist.link_expires = _end_of(lifetime)
    shortlist.save(update_fields=["link", "link_expires"])


def set_lifetime(shortlist: Shortlist, lifetime: Lifetime) -> None:
    if not shortlist.is_shared:
        raise UserError("The shortlist has no link, or its link has ended. Share it again.")
    shortlist.link_expires = _end_of(lifetime)
    shortlist.save(update_fields=["link_expires"])


def revoke(shortlist: Shortlist) -> None:
    shortlist.link, shortlist.link_expires = "", None
    shortlist.save(update_fields=["link", "link_expires"])


def shared_shortlist(link: str) -> Shortlist | None:
    """A link lasts only while its maker may see the collection."""
    shortlist = Shortlist.objects.filter(link=link, owner__is_active=True).first()
    if not (shortlist and shortlist.is_shared):
        return None
    return (
        shortlist if Collection.objects.visible_to(shortlist.owner).contains(shortlist.collection) else None
    )


def _end_of(lifetime: Lifetime) -> datetime | None:
    return None if lifetime == "never" else timezone.now() + timedelta(days=lifetime)
