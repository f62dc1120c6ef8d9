"""Importing a collection once, and giving later tests their own copy of the rows and files that this made."""

import json
import shutil
import uuid

from django.apps import apps
from django.conf import settings
from django.core import serializers
from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone

from apps.data_folder import IDENTITY_FILE
from apps.indexing.models import LiveIndex
from apps.library.models import Change, Collection, Image


class SavedImport:
    """All that the site holds now. `home` is the test's folder, which holds the pictures."""

    def __init__(self, home, keep_in):
        self._models = [
            each for app in ("library", "indexing", "jobs") for each in apps.all_models[app].values()
        ]
        rows = [row for model in self._models for row in model._base_manager.all()]
        self._rows, self._home = serializers.serialize("json", rows), _in_json(home)
        self._data = shutil.copytree(settings.DATA_FOLDER, keep_in / "data")
        (self._data / IDENTITY_FILE).unlink()  # each site has its own

    def restore(self, home):
        """Into an empty site. Returns the collection."""
        shutil.copytree(self._data, settings.DATA_FOLDER, dirs_exist_ok=True)
        with transaction.atomic(), connection.cursor() as cursor:
            for row in serializers.deserialize("json", self._rows.replace(self._home, _in_json(home))):
                row.save()
            for statement in connection.ops.sequence_reset_sql(no_style(), self._models):
                cursor.execute(statement)
            Change.objects.all().delete()  # which the triggers have just logged
            # The process remembers answers by these two, and must not take a copy for an earlier one.
            LiveIndex.objects.update(name=uuid.uuid4().hex)
            Collection.objects.update(created=timezone.now())
            for image in Image.objects.select_related("collection"):
                Image.objects.filter(pk=image.pk).update(touched=image.file.stat().st_ctime_ns)
        return Collection.objects.get()


def _in_json(path):
    return json.dumps(str(path), ensure_ascii=False).strip('"')
