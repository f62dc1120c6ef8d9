"""Pages for making and looking after collections."""

from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.roles import admin_required
from apps.indexing import pipeline
from apps.indexing.cluster_sheets import sheets_folder
from apps.indexing.forms import CollectionForm, LabellerForm, UploadForm, VocabularyForm
from apps.indexing.labellers import NEEDS_LABELS
from apps.indexing.learned import compare_labellers, gallery_of
from apps.indexing.status import status_of
from apps.library.access import visible_collection
from apps.library.models import Collection
from apps.library.notices import left_out
from apps.library.sources import free_name
from apps.library.views import FOR_GOOD
from lookalike.semantics.vocabulary import everyday_concepts


def home(request: HttpRequest) -> HttpResponse:
    collections = Collection.objects.visible_to(request.user).order_by("name")
    cards = [(status_of(each), each.images.readable().order_by("digest")[:3]) for each in collections]
    context = {
        "cards": cards,
        "busy": any(status.progress for status, _ in cards),
        "has_sample": any(each.is_sample for each in collections),
        "form": UploadForm(),
    }
    return render(request, "indexing/home.html", context)


@admin_required
def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None)
    if not form.is_valid():
        return render(request, "indexing/upload.html", {"form": form}, status=400 if form.errors else 200)
    collection = form.save()
    pipeline.start_import(collection)
    return redirect(collection)


@admin_required
@require_POST
def sample(request: HttpRequest) -> HttpResponse:
    collection, is_new = Collection.objects.get_or_create(
        is_sample=True, defaults={"name": free_name("Sample")}
    )
    if is_new:
        pipeline.start_import(collection)
    return redirect(collection)


def status(request: HttpRequest, name: str) -> HttpResponse:
    context = {"status": status_of(visible_collection(request, name)), "seen": request.GET.get("seen", "")}
    return render(request, "indexing/_status.html", {**context, "polled": True})


@admin_required
def manage(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    sent = request.POST.get("form")
    details = CollectionForm(
        *([request.POST, request.FILES] if sent == "details" else []),
        instance=visible_collection(request, name),  # a copy of its own: validation changes it
    )
    vocabulary = VocabularyForm(
        request.POST if sent == "vocabulary" else None,
        initial={"concepts": "\n".join(collection.vocabulary or everyday_concepts())},
    )
    if details.is_valid():
        collection = details.save()
        if {"metadata", "labels_from_folders", "features"} & set(details.changed_data):
            pipeline.start_import(collection)
        return redirect("manage", collection.name)
    if vocabulary.is_valid():
        collection.vocabulary = vocabulary.cleaned_data["concepts"]
        collection.save(update_fields=["vocabulary"])
        pipeline.start_reindex(collection)
        return redirect("manage", name)
    current = status_of(collection)
    context = {
        "collection": collection,
        "status": current,
        "comparison": compare_labellers(current.generation),
        "choice": LabellerForm(instance=collection),
        "needs_labels": NEEDS_LABELS,
        "details": details,
        "vocabulary": vocabulary,
        "problems": Paginator(left_out(collection), 100).get_page(request.GET.get("page")),
    }
    return render(request, "indexing/manage.html", context, status=400 if sent else 200)


@admin_required
@require_POST
def choose_labeller(request: HttpRequest, name: str) -> HttpResponse:
    if (form := LabellerForm(request.POST, instance=visible_collection(request, name))).is_valid():
        pipeline.start_reindex(form.save())
    return redirect("manage", name)


def clusters(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    context = {"collection": collection, "gallery": gallery_of(collection, request.GET.get("concept", ""))}
    return render(request, "indexing/clusters.html", context)


def cluster_sheet(request: HttpRequest, name: str, key: str, pk: int) -> FileResponse:
    try:
        sheet = sheets_folder(visible_collection(request, name), key) / f"{pk}.jpg"
        return FileResponse(sheet.open("rb"), headers=FOR_GOOD)
    except OSError as error:
        raise Http404 from error


@admin_required
@require_POST
def rescan(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    pipeline.start_import(collection)
    return redirect(collection)


@admin_required
def delete(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    if request.method != "POST":
        return render(request, "indexing/delete.html", {"collection": collection})
    pipeline.delete_collection(collection)
    return redirect("home")
