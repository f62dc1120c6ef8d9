from django.db import models


class Identity(models.Model):
    """The one row that ties this database to its data folder: see `apps.data_folder`."""

    token = models.CharField(max_length=32, primary_key=True)
    ancestors = models.JSONField(default=dict)  # for each site that this one was restored from, as of when
    unpacking = models.BooleanField(default=False)  # a restore has begun to write files, and loaded no rows
    rebuilding = models.CharField(max_length=64, blank=True)  # the backup whose indexes it has yet to build

    def __str__(self) -> str:
        return self.token
