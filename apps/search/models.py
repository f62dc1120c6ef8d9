from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models, transaction
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from apps.accounts.credentials import revoking
from apps.library.models import Collection, Image, ImageQuerySet, merging
from apps.library.trash import Trashable
from apps.library.typed_text import NameField


class SavedSearch(Trashable):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="saved_searches")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = NameField(max_length=100)
    query_string = models.TextField()  # as in the search page's address
    shared = models.BooleanField(default=False)  # with all who may see the collection
    saved = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.collection.get_absolute_url() + self.query_string

    def erase(self) -> None:
        from apps.search.keeping.saved_searches import free_examples  # which imports this module

        super().erase()
        transaction.on_commit(partial(free_examples, self.collection))


class Shortlist(Trashable):
    """Pictures that someone wants to keep. It plays no part in ranking."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="shortlists")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = NameField(max_length=100)
    link = models.CharField(max_length=32, blank=True, db_index=True)  # the secret that shares it
    link_expires = models.DateTimeField(null=True)  # null for never
    used = models.DateTimeField(auto_now=True)  # a new search page shows the one used last

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("shortlist", args=[self.collection.name, self.pk])

    @property
    def is_shared(self) -> bool:
        return bool(self.link) and (self.link_expires is None or self.link_expires > timezone.now())

    @property
    def images(self) -> ImageQuerySet:
        listed = self.collection.images.readable().filter(entries__shortlist=self)
        return listed.order_by(*Entry.in_order("entries__"))


@receiver(revoking)
def revoke_links(user: User, **_: Any) -> None:
    Shortlist.with_trashed.filter(owner=user).update(link="", link_expires=None)


@receiver(merging)
def follow_merged_picture(collection: Collection, keeper: int, other: int, **_: Any) -> None:
    from apps.search.keeping.keepers import take_over  # which imports this module

    take_over(collection, keeper, {other})


class Entry(models.Model):
    shortlist = models.ForeignKey(Shortlist, models.CASCADE, related_name="entries")
    image = models.ForeignKey(Image, models.CASCADE, related_name="entries")
    place = models.PositiveIntegerField(null=True)  # null until its list is next arranged

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shortlist", "image"], name="shortlisted_once")]

    def __str__(self) -> str:
        return f"{self.image} in {self.shortlist}"

    @staticmethod
    def in_order(relation: str = "") -> list[models.OrderBy]:
        """As they were arranged, and then as they were added."""
        return [models.F(f"{relation}{name}").asc(nulls_last=True) for name in ("place", "pk")]
