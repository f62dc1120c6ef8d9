from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.core.validators import RegexValidator
from django.db import models, transaction
from django.db.models import Q
from django.urls import reverse

from apps.library.name_keys import name_key, stem_key
from apps.library.trash import Trashable, UntrashedManager
from apps.library.typed_text import NameField
from lookalike.metadata.details import Details

HELD_OUT = "test"  # the split whose labels neither training nor ranking may read
FOLDER = "folder"  # the origin of the notices on what a folder holds besides pictures

valid_name = RegexValidator(
    r"^(?!\.+\Z)[^/\\\x00-\x1f]+\Z", "A name cannot contain a slash, or be made of dots alone."
)


class CollectionManager(UntrashedManager["Collection"]):
    def get_queryset(self) -> models.QuerySet["Collection"]:
        return super().get_queryset().filter(deleted=False)

    def visible_to(self, user: User | AnonymousUser) -> models.QuerySet["Collection"]:
        """The one rule of who may see what."""
        if user.is_staff:
            return self.all()
        if not isinstance(user, User):
            return self.filter(public=True)
        return self.filter(Q(public=True) | Q(pk__in=self.filter(members=user).values("pk")))


class Collection(Trashable):
    class Features(models.TextChoices):
        AUTO = "auto", "The image-text model: search by any words"
        PORTMANTEAU = "portmanteau", "Shapes and colours alone: no download, and words need labels"

    class Labeller(models.TextChoices):
        BETTER = "", "Whichever does better"
        LINEAR = "linear", "The embedding classifier"
        PORTMANTEAU = "portmanteau", "Portmanteau"

    name = NameField(max_length=100, unique=True, validators=[valid_name])
    public = models.BooleanField(default=False)
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="collections")
    shows_location = models.BooleanField(default=False)  # to those who are neither admins nor members
    folder = models.TextField(blank=True)  # indexed in place; blank when the data folder holds the originals
    is_sample = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    former_name = models.CharField(max_length=100, blank=True)  # while it is in the trash
    deleted = models.BooleanField(default=False)  # for good, and still being cleared away

    needs_full_scan = models.BooleanField(default=False)
    field_names = models.JSONField(default=list, blank=True)  # of its images' metadata
    labels_from_folders = models.BooleanField(default=False)
    renames = models.JSONField(default=dict, blank=True)  # a case-folded label's new name
    vocabulary = models.JSONField(default=list, blank=True)  # empty for the built-in concepts
    features = models.CharField(max_length=20, choices=Features, default=Features.AUTO)
    model = models.TextField(blank=True)  # blank for the site's
    labeller = models.CharField(max_length=20, choices=Labeller, blank=True)

    objects: ClassVar[CollectionManager] = CollectionManager()

    def __str__(self) -> str:
        return self.former_name or self.name

    def get_absolute_url(self) -> str:
        return reverse("search", args=[self.name])

    def trash(self) -> None:
        """Its name is free again, and no other collection can have one with a slash."""
        self.former_name, self.name = self.name, f"/{self.pk}"
        with transaction.atomic():
            self.save(update_fields=["name", "former_name"])
            super().trash()

    def ask_for_full_scan(self) -> None:
        """Make the next scan look at every file and read every table, whatever it is given."""
        Collection.objects.filter(pk=self.pk).update(needs_full_scan=True)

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
    def replaced(self) -> Path:
        """Originals that a new version of an archive has changed or dropped, named by their hashes."""
        return self.storage / "replaced"

    @property
    def model_name(self) -> str:
        return self.model or settings.MODEL

    @property
    def access(self) -> str:
        return "Public" if self.public else "Shared" if self.members.exists() else "Private"


class Presence(models.TextChoices):
    PRESENT = "present"
    MISSING = "missing"  # its file has gone, perhaps for a while; what people said of it is kept
    REMOVED = "removed"  # by an admin; the row stays, so that a rescan does not bring it back


# As OR, because SQLite cannot tell from IN or NOT that a query for one of the two may use its index.
ABSENT = Q(presence=Presence.MISSING) | Q(presence=Presence.REMOVED)
HAS_MOVED = ~Q(former_paths=[])


class ImageQuerySet(models.QuerySet["Image"]):
    def present(self) -> "ImageQuerySet":
        return self.filter(presence=Presence.PRESENT)

    def readable(self) -> "ImageQuerySet":
        """Those that have been decoded."""
        return self.present().exclude(digest="")

    def absent(self) -> "ImageQuerySet":
        return self.filter(ABSENT)

    def missing(self) -> "ImageQuerySet":
        """Without those that an admin has forgotten, which are in the trash."""
        return self.filter(presence=Presence.MISSING, removal=None)

    def unreadable(self) -> "ImageQuerySet":
        return self.present().filter(digest="").exclude(error="")


class PathKey(models.BigIntegerField):
    """One of `name_keys`, which is saved as its row's path gives it."""

    def pre_save(self, model_instance: Any, add: bool) -> int:
        return {"name_key": name_key, "stem_key": stem_key}[self.name](model_instance.path)


class Image(models.Model):
    """One file of a collection. All that is derived from its pixels is filed under `digest`."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="images")
    path = models.TextField()  # below the collection's root, with forward slashes
    name_key = PathKey(null=True)
    stem_key = PathKey(null=True)
    former_paths = models.JSONField(default=list)  # by which metadata may still name it
    presence = models.CharField(max_length=10, choices=Presence, default=Presence.PRESENT)
    size = models.BigIntegerField()
    modified = models.BigIntegerField()
    touched = models.BigIntegerField(null=True)  # see `listing.Stamp`

    changed = models.BooleanField(default=True)  # since it was last decoded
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
            models.Index(fields=["collection"], condition=HAS_MOVED, name="moved_images"),
            models.Index(fields=["collection"], condition=Q(inherited__isnull=False), name="keepers"),
            models.Index(fields=["collection", "changed"], condition=Q(changed=True), name="changed_images"),
        ]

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
    def thumbnail_url(self) -> str:
        return self._rendition_url("thumbnail")

    @property
    def preview_url(self) -> str:
        return self._rendition_url("preview")

    def _rendition_url(self, kind: str) -> str:
        # The digest makes an edited file a new address, so browsers may cache each for good.
        return f"{reverse(kind, args=[self.collection.name, self.pk])}?v={self.digest[:10]}"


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


class DroppedLabel(Trashable):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    name = models.TextField()
    pictures = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.name


class Words(models.Model):
    """An image's words, for the database's full-text index: see `fulltext`."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True)
    text = models.TextField()

    def __str__(self) -> str:
        return self.text


class Notice(models.Model):
    """Something that an import met and that has no image row to speak for it."""

    class Outcome(models.TextChoices):
        SKIPPED = "skipped"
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
