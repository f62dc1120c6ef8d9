"""What describes images, by its source."""

from pathlib import Path

from django.db import models

from apps.library.models.collections import Collection
from apps.library.models.images import Image, PathKey
from apps.library.trash import Trashable


class Sidecar(models.Model):
    """What a sidecar says of an image, which holds while the file is out of reach or no longer beside it."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="sidecars")
    path = models.TextField(db_index=True)
    said = models.JSONField()

    def __str__(self) -> str:
        return self.path


class Spelling(models.Model):
    """How most of a collection's pictures spell a label, whatever its letter case."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="spellings", db_index=False)
    key = models.BigIntegerField()  # see `spellings`
    label = models.TextField()
    pictures = models.PositiveIntegerField()  # when they were last counted

    class Meta:
        indexes = [models.Index(fields=["collection", "key"], name="spelling_keys")]

    def __str__(self) -> str:
        return self.label


class DroppedLabel(Trashable):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    name = models.TextField()
    pictures = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.name


class MetadataTable(models.Model):
    """A metadata file. Lookalike reads its own copy, which it renews only from a version that works."""

    class State(models.TextChoices):
        OFFERED = "offered"  # to be checked against the files by the next scan
        ACTIVE = "active"
        UNUSED = "unused"  # awaiting the admin's word, refused for `problem`, or set aside

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="tables")
    name = models.TextField()
    source = models.TextField(blank=True)  # the file that a rescan looks at again, from the root
    base = models.TextField(blank=True)  # the folder that it describes, with a final slash; blank for all
    mapping = models.JSONField(default=dict)  # the admin's role for each column; others are guessed
    state = models.CharField(max_length=10, choices=State)
    problem = models.TextField(blank=True)
    replaces_others = models.BooleanField(default=False)
    # As they were when its rows were last matched, if that has been done.
    columns = models.JSONField(null=True)
    shift = models.JSONField(null=True)  # see `path_matching.Shift`

    def __str__(self) -> str:
        return self.name

    @property
    def file(self) -> Path:
        return self.collection.storage / "metadata" / str(self.pk)


class TableRow(models.Model):
    """What a table says under one path, so that a picture can be described without reading the table."""

    table = models.ForeignKey(MetadataTable, models.CASCADE, related_name="rows", db_index=False)
    path = models.TextField()  # as written
    name_key = PathKey(null=True)
    lines = models.JSONField(default=list)
    said = models.JSONField(default=dict)
    checksum = models.BigIntegerField()
    image_id = models.BigIntegerField(null=True, db_index=True)  # kept when that image is erased

    class Meta:
        indexes = [models.Index(fields=["table", "name_key"], name="row_names")]

    def __str__(self) -> str:
        return self.path
