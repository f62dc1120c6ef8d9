"""Bringing pictures in, and what became of them."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.accounts.roles import admin_required
from apps.indexing import pipeline
from apps.indexing.status import file_counts
from apps.indexing.views.collections import admin_page
from apps.indexing.views.forms import NewCollectionForm
from apps.library import removal
from apps.library.access import visible_collection
from apps.library.id_arrays import ids_of
from apps.library.ingest import report, uploads
from apps.library.ingest.sources import free_name
from apps.library.models import Collection
from lookalike.errors import UserError


@admin_required
def upload(request: HttpRequest) -> HttpResponse:
    form = NewCollectionForm(request.POST if request.method == "POST" else None, request.FILES or None)
    try:
        if form.is_valid():
            collection = form.save()
            if form.cleaned_data["first_file"]:
                return JsonResponse({"address": reverse("add_pictures", args=[collection.name])})
            return _import(request, collection)
    except UserError as error:
        form.add_error(None, str(error))
    if request.POST.get("first_file"):
        return JsonResponse(
            {"detail": " ".join(str(error) for each in form.errors.values() for error in each)}, status=400
        )
    return render(request, "indexing/upload.html", {"form": form}, status=400 if form.errors else 200)


@admin_required
def add_pictures(request: HttpRequest, name: str) -> HttpResponse:
    collection, error = visible_collection(request, name), ""
    if "discard" in request.POST:
        uploads.discard(uploads.unfinished(collection))
        if uploads.unindexed(collection).exists():
            pipeline.start_import(collection)
    elif request.method == "POST":
        try:
            return _import(request, collection)
        except UserError as refusal:
            error = str(refusal)
    unfinished = uploads.unfinished(collection)
    arrived = uploads.unindexed(collection).count() - len(unfinished)
    context = {"unfinished": unfinished, "arrived": arrived, "error": error}
    return admin_page(request, name, "add", context, failed=bool(error))


@admin_required
@require_POST
def sample(request: HttpRequest) -> HttpResponse:
    if (collection := Collection.objects.filter(is_sample=True).first()) is None:
        collection, _ = Collection.objects.get_or_create(is_sample=True, name=free_name("Sample"))
        pipeline.start_import(collection)
    return redirect(collection)


@admin_required
def files(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    if request.method == "POST":
        if "restore" in request.POST:
            removal.restore_images(collection, ids_of(removal.restorable(collection)).tolist())
        else:
            removal.forget_missing(collection)
        pipeline.start_import(collection)
        return redirect("files", name)
    counts = file_counts(collection)
    outcome = request.GET.get("outcome", "")
    outcome = outcome if outcome in counts else "failed" if counts["failed"] else "added"
    pages = Paginator(report.entries(collection, outcome), 100)
    vars(pages)["count"] = counts[outcome]  # which spares it counting them again
    context = {
        "counts": counts,
        "chips": {key: report.counted(key, n) for key, n in counts.items() if n or key in report.ALWAYS_TOLD},
        "total": sum(counts[key] for key in report.OUTCOMES),
        "outcome": outcome,
        "entries": pages.get_page(request.GET.get("page")),
        "removed": removal.restorable(collection).count(),
    }
    return admin_page(request, name, "files", context)


def _import(request: HttpRequest, collection: Collection) -> HttpResponse:
    for file in request.FILES.getlist("files"):
        uploads.keep_whole(collection, file)
    pipeline.start_import(collection)
    return redirect(collection)
