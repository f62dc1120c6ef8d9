from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import pre_save

from apps.command import upgraded


class UpkeepConfig(AppConfig):
    name = "apps.upkeep"

    def ready(self) -> None:
        from apps.upkeep import numbering

        for label in ("library.Collection", "evaluation.Report"):
            pre_save.connect(numbering.before_saving, label)
        upgraded.connect(_upgrade_indexes)


def _upgrade_indexes(**_: object) -> None:
    """The pipeline takes long to import, and most processes never need it."""
    import_module("apps.upkeep.rebuilding").upgrade_indexes()
