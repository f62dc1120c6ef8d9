from django.apps import AppConfig
from django.db.models.signals import post_migrate


class LibraryConfig(AppConfig):
    name = "apps.library"

    def ready(self) -> None:
        from apps.library.changes import install_triggers

        post_migrate.connect(install_triggers, self)
