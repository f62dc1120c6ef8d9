"""Metadata files, with a preview of how each fits, and edits to single images."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from apps.accounts.destinations import destination
from apps.accounts.roles import admin_required
from apps.indexing import pipeline
from apps.indexing.views.collections import admin_page
from apps.indexing.views.forms import DescriptionForm, TableForm
from apps.library.access import requested_ids, visible_collection, visible_image
from apps.library.metadata import precedence, tables
from apps.library.metadata.applying import FOUND_TABLE
from apps.library.metadata.fitting import offer_found_table
from apps.library.metadata.preview import preview_table, use_table
from apps.library.metadata.tables import State
from apps.library.removal import remove_images
from lookalike.errors import UserError
from lookalike.metadata import Role


@admin_required
def metadata(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    known = collection.tables.order_by("pk")
    found = (
        collection.notices.filter(reason=FOUND_TABLE).exclude(path__in=known.values("name")).order_by("path")
    )
    form, error = (
        TableForm(None if "found" in request.POST else request.POST or None, request.FILES or None),
        "",
    )
    try:
        if "found" in request.POST:
            path = get_object_or_404(found, path=request.POST["found"]).path
            return redirect("table", name, offer_found_table(collection, path, State.UNUSED).pk)
        if form.is_valid():
            file_name, data = form.cleaned_data["metadata"]
            return redirect("table", name, tables.add_table(collection, file_name, data, State.UNUSED).pk)
    except OSError as failure:
        error = f"It cannot be read: {failure.strerror}."
    except UserError as refusal:
        error = str(refusal)
    context = {"form": form, "tables": known, "found": found[:50], "error": error}
    return admin_page(request, name, "metadata", context, failed=bool(error or form.errors))


@admin_required
def table(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    collection = visible_collection(request, name)
    shown, action = get_object_or_404(collection.tables, pk=pk), request.POST.get("do")
    preview = preview_table(shown, [Role(role) for role in request.POST.getlist("role") if role in set(Role)])
    keeping = requested_ids(request.POST, "keep")
    if action == "use" and preview.fit:
        use_table(preview, keeping)
    elif action == "drop":
        tables.set_aside(shown)
    else:
        context = {"table": shown, "preview": preview, "roles": list(Role), "keeping": keeping}
        return admin_page(request, name, "table", context)
    pipeline.start_import(collection)
    return redirect("metadata", name)


@admin_required
def edit_image(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    image = visible_image(request, name, pk)
    initial = {"labels": "\n".join(image.labels), "caption": image.caption}
    form = DescriptionForm(request.POST or None, initial=initial)
    if form.is_stale or not form.is_valid():
        return render(
            request, "indexing/edit.html", {"collection": image.collection, "image": image, "form": form}
        )
    precedence.edit(image, **form.cleaned_data)
    pipeline.apply_edits(image.collection)
    messages.success(request, "Saved. Search follows once the index is updated.")
    return redirect(image)


@admin_required
def remove(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    images = list(collection.images.readable().filter(pk__in=requested_ids(request.GET)))
    back = destination(request, collection.get_absolute_url())
    if not images:
        return redirect(back)
    if request.method != "POST":
        context = {"collection": collection, "images": images, "back": back}
        return render(request, "indexing/remove.html", context)
    remove_images(collection, [image.pk for image in images])
    pipeline.apply_edits(collection)
    messages.success(request, f"{len(images):,} picture{pluralize(images, ' is,s are')} in the trash.")
    return redirect(back)
