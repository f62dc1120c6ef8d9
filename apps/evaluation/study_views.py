"""Running user studies, and taking part in them."""

import secrets

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.roles import admin_required
from apps.evaluation import studies
from apps.evaluation.forms import RoundForm, StudyForm
from apps.evaluation.models import Study, Trial
from apps.indexing.generations import Generation
from apps.library.access import requested_ids, visible_collection
from apps.library.spreadsheets import csv_download
from apps.search.query.schema import searchable
from lookalike.errors import UserError


@admin_required
@require_POST
def change(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    for action, is_open in (("close", False), ("reopen", True)):
        collection.studies.filter(pk__in=requested_ids(request.POST, action)).update(is_open=is_open)
    if (form := StudyForm(request.POST)).is_valid():
        collection.studies.create(**form.cleaned_data)
    return redirect("evaluate", name)


@admin_required
def download(request: HttpRequest, name: str, pk: int) -> HttpResponseBase:
    study = get_object_or_404(visible_collection(request, name).studies, pk=pk)
    return csv_download(f"study-{pk}.csv", studies.as_rows(study))


def take_part(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    """Open to all who may see the collection. A participant is a random code, not an account."""
    study = get_object_or_404(visible_collection(request, name).studies, pk=pk, is_open=True)
    participant = request.session.setdefault("participant", secrets.token_hex(4))
    context: dict[str, object] = {"study": study, "most_wrong": studies.MOST_WRONG_GUESSES}
    try:
        generation = searchable(study.collection)
        trial = studies.current_trial(study, generation, participant)
        targets, page = studies.pictures(trial)
        context |= {
            "trial": trial,
            "targets": targets,
            "page": page,
            "guessed_wrong": not set(trial.wrong_guesses).isdisjoint(trial.page),
            "allowed": studies.allowed_rounds(trial),
        }
        if request.method == "POST":
            _play(request, trial, generation)
            return redirect(study)
    except UserError as error:
        context["error"] = str(error)
    finished = study.trials.filter(participant=participant, finished=True)
    return render(
        request,
        "evaluation/study.html",
        context | {"done": finished.count(), "last": finished.order_by("pk").last()},
    )


def _play(request: HttpRequest, trial: Trial, generation: Generation) -> None:
    if request.POST.get("turn") != trial.turn:  # an old page, sent again
        return
    is_finding, form = trial.study.kind == Study.Kind.FINDING, RoundForm(request.POST)
    if is_finding:
        form.full_clean()
        text, weight = form.cleaned_data.get("text", trial.text), form.cleaned_data.get("weight")
        studies.keep_entries(trial, requested_ids(request.POST, "liked"), text, weight)
    if chosen := requested_ids(request.POST, "choice"):
        studies.choose(trial, generation, chosen[0])
    elif is_finding:
        for name, errors in form.errors.items():
            raise UserError(f"{form[name].label}: {errors[0]}")
        studies.next_round(trial, generation)
