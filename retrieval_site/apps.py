from importlib import import_module

from django.apps import AppConfig
from django.conf import settings


class SiteConfig(AppConfig):
    name = "retrieval_site"

    def ready(self) -> None:
        if settings.REDIS_URL:
            import_module("retrieval_site.celery")
            import_module("apps.jobs.tasks")
