from pathlib import Path

from django.conf import settings
from django.db import models

from apps.library.models import Collection
from apps.library.trash import Trashable
from apps.library.typed_text import NameField


class Descriptor(models.Model):
    """Numbers computed from one file's content, shared by all its copies and kept when it moves."""

    kind = models.CharField(max_length=100)
    digest = models.CharField(max_length=64)
    values = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "kind"], name="one_descriptor_of_a_kind")]

    def __str__(self) -> str:
        return f"{self.kind} of {self.digest}"


class LiveIndex(models.Model):
    """What a collection's searches read. Each commit gives it a new name."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True)
    name = models.CharField(max_length=32)
    manifest = models.JSONField(default=dict)  # see `store.format.Manifest`

    def __str__(self) -> str:
        return self.name


def index_folder(collection_id: int) -> Path:
    return settings.DATA_FOLDER / "derived" / "indexes" / str(collection_id)


class Likeness(models.Model):
    """Whether the machine found two files' contents to be copies of one picture. It can be found again."""

    pair = models.CharField(max_length=64, primary_key=True)  # the first halves of both digests, in order
    difference = models.FloatField(null=True)  # null unless they are copies: see `duplicates.Match`
    lead = models.SmallIntegerField(default=0)

    def __str__(self) -> str:
        return self.pair


class Parting(models.Model):
    """A person's word that, in one collection, the content `digest` is not a copy of the content `other`."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="partings")
    digest = models.CharField(max_length=64)
    other = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "digest", "other"], name="parted_once")]

    def __str__(self) -> str:
        return f"{self.digest} is not {self.other}"


class TaughtConcept(Trashable):
    """A concept that someone made from a search's marks."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="taught")
    name = NameField(max_length=100)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    positives = models.JSONField()  # image ids
    negatives = models.JSONField()

    def __str__(self) -> str:
        return self.name
