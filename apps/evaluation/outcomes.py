"""How each report's run ended. The report keeps a copy, because backups hold no runs."""

from typing import Any

from django.db.models import CharField, OuterRef, QuerySet, Subquery, Value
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


def keep_outcomes(subject: str, **_: object) -> None:
    if subject.startswith("report-"):
        reports = Report.with_trashed.filter(pk=int(subject.removeprefix("report-")))
        for state, error in (
            with_outcomes(reports).exclude(run_state=None).values_list("run_state", "run_error")
        ):
            reports.update(state=state, error=error)


def outcome_of(report: Any) -> tuple[State, str]:
    """The state and the error of one of `with_outcomes`."""
    if report.run_state:
        return State(report.run_state), report.run_error
    if report.state == State.RUNNING:
        return State.FAILED, INTERRUPTED
    return State(report.state), report.error
