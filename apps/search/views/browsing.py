"""Looking through a collection without a query."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.indexing.generations import live_generation
from apps.library.access import visible_collection
from apps.library.ingest.notices import printable
from apps.search import browsing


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
