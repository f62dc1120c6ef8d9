"""What an import takes in, and what it reports."""

from pathlib import Path

from django.db import models
from django.db.models import Q

from apps.library.models.collections import Collection
from apps.library.models.images import PathKey

FOLDER = "folder"  # the origin of the notices on what a folder holds besides pictures


class Notice(models.Model):
    """Something that an import met and that has no image row to speak for it."""

    class Outcome(models.TextChoices):
        SKIPPED = "skipped"
        SIDECAR = "sidecar"  # or a table: it was read as metadata
        LEFT_OUT = "left out"  # a folder with all that is in it, or a file
        FAILED = "failed"
        DUPLICATE = "duplicate"
        NOTE = "note"  # not a file: a row that matches none, or a remark on a table

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="notices")
    origin = models.TextField()  # what a later import replaces as a whole
    outcome = models.CharField(max_length=10, choices=Outcome)
    path = models.TextField()
    reason = models.TextField()
    name_key = PathKey(null=True)
    stem_key = PathKey(null=True)
    stamp = models.BigIntegerField(null=True)  # see `differences.mark_of`

    class Meta:
        indexes = [
            models.Index(fields=["collection", "origin"], name="notice_origins"),
            models.Index(fields=["collection", "name_key"], name="notice_names"),
            models.Index(fields=["collection", "stem_key"], name="notice_stems"),
            models.Index(fields=["collection", "path"], condition=Q(origin=FOLDER), name="notice_files"),
        ]

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class Upload(models.Model):
    """A file on its way in: arriving in chunks, or an archive on the server that `add` named."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="uploads")
    path = models.TextField()
    size = models.BigIntegerField(default=0)
    stamp = models.CharField(max_length=100, blank=True)  # the sender's time of last change
    source = models.TextField(blank=True)  # the archive on the server
    destination = models.TextField(null=True)  # noqa: DJ001 (where it goes, once settled; blank is the root)
    members = models.JSONField(default=list)  # what it brought, below its destination
    waiting = models.BooleanField(default=True)  # to be moved in. Its row stays until a scan has seen it

    def __str__(self) -> str:
        return self.path

    @property
    def file(self) -> Path:
        return Path(self.source) if self.source else self.collection.storage / "incoming" / str(self.pk)

    @property
    def received(self) -> int:
        return self.file.stat().st_size if self.file.exists() else 0

    @property
    def is_whole(self) -> bool:
        return bool(self.source) or self.destination is not None or self.received == self.size
