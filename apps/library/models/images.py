from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from django.db import models
from django.db.models import Q
from django.dispatch import Signal
from django.urls import reverse

from apps.library.batches import batches
from apps.library.models.collections import Collection
from apps.library.name_keys import name_key, stem_key
from apps.library.shots import unusual_shot_key
from apps.library.trash import Trashable
from lookalike.metadata.details import Details

HELD_OUT = "test"  # the split whose labels neither training nor ranking may read

merging = Signal()  # of two pictures, with their `collection`, the id of the `keeper` and that of the `other`


class Presence(models.TextChoices):
    PRESENT = "present"
    MISSING = "missing"  # its file has gone, perhaps for a while; what people said of it is kept
    REMOVED = "removed"  # by an admin; the row stays, so that a rescan does not bring it back
    LEFT_OUT = "left out"  # by a rule of `leaving_out`; it keeps all that a missing one does
    PARTNER = "partner"  # a RAW file that another row's picture stands for: see `pairing`

    @classmethod
    def of_files(cls) -> list[str]:
        """Of those that are there, and are read."""
        return [cls.PRESENT.value, cls.PARTNER.value]

    @classmethod
    def of_gone_files(cls) -> list[str]:
        """Of those that a scan brings back."""
        return [cls.MISSING.value, cls.LEFT_OUT.value]


class Looked(models.IntegerChoices):
    """How far the two looks have come with a picture. Its descriptors are the truth, and this their index."""

    UNKNOWN = 0  # it may lack even its regions
    FIRST = 1
    POSTPONED = 2  # its file was out of reach, or no longer held what had been indexed
    FAILED = 3
    CLOSER = 4


# As OR, because SQLite cannot tell from IN or NOT that a query for one of them may use its index.
ABSENT = Q(presence=Presence.MISSING) | Q(presence=Presence.REMOVED) | Q(presence=Presence.LEFT_OUT)
HAS_MOVED = ~Q(former_paths=[])
# Raise it when files or sidecars give more than they did. Every collection then reads its own again.
READING_VERSION = 1
READ_EARLIER = Q(reading_version__lt=READING_VERSION)
UNLOOKED = Q(looked__lt=Looked.CLOSER.value, presence=Presence.PRESENT.value) & ~Q(digest="")


class ImageQuerySet(models.QuerySet["Image"]):
    def present(self) -> "ImageQuerySet":
        return self.filter(presence=Presence.PRESENT)

    def with_partners(self) -> "ImageQuerySet":
        """The present ones and the RAW partners: all the files that are read."""
        return self.filter(presence__in=Presence.of_files())

    def readable(self) -> "ImageQuerySet":
        """Those that have been decoded."""
        return self.present().exclude(digest="")

    def partners(self) -> "ImageQuerySet":
        """Those that have been read."""
        return self.filter(presence=Presence.PARTNER, picture__isnull=False).exclude(digest="")

    def absent(self) -> "ImageQuerySet":
        return self.filter(ABSENT)

    def missing(self) -> "ImageQuerySet":
        """Without those that an admin has forgotten, which are in the trash."""
        return self.filter(presence=Presence.MISSING, removal=None)

    def unreadable(self) -> "ImageQuerySet":
        return self.with_partners().filter(digest="").exclude(error="")


class PathKey(models.BigIntegerField):
    """One of `name_keys`, which is saved as its row's path gives it."""

    def pre_save(self, model_instance: Any, add: bool) -> int | None:
        keys = {"name_key": name_key, "stem_key": stem_key, "shot_key": unusual_shot_key}
        return keys[self.name](model_instance.path)


