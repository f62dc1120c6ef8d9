"""A collection's concepts, its labellers and what they learned."""

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.roles import admin_required
from apps.indexing import pipeline
from apps.indexing.cache import until_changed
from apps.indexing.derive.labellers import NEEDS_LABELS
from apps.indexing.derive.portmanteau.cluster_sheets import sheets_folder
from apps.indexing.generations import live_generation
from apps.indexing.views.collections import admin_page
from apps.indexing.views.forms import LabellerForm, RenameForm, VocabularyForm
from apps.indexing.views.labeller_reports import compare_labellers, gallery_of
from apps.library.access import visible_collection
from apps.library.metadata import labels
from apps.library.views import FOR_GOOD
from lookalike.errors import UserError
from lookalike.semantics.everyday import everyday_concepts


@admin_required
def concepts(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    sent = {request.POST.get("form"): request.POST}
    words = {"concepts": "\n".join(collection.vocabulary or everyday_concepts())}
    vocabulary, rename = VocabularyForm(sent.get("vocabulary"), initial=words), RenameForm(sent.get("rename"))
    choice = LabellerForm(sent.get("labeller"), instance=collection)
    changed, error = True, ""
    try:
        if vocabulary.is_stale:
            raise UserError("The list has changed since this page was opened. Save again to replace it.")
        if vocabulary.is_valid():
            collection.vocabulary = vocabulary.cleaned_data["concepts"]
            collection.save(update_fields=["vocabulary"])
        elif choice.is_valid():
            collection.save(update_fields=["labeller"])
        elif rename.is_valid():
            labels.rename_label(collection, **rename.cleaned_data)
        elif "drop" in sent:
            labels.drop_label(collection, request.POST.get("old", ""))
            messages.success(request, "The label is in the trash.")
        elif "undo" in request.POST:
            labels.undo_rename(collection, request.POST["undo"])
        else:
            changed = False
    except UserError as refusal:
        changed, error = False, str(refusal)
    if changed:
        pipeline.start_reindex(collection)
        messages.success(request, "Search follows once the index is updated.")
        return redirect("concepts", name)
    context = {
        "vocabulary": vocabulary,
        "choice": choice,
        "rename": rename,
        "comparison": compare_labellers(live_generation(collection)),
        "labels": until_changed(collection, "labels", lambda: labels.labels_of(collection)),
        "renames": sorted(collection.renames.items()),
        "needs_labels": NEEDS_LABELS,
        "error": error,
    }
    return admin_page(request, name, "concepts", context, failed=bool(request.POST))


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
