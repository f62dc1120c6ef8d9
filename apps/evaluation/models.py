from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.library.models import Collection


class Representation(models.TextChoices):
    EMBEDDINGS = "embeddings", "The image-text model's embeddings"
    PORTMANTEAU = "portmanteau", "Portmanteau histograms"
    PAPER = "paper", "The paper's: 1,024 SIFT words and 100 LDA topics"


class Report(models.Model):
    """One evaluation, of a collection or of a file of features. Each part is empty until its job ends."""

    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="reports")
    title = models.TextField()
    protocol = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)

    images = models.JSONField(default=list)  # the id of each evaluated row
    retrieval = models.JSONField(default=dict)  # a RetrievalReport
    fusions = models.JSONField(default=list)  # of FusionResult

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.pk])

    @property
    def subject(self) -> str:
        return f"report-{self.pk}"

    @property
    def storage(self) -> Path:
        """Where uploaded feature files are kept."""
        return settings.DATA_FOLDER / "originals" / "reports" / str(self.pk)
