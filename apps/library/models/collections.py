from pathlib import Path
from typing import ClassVar

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.core.validators import RegexValidator
from django.db import models, transaction
from django.db.models import Q
from django.urls import reverse

from apps.library.trash import Trashable, UntrashedManager
from apps.library.typed_text import NameField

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

    exclusions = models.JSONField(default=list, blank=True)  # patterns, as in a .gitignore
    needs_full_scan = models.BooleanField(default=False)
    field_names = models.JSONField(default=list, blank=True)  # of its images' metadata
    labels_from_folders = models.BooleanField(default=False)
    renames = models.JSONField(default=dict, blank=True)  # a case-folded label's new name
    vocabulary = models.JSONField(default=list, blank=True)  # empty for the built-in concepts
    features = models.CharField(max_length=20, choices=Features, default=Features.AUTO)
    model = models.TextField(blank=True)  # blank for the site's
    labeller = models.CharField(max_length=20, choices=Labeller, blank=True)
    closer_look = models.BooleanField(default=True)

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
    def looks_closer(self) -> bool:
        return self.closer_look and settings.CLOSER_LOOK

    @property
    def access(self) -> str:
        return "Public" if self.public else "Shared" if self.members.exists() else "Private"
