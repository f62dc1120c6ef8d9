"""Metadata files, with a preview of how each fits, and edits to single images."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from apps.accounts.destinations import destination
from apps.accounts.roles import admin_required
from apps.indexing import pipeline
from apps.indexing.forms import DescriptionForm, TableForm
from apps.indexing.views.collections import admin_page
from apps.library import descriptions, tables
from apps.library.access import requested_ids, visible_collection, visible_image
from apps.library.metadata import FOUND_TABLE, offer_found_table
from apps.library.previewing import preview_table
from apps.library.removal import remove_images
from apps.library.tables import State
from lookalike.metadata import Role


@admin_required
def metadata(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    known = collection.tables.order_by("pk")
    found = (
        collection.notices.filter(reason=FOUND_TABLE).exclude(path__in=known.values("name")).order_by("path")
    )
    if "found" in request.POST:
        try:
            path = get_object_or_404(found, path=request.POST["found"]).path
            return redirect("table", name, offer_found_table(collection, path, State.UNUSED).pk)
        except OSError as error:
            raise Http404 from error
    form = TableForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file_name, data = form.cleaned_data["metadata"]
        return redirect("table", name, tables.add_table(collection, file_name, data, State.UNUSED).pk)
    context = {"form": form, "tables": known, "found": found[:50]}
    return admin_page(request, name, "metadata", context, failed=bool(form.errors))


@admin_required
def table(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    collection = visible_collection(request, name)
    shown, action = get_object_or_404(collection.tables, pk=pk), request.POST.get("do")
    preview = preview_table(shown, [Role(role) for role in request.POST.getlist("role") if role in set(Role)])
    if action == "use" and preview.fit:
        shown.state, shown.problem = State.ACTIVE, ""
    elif action == "drop":
        shown.state = State.UNUSED
    else:
        return admin_page(request, name, "table", {"table": shown, "preview": preview, "roles": list(Role)})
    shown.save()
    pipeline.start_import(collection)
    return redirect("metadata", name)


@admin_required
def edit_image(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    image = visible_image(request, name, pk)
    initial = {"labels": "\n".join(image.labels), "caption": image.caption}
    form = DescriptionForm(request.POST or None, initial=initial)
    if not form.is_valid():
        return render(
            request, "indexing/edit.html", {"collection": image.collection, "image": image, "form": form}
        )
    descriptions.edit(image, **form.cleaned_data)
    pipeline.start_reindex(image.collection)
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
    pipeline.start_reindex(collection)
    messages.success(request, f"Removed {len(images):,} picture{pluralize(images)}.")
    return redirect(back)
