"""Looking through a collection without a query, and at its duplicates."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.roles import admin_required
from apps.indexing import pipeline
from apps.indexing.copies import declare_different
from apps.indexing.generations import live_generation
from apps.library.access import requested_ids, visible_collection
from apps.library.notices import printable
from apps.search import browsing
from apps.search.finding import images_in_order

GROUPS_A_PAGE = 40


def browse(request: HttpRequest, name: str) -> HttpResponse:
    collection, parent = visible_collection(request, name), printable(request.GET.get("folder", ""))
    if (generation := live_generation(collection)) is None:
        return redirect(collection)
    folders = browsing.by_folder(collection, parent)
    if parent and not folders:
        return redirect(f"{collection.get_absolute_url()}?{request.GET.urlencode()}")
    context = {
        "collection": collection,
        "parent": parent,
        "folders": folders,
        "concepts": not parent and browsing.by_concept(collection, generation),
        "colours": not parent and browsing.by_colour(collection, generation),
    }
    return render(request, "search/browse.html", context)


def duplicates(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    generation, wanted = live_generation(collection), set(requested_ids(request.GET))
    groups = [
        group
        for group in (browsing.duplicate_groups(generation) if generation else [])
        if not wanted or wanted & set(group)
    ]
    page = Paginator(groups, GROUPS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "collection": collection,
        "page": page,
        "groups": [images_in_order(collection, group) for group in page],
    }
    return render(request, "search/duplicates.html", context)


@admin_required
@require_POST
def not_duplicates(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    declare_different(images_in_order(collection, requested_ids(request.POST)))
    pipeline.start_reindex(collection)
    messages.success(request, "They will show as different pictures once the index is updated.")
    return redirect("duplicates", name)
