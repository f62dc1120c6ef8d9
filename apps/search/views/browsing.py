"""Looking through a collection without a query."""

from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.indexing.generations import live_generation
from apps.indexing.store.facet_columns import LOCATION, Facet
from apps.library.access import visible_collection
from apps.library.files.location import sees_location
from apps.library.folders import as_stored
from apps.library.ingest.notices import printable
from apps.search import browsing

FIRST = 14  # shelves of each kind of name, before "All"


class Section(NamedTuple):
    title: str
    facet: Facet
    filter: str
    suffix: str = ""


SECTIONS = {
    "years": Section("Years", Facet.YEAR, "year"),
    "people": Section("People", Facet.PERSON, "person"),
    "countries": Section("Countries", Facet.COUNTRY, "place"),
    "towns": Section("Towns", Facet.TOWN, "place"),
    "ratings": Section("Ratings", Facet.STARS, "min_rating", " ★ and up"),
    "cameras": Section("Cameras", Facet.CAMERA, "camera"),
}


def browse(request: HttpRequest, name: str) -> HttpResponse:
    collection, parent = visible_collection(request, name), printable(request.GET.get("folder", ""))
    parent = parent and as_stored(collection, parent)
    if (generation := live_generation(collection)) is None:
        return redirect(collection)
    with_location = sees_location(request.user, collection)
    sections = {key: each for key, each in SECTIONS.items() if with_location or each.facet not in LOCATION}
    context: dict[str, Any] = {"collection": collection, "parent": parent}
    if only := sections.get(request.GET.get("by", "")):
        context |= {
            "only": only,
            "sections": [(only, browsing.by_facet(collection, generation, only.facet), "")],
        }
        return render(request, "search/browse.html", context)
    context["folders"] = browsing.by_folder(collection, parent)
    if parent and not context["folders"]:
        return redirect(f"{collection.get_absolute_url()}?{request.GET.urlencode()}")
    if not parent:
        context["concepts"] = browsing.by_concept(collection, generation)
        context["colours"] = browsing.by_colour(collection, generation)
        context["sections"] = [
            (each, shelves[:FIRST], key if len(shelves) > FIRST else "")
            for key, each in sections.items()
            if (shelves := browsing.by_facet(collection, generation, each.facet, FIRST + 1))
        ]
    return render(request, "search/browse.html", context)
