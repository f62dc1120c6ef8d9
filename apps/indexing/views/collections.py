"""The list of collections, and each one's settings."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.roles import admin_required
from apps.indexing import closer_look, pipeline
from apps.indexing.extract import backlog
from apps.indexing.status import status_of
from apps.indexing.trash import trash_collection
from apps.indexing.views.forms import DetailsForm, NewCollectionForm
from apps.library.access import visible_collection
from apps.library.ingest.scanning import distrust_stamps
from apps.library.models import Collection


def home(request: HttpRequest) -> HttpResponse:
    collections = Collection.objects.visible_to(request.user).order_by("name")
    cards = [
        (status_of(each, with_learning=request.user.is_staff), each.images.readable().order_by("digest")[:3])
        for each in collections
    ]
    context = {
        "cards": cards,
        "busy": any(status.progress for status, _ in cards),
        "has_sample": any(each.is_sample for each in collections),
        "form": NewCollectionForm(),
    }
    return render(request, "indexing/home.html", context)


def status(request: HttpRequest, name: str) -> HttpResponse:
    found = status_of(visible_collection(request, name), with_learning="learning" in request.GET)
    context = {"status": found, "seen": request.GET.get("seen", "")}
    return render(request, "indexing/_status.html", {**context, "polled": True})


@admin_required
def manage(request: HttpRequest, name: str) -> HttpResponse:
    # The form gets a copy of its own, because validation changes it.
    form = DetailsForm(request.POST or None, instance=visible_collection(request, name))
    if form.is_stale:
        context = {"form": DetailsForm(instance=visible_collection(request, name)), "stale": True}
        return admin_page(request, name, "manage", context, failed=True)
    if form.is_valid():
        collection = form.save()
        if {"labels_from_folders", "exclusions", "features", "model", "moved_to"} & set(form.changed_data):
            collection.ask_for_full_scan()
            pipeline.start_import(collection)
        if "closer_look" in form.changed_data:
            closer_look.restart(collection)
        messages.success(request, "The settings are saved.")
        return redirect("manage", collection.name)
    return admin_page(request, name, "manage", {"form": form}, failed=bool(form.errors))


@admin_required
@require_POST
def rescan(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    if "reread" in request.POST:
        distrust_stamps(collection)
        backlog.forgive(collection)
    pipeline.start_import(collection)
    return redirect(collection)


@admin_required
def delete(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    if request.method != "POST":
        return render(request, "indexing/delete.html", {"collection": collection})
    trash_collection(collection)
    messages.success(request, f"{name} is in the trash.")
    return redirect("home")


def admin_page(
    request: HttpRequest, name: str, page: str, context: dict, *, failed: bool = False
) -> HttpResponse:
    """One of the tabs that look after a collection."""
    collection = visible_collection(request, name)
    context = {
        "collection": collection,
        "status": status_of(collection),
        "is_watched": settings.WATCH,
        **context,
    }
    return render(request, f"indexing/{page}.html", context, status=400 if failed else 200)
