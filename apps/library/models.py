from pathlib import Path, PurePosixPath

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse

HELD_OUT = "test"  # the split whose labels neither training nor ranking may read

valid_name = RegexValidator(
    r"^(?!\.+\Z)[^/\\\x00-\x1f]+\Z", "A name cannot contain a slash, or be made of dots alone."
)


class CollectionQuerySet(models.QuerySet["Collection"]):
    def visible_to(self, user: User | AnonymousUser) -> "CollectionQuerySet":
        """The one rule of who may see what."""
        return self if user.is_staff else self.filter(public=True)


class Collection(models.Model):
    class Features(models.TextChoices):
        AUTO = "auto", "The image-text model: search by any words"
        PORTMANTEAU = "portmanteau", "Shapes and colours alone: no download, and words need labels"

    class Labeller(models.TextChoices):
        BETTER = "", "Whichever does better"
        LINEAR = "linear", "The embedding classifier"
        PORTMANTEAU = "portmanteau", "Portmanteau"

    name = models.CharField(max_length=100, unique=True, validators=[valid_name])
    public = models.BooleanField(default=False)
    folder = models.TextField(blank=True)  # indexed in place; blank when the data folder holds the originals
    archive = models.TextField(blank=True)  # waiting to be unpacked
    is_sample = models.BooleanField(default=False)
    labels_from_folders = models.BooleanField(default=False)
    features = models.CharField(max_length=20, choices=Features, default=Features.AUTO)
    labeller = models.CharField(max_length=20, choices=Labeller, blank=True)
    vocabulary = models.JSONField(default=list, blank=True)  # empty for the built-in concepts
    created = models.DateTimeField(auto_now_add=True)

    objects = CollectionQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("search", args=[self.name])

    @property
    def subject(self) -> str:
        """What this collection's runs are filed under."""
        return f"collection-{self.pk}"

    @property
    def storage(self) -> Path:
        """Where the data folder keeps what cannot be rebuilt."""
        return settings.DATA_FOLDER / "originals" / str(self.pk)

    @property
    def root(self) -> Path:
        return Path(self.folder) if self.folder else self.storage / "images"

    @property
    def metadata_file(self) -> Path:
        """The copy of the metadata that the admin gave."""
        return self.storage / "metadata.csv"

    @property
    def archived_metadata_file(self) -> Path:
        """Metadata that came with the pictures, used unless the admin gives other."""
        return self.storage / "archived-metadata.csv"


class ImageQuerySet(models.QuerySet["Image"]):
    def readable(self) -> "ImageQuerySet":
        """Those that have been decoded."""
        return self.exclude(digest="")

    def unreadable(self) -> "ImageQuerySet":
        return self.exclude(error="")


class Image(models.Model):
    """One file of a collection. All that is derived from its pixels is filed under `digest`."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="images")
    path = models.TextField()  # below the collection's root, with forward slashes
    size = models.BigIntegerField()
    modified = models.BigIntegerField()  # nanoseconds

    changed = models.BooleanField(default=True)  # since it was last decoded
    digest = models.CharField(max_length=64, blank=True, db_index=True)  # SHA-256 of the file
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    labels = models.JSONField(default=list)
    caption = models.TextField(blank=True)
    split = models.TextField(blank=True)
    fields = models.JSONField(default=dict)

    objects = ImageQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "path"], name="one_row_per_file")]

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        return reverse("image", args=[self.collection.name, self.pk])

    @property
    def file(self) -> Path:
        return self.collection.root / self.path

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def training_labels(self) -> list[str]:
        return [] if self.split == HELD_OUT else self.labels

    @property
    def description(self) -> str:
        return self.caption[:200] or self.file_name

    @property
    def thumbnail_url(self) -> str:
        return self._rendition_url("thumbnail")

    @property
    def preview_url(self) -> str:
        return self._rendition_url("preview")

    def _rendition_url(self, kind: str) -> str:
        # The digest makes an edited file a new address, so browsers may cache each for good.
        return f"{reverse(kind, args=[self.collection.name, self.pk])}?v={self.digest[:8]}"


class Notice(models.Model):
    """Something that the last import could not use and that has no image row to say so."""

    class Origin(models.TextChoices):
        ARCHIVE = "archive"
        FOLDER = "folder"
        METADATA = "metadata"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="notices")
    origin = models.CharField(max_length=10, choices=Origin)
    path = models.TextField()
    reason = models.TextField()

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"
