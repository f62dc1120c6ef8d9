"""Starting evaluations and reading their reports. For admins."""

import shutil

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.roles import admin_required
from apps.evaluation import experiments, exports
from apps.evaluation.figures import RetrievalFigures, found_rates
from apps.evaluation.forms import EvaluationForm, StudyForm
from apps.evaluation.models import Report
from apps.evaluation.outcomes import outcome_of, with_outcomes
from apps.evaluation.studies import MOST_WRONG_GUESSES, tallies
from apps.indexing.deleting import cancel_runs
from apps.jobs.models import State
from apps.jobs.progress import present_run, progress_of
from apps.library.access import visible_collection
from apps.library.files.writing import replacing
from apps.library.spreadsheets import csv_download
from lookalike.errors import UserError


@admin_required
def evaluate(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    form = EvaluationForm(request.POST if request.method == "POST" else None, request.FILES or None)
    if form.is_valid():
        try:
            file = form.cleaned_data.pop("searcher")
            plan = experiments.Plan(searcher=file.read() if file else b"", **form.cleaned_data)
            return redirect(experiments.evaluate_collection(collection, plan)[0])
        except UserError as error:
            form.add_error(None, str(error))
    context = {
        "collection": collection,
        "form": form,
        "reports": _listed(collection=collection),
        "most_wrong": MOST_WRONG_GUESSES,
        "study_form": StudyForm(),
        "studies": [(study, tallies(study)) for study in collection.studies.order_by("-pk")],
    }
    return render(request, "evaluation/evaluate.html", context)


@admin_required
def evaluate_files(request: HttpRequest) -> HttpResponse:
    if not (files := request.FILES.getlist("files")):
        return render(request, "evaluation/files.html", {"reports": _listed(collection=None)})
    report = Report.objects.create(title=str(max(files, key=lambda file: file.size or 0).name))
    for file in files:
        with replacing(report.storage / str(file.name)) as stream:
            shutil.copyfileobj(file, stream)
    experiments.evaluate_file(report, report.storage)
    return redirect(report)


@admin_required
def report(request: HttpRequest, pk: int) -> HttpResponse:
    shown = _report(pk)
    run = present_run(shown.subject)
    context = {
        "report": shown,
        "collection": shown.collection,
        "progress": progress_of(run) if run and run.state == State.RUNNING else None,
        "error": outcome_of(shown)[1],
        "found_rates": found_rates(shown),
        "optimistic": exports.OPTIMISTIC,
        "figures": shown.retrieval
        and RetrievalFigures(shown, request.GET.getlist("class"), request.GET.get("query", "")),
    }
    return render(request, "evaluation/report.html", context)


@admin_required
def download(request: HttpRequest, pk: int, kind: str) -> HttpResponseBase:
    shown = _report(pk)
    if kind == "csv":
        return csv_download(f"report-{pk}.csv", exports.as_rows(shown))
    headers = {"Content-Disposition": f'attachment; filename="report-{pk}.json"'}
    return JsonResponse(exports.as_json(shown), headers=headers)


@admin_required
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    shown = _report(pk)
    cancel_runs(shown.subject)
    shown.trash()
    messages.success(request, "The report is in the trash.")
    return redirect("evaluate", shown.collection.name) if shown.collection else redirect("evaluate_files")


def _report(pk: int) -> Report:
    return get_object_or_404(with_outcomes(Report.objects.all()), pk=pk, collection__trashed=None)


def _listed(**where: object) -> list[tuple[Report, State, str]]:
    reports = with_outcomes(Report.objects.filter(**where)).defer(
        "images", "retrieval", "fusions", "feedback"
    )
    return [(each, *outcome_of(each)) for each in reports.order_by("-pk")]
