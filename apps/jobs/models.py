from django.db import models, transaction
from django.db.models import F


class Unwanted(BaseException):
    """Stops a job whose run has ended. Not an Exception, so that no handler blames it on a file."""


class State(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class RunQuerySet(models.QuerySet["Run"]):
    def under_way(self) -> "RunQuerySet":
        """Runs that have not ended, in the order in which each subject's are served."""
        order = "background", "spare", F("due").asc(nulls_first=True), "pk"
        return self.filter(state=State.RUNNING).order_by(*order)

    @transaction.atomic
    def delete(self) -> tuple[int, dict[str, int]]:
        """Lock the runs before their jobs, as workers do. The other order can deadlock with one."""
        list(self.select_for_update().order_by("pk").values_list("pk"))
        return super().delete()


class Run(models.Model):
    """A piece of work made of jobs, such as one import. A subject's runs in one lane never overlap."""

    subject = models.CharField(max_length=100, db_index=True)
    title = models.TextField(blank=True)
    background = models.BooleanField(default=False)  # its lane
    spare = models.BooleanField(default=False)  # a background run that has only what time others leave
    due = models.DateTimeField(null=True)  # when a background run may start; None once it has
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING, db_index=True)
    error = models.TextField(blank=True)
    first_jobs = models.JSONField(default=list)  # what a retry starts with
    workers = models.JSONField(default=dict)  # how many jobs each process finished
    created = models.DateTimeField(auto_now_add=True)
    ended = models.DateTimeField(null=True)
    served = models.DateTimeField(auto_now_add=True)  # when a worker last took one of its jobs

    objects = RunQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Run {self.pk} on {self.subject}"


class Job(models.Model):
    """One short, repeatable call. Jobs of a stage may run side by side, once earlier stages are done."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="jobs")
    stage = models.PositiveSmallIntegerField()
    handler = models.CharField(max_length=200)  # a key of handlers.py
    arguments = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)

    attempts = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    lease_ends = models.DateTimeField(null=True)
    offered = models.DateTimeField(null=True)  # when its id last went to Celery

    activity = models.CharField(max_length=100)
    unit = models.CharField(max_length=20, blank=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    started = models.DateTimeField(null=True)

    wanted = True  # until a heartbeat finds that the run has ended or the lease is lost

    class Meta:
        indexes = [models.Index(fields=["run", "state", "stage"])]

    def __str__(self) -> str:
        return f"{self.activity} (job {self.pk})"

    @property
    def process(self) -> str:
        """The `pid@host` that holds the job."""
        return self.worker.split("@", 1)[-1]

    def report(self, done: int, total: int) -> None:
        """Note progress, from any thread. The runner saves it with the next heartbeat.

        This is also where a cancelled job stops.
        """
        if not self.wanted:
            raise Unwanted
        self.done, self.total = done, total
