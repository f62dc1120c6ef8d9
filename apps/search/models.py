from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.library.models import Collection, Image, ImageQuerySet
from apps.library.trash import Trashable


class SavedSearch(Trashable):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="saved_searches")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = models.CharField(max_length=100)
    query_string = models.TextField()  # as in the search page's address
    shared = models.BooleanField(default=False)  # with all who may see the collection
    saved = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.collection.get_absolute_url() + self.query_string


class Shortlist(Trashable):
    """Pictures that someone wants to keep. It plays no part in ranking."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="shortlists")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = models.CharField(max_length=100)
    link = models.CharField(max_length=32, blank=True, db_index=True)  # the secret that shares it
    used = models.DateTimeField(auto_now=True)  # stars go to the one used last

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("shortlist", args=[self.collection.name, self.pk])

    @property
    def images(self) -> ImageQuerySet:
        return self.collection.images.readable().filter(entries__shortlist=self).order_by("entries__pk")


class Entry(models.Model):
    shortlist = models.ForeignKey(Shortlist, models.CASCADE, related_name="entries")
    image = models.ForeignKey(Image, models.CASCADE, related_name="entries")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shortlist", "image"], name="shortlisted_once")]

    def __str__(self) -> str:
        return f"{self.image} in {self.shortlist}"
