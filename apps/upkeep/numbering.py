"""Files are kept under their rows' ids. A new row must not get an id under which some have been left."""

from django.apps import apps
from django.conf import settings
from django.db.models import Model

from apps.snapshots import skip_ids

NUMBERED = {
    "library.Collection": ("originals/*", "derived/models/*", "derived/indexes/*"),
    "library.MetadataTable": ("originals/*/metadata/*",),
    "library.Upload": ("originals/*/incoming/*",),
    "evaluation.Report": ("originals/reports/*",),
}


def skip_taken_ids(*labels: str) -> None:
    for label in labels:
        names = (path.name for pattern in NUMBERED[label] for path in settings.DATA_FOLDER.glob(pattern))
        ids = (int(name) for name in names if name.isdecimal() and len(name) < 16)
        skip_ids(apps.get_model(label), max(ids, default=0))


def before_saving(instance: Model, **_: object) -> None:
    if instance.pk is None:
        skip_taken_ids(instance._meta.label)
