"""How each report's run ended. The report keeps a copy, because backups hold no runs."""

from contextlib import suppress
from typing import Any

from django.db import OperationalError
from django.db.models import CharField, F, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Cast, Concat

from apps.evaluation.models import Report
from apps.jobs.models import Run, State

INTERRUPTED = "It was interrupted. Start another."


def with_outcomes(reports: QuerySet[Report]) -> QuerySet[Any]:
    """Adds the `run_state` and `run_error` of each one's last run, which are None if it has none."""
    subject = Concat(Value("report-"), Cast(OuterRef("pk"), CharField()))
    last = Run.objects.filter(subject=subject).order_by("-pk")[:1]
    return reports.annotate(
        run_state=Subquery(last.values("state")), run_error=Subquery(last.values("error"))
    )


def keep_outcomes(**_: object) -> None:
    unfinished = with_outcomes(Report.with_trashed.exclude(state=State.DONE)).filter(run_state__isnull=False)
    with suppress(OperationalError):  # a busy database must fail no job, and the queue's next move comes here
        for report in unfinished.exclude(state=F("run_state")).only("pk"):
            Report.with_trashed.filter(pk=report.pk).update(state=report.run_state, error=report.run_error)


def outcome_of(report: Any) -> tuple[State, str]:
    """The state and the error of one of `with_outcomes`."""
    if report.run_state:
        return State(report.run_state), report.run_error
    if report.state == State.RUNNING:
        return State.FAILED, INTERRUPTED
    return State(report.state), report.error
