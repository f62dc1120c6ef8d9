"""Running user studies, and taking part in them."""

import secrets

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.roles import admin_required
from apps.evaluation import studies
from apps.evaluation.forms import RoundForm, StudyForm
from apps.library.access import requested_ids, visible_collection
from apps.library.spreadsheets import csv_download
from apps.search.schema import searchable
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
    context: dict[str, object] = {"study": study}
    try:
        generation = searchable(study.collection)
        trial = studies.current_trial(study, generation, participant)
        targets, page = studies.pictures(trial)
        context |= {
            "trial": trial,
            "targets": targets,
            "page": page,
            "allowed": studies.allowed_rounds(trial),
        }
        if request.method == "POST":
            form = RoundForm(request.POST)
            if form.is_valid() and form.cleaned_data["turn"] == trial.turn:  # not an old page, sent again
                if chosen := requested_ids(request.POST, "choice"):
                    studies.choose(trial, chosen[0])
                elif study.kind == study.Kind.FINDING:
                    liked = requested_ids(request.POST, "liked")
                    studies.next_round(
                        trial, generation, liked, form.cleaned_data["text"], form.cleaned_data["weight"] or 0
                    )
            return redirect(study)
    except UserError as error:
        context["error"] = str(error)
    finished = study.trials.filter(participant=participant, finished=True)
    return render(
        request,
        "evaluation/study.html",
        context | {"done": finished.count(), "last": finished.order_by("pk").last()},
    )
