import shutil
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.jobs.models import Run, State
from apps.library.models import Collection
from apps.library.trash import Trashable


class Representation(models.TextChoices):
    EMBEDDINGS = "embeddings", "The image-text model's embeddings (its summary of each picture)"
    PORTMANTEAU = "portmanteau", "Portmanteau histograms (counts of shapes and colours)"
    PAPER = "paper", "The paper's: 1,024 SIFT words (small shapes) and 100 LDA topics (caption themes)"


class Report(Trashable):
    """One evaluation, of a collection or of a file of features. Each part is empty until its job ends."""

    collection = models.ForeignKey(Collection, models.CASCADE, null=True, related_name="reports")
    title = models.TextField()
    protocol = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)  # see `outcomes`
    error = models.TextField(blank=True)

    images = models.JSONField(default=list)  # the id of each evaluated row
    retrieval = models.JSONField(default=dict)  # a RetrievalReport
    fusions = models.JSONField(default=list)  # of FusionResult
    feedback = models.JSONField(default=dict)  # a Simulation, and whether it is `optimistic`

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.pk])

    def erase(self) -> None:
        Run.objects.filter(subject=self.subject).delete()
        shutil.rmtree(self.storage, ignore_errors=True)
        super().erase()

    @property
    def subject(self) -> str:
        return f"report-{self.pk}"

    @property
    def storage(self) -> Path:
        """Where uploaded files are kept."""
        return settings.DATA_FOLDER / "originals" / "reports" / str(self.pk)


class Study(models.Model):
    class Kind(models.TextChoices):
        PREFERENCE = "preference", "Blind preference among six"
        FINDING = "finding", "Find this picture"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="studies")
    kind = models.CharField(max_length=20, choices=Kind)
    rounds = models.PositiveSmallIntegerField()
    is_open = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.get_kind_display()

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.collection.name, self.pk])


class Trial(models.Model):
    """One participant and one target. Images are plain ids, so that removing one loses no result."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="trials")
    participant = models.CharField(max_length=16)
    began = models.DateTimeField(auto_now_add=True)
    target = models.BigIntegerField()
    page = models.JSONField(default=list)  # what is on show
    sources = models.JSONField(default=list)  # in a preference study, what retrieved each of those
    rounds = models.JSONField(default=list)  # in a finding study, the ids shown and picked
    picks = models.JSONField(default=list)  # on the page that is on show
    wrong_guesses = models.JSONField(default=list)  # the ids that were taken for the target
    text = models.TextField(blank=True)
    weight = models.FloatField(default=0.5)
    system = models.CharField(max_length=40, blank=True)  # in use, or preferred
    won = models.BooleanField(default=False)
    finished = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Trial {self.pk}"

    @property
    def turn(self) -> str:
        return f"{self.pk}-{len(self.rounds)}"
