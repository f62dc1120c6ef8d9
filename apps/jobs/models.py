from collections.abc import Callable

from django.db import models

Report = Callable[[int, int], None]  # takes how much is done, and of how much


class State(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Run(models.Model):
    """A piece of work made of jobs, such as one import. Runs with one subject go one after another."""

    subject = models.CharField(max_length=100, db_index=True)
    title = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING, db_index=True)
    error = models.TextField(blank=True)
    served = models.DateTimeField(auto_now_add=True)  # when a worker last took one of its jobs

    def __str__(self) -> str:
        return f"Run {self.pk} on {self.subject}"


class Job(models.Model):
    """One short, repeatable call. Jobs of a stage may run side by side, once earlier stages are done."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="jobs")
    stage = models.PositiveSmallIntegerField()
    handler = models.CharField(max_length=200)
    arguments = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)

    attempts = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    lease_ends = models.DateTimeField(null=True)

    activity = models.CharField(max_length=100)
    unit = models.CharField(max_length=20, blank=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    started = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["run", "state", "stage"])]

    def __str__(self) -> str:
        return f"{self.activity} (job {self.pk})"

    def report(self, done: int, total: int) -> None:
        """Note progress, from any thread. The runner saves it with the next heartbeat."""
        self.done, self.total = done, total