class Image(models.Model):
    """One file of a collection. All that is derived from its pixels is filed under `digest`."""

    PATH_KEYS = ("name_key", "stem_key", "shot_key")

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="images")
    path = models.TextField()  # below the collection's root, with forward slashes
    name_key = PathKey(null=True)
    stem_key = PathKey(null=True)
    shot_key = PathKey(null=True)
    former_paths = models.JSONField(default=list)  # by which metadata may still name it
    presence = models.CharField(max_length=10, choices=Presence, default=Presence.PRESENT)
    # Whose partner it is, or whose file it was: see `pairing`.
    picture = models.ForeignKey("self", models.SET_NULL, null=True, related_name="partners", db_index=False)
    size = models.BigIntegerField()
    modified = models.BigIntegerField()
    touched = models.BigIntegerField(null=True)  # see `listing.Stamp`

    changed = models.BooleanField(default=True)  # since it was last decoded
    reading_version = models.PositiveSmallIntegerField(default=READING_VERSION)  # see `rereading`
    looked = models.PositiveSmallIntegerField(choices=Looked, default=Looked.UNKNOWN)
    digest = models.CharField(max_length=64, blank=True, db_index=True)  # SHA-256 of the file
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    monochrome = models.BooleanField(default=False)
    error = models.TextField(blank=True)
    outline = models.BinaryField(null=True)  # once it has been removed: see `outlines`

    # Three layers of metadata, each overriding the one before: see `precedence.combine`.
    embedded = models.JSONField(default=dict)
    given = models.JSONField(default=dict)
    edits = models.JSONField(default=dict)
    inherited = models.JSONField(null=True)  # a layer for each copy whose place it took, by that one's id

    labels = models.JSONField(default=list)
    caption = models.TextField(blank=True)
    keywords = models.JSONField(default=list)
    date = models.DateField(null=True)
    split = models.TextField(blank=True)
    fields = models.JSONField(default=dict)
    details = models.JSONField(default=dict)  # see `about`

    objects = ImageQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "path"], name="one_row_per_file")]
        indexes = [
            # Counting a collection's files and finding a file's copies then read no rows.
            models.Index(fields=["collection", "digest", "presence"], name="image_contents"),
            models.Index(fields=["collection", "date"], name="image_dates"),
            models.Index(fields=["presence", "collection"], condition=ABSENT, name="absent_images"),
            # A scan of a few files finds by these what else they bear on.
            models.Index(fields=["collection", "size"], name="image_sizes"),
            models.Index(fields=["collection", "name_key"], name="image_names"),
            models.Index(fields=["collection", "stem_key"], name="image_stems"),
            models.Index(
                fields=["collection", "shot_key"], condition=Q(shot_key__isnull=False), name="shots"
            ),
            models.Index(fields=["picture"], condition=Q(picture__isnull=False), name="partners"),
            models.Index(fields=["collection"], condition=HAS_MOVED, name="moved_images"),
            models.Index(fields=["collection"], condition=Q(inherited__isnull=False), name="keepers"),
            models.Index(fields=["collection", "changed"], condition=Q(changed=True), name="changed_images"),
            models.Index(fields=["collection", "id"], condition=READ_EARLIER, name="read_earlier"),
            models.Index(fields=["collection", "looked", "id"], condition=UNLOOKED, name="unlooked"),
        ]

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        shown = self.picture_id if self.presence == Presence.PARTNER else self.pk
        return reverse("image", args=[self.collection.name, shown])

    @property
    def file(self) -> Path:
        return self.collection.root / self.path

    @property
    def files(self) -> list["Image"]:
        """Its own row, then those of its RAW partners. For many pictures, call `fetch_files` first."""
        partners = [row for row in self.partners.all() if row.presence == Presence.PARTNER and row.digest]
        for row in partners:
            row.collection = self.collection
        return [self, *sorted(partners, key=lambda row: row.path)]

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def about(self) -> Details:
        """With its location, which `Details.shown` leaves out for those who may not know it."""
        return Details.of(self.details)

    @property
    def training_labels(self) -> list[str]:
        return [] if self.split == HELD_OUT else self.labels

    @property
    def description(self) -> str:
        return self.caption[:200] or self.file_name

    @property
    def original_url(self) -> str:
        return reverse("original", args=[self.collection.name, self.pk])

    @property
    def thumbnail_url(self) -> str:
        return self._rendition_url("thumbnail")

    @property
    def preview_url(self) -> str:
        return self._rendition_url("preview")

    def _rendition_url(self, kind: str) -> str:
        # The digest makes an edited file a new address, so browsers may cache each for good.
        return f"{reverse(kind, args=[self.collection.name, self.pk])}?v={self.digest[:10]}"


def fetch_files(images: Iterable[Image]) -> None:
    """Let `files` cost no further query."""
    for batch in batches(images):
        models.prefetch_related_objects(batch, "partners")


class Change(models.Model):
    """An entry of the change log: see `changes`. It outlives the image's row."""

    collection = models.ForeignKey(
        Collection, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="changes"
    )
    image = models.BigIntegerField()
    digest = models.CharField(max_length=64, blank=True)  # as it was before

    class Meta:
        indexes = [models.Index(fields=["collection", "id"], name="changes_in_order")]

    def __str__(self) -> str:
        return f"Change to image {self.image}"


class Removal(Trashable):
    """An image in the trash: removed, or missing and forgotten."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="removal")
    keeper = models.ForeignKey(Image, models.SET_NULL, null=True, related_name="+")  # the copy that was kept

    def __str__(self) -> str:
        return self.image.path


class Words(models.Model):
    """An image's words, for the database's full-text index: see `fulltext`."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True)
    text = models.TextField()

    def __str__(self) -> str:
        return self.text
