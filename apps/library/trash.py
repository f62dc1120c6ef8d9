"""What is deleted by a click waits in the trash, whole and out of sight, until it is restored or erased."""

from datetime import datetime, timedelta
from typing import ClassVar, Self, TypeVar

from django.db import models
from django.utils import timezone

KEPT_FOR = timedelta(days=30)

Row = TypeVar("Row", bound=models.Model)


class UntrashedManager(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(trashed=None)


class Trashable(models.Model):
    """`objects` and related managers leave out what is in the trash. Joins do not."""

    trashed = models.DateTimeField(null=True, editable=False)

    objects: ClassVar[UntrashedManager[Self]] = UntrashedManager()
    with_trashed: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True

    @property
    def expires(self) -> datetime | None:
        return self.trashed and self.trashed + KEPT_FOR

    def trash(self) -> None:
        self.trashed = timezone.now()
        self.save(update_fields=["trashed"])

    def restore(self) -> None:
        self.trashed = None
        self.save(update_fields=["trashed"])

    def erase(self) -> None:
        """Delete it for good, with its files. A worker calls this, holding `originals_lock`."""
        self.delete()
