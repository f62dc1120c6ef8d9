"""The search page and the image page. Both work without JavaScript; htmx swaps in parts of the same HTML."""

from typing import Any, BinaryIO, cast

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from apps.indexing.generations import live_generation
from apps.indexing.status import status_of
from apps.library.access import visible_collection, visible_image
from apps.library.ledger import entries
from apps.library.models import Collection
from apps.library.renditions import rendition
from apps.library.views import FOR_GOOD
from apps.search.examples import example_file, keep_example
from apps.search.page import SearchPage
from apps.search.portrait import portrait_of
from apps.search.state import State, parse_state
from apps.search.wording import UnknownConceptError
from lookalike import colour, imaging
from lookalike.errors import UserError


@vary_on_headers("HX-Target")
def search(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    try:
        state = parse_state(request.GET)
    except UserError as error:
        return _search_page(request, collection, State(), str(error))
    if "was" in request.GET:
        return _go_to(collection, state.submitted(request.GET.get("was", "")))
    return _search_page(request, collection, state)


@require_POST
def add_example(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    state = State()
    try:
        state = parse_state(request.GET)
        if "picture" not in request.FILES:
            raise UserError("Choose a picture to search by.")
        key = keep_example(collection, cast(BinaryIO, request.FILES["picture"]))
    except UserError as error:
        return _search_page(request, collection, state, str(error))
    return _go_to(collection, state.changed(example=key))


def example(request: HttpRequest, name: str, key: str) -> HttpResponse:
    try:
        picture = imaging.decode(example_file(visible_collection(request, name), key))
    except imaging.UnreadableImageError as error:
        raise Http404 from error
    return HttpResponse(imaging.thumbnail(picture), content_type="image/jpeg", headers=FOR_GOOD)


def image(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    shown = visible_image(request, name, pk)
    context = {
        "collection": shown.collection,
        "image": shown,
        "fields": shown.fields.items(),  # in the template, a field called "items" would shadow the method
        "portrait": portrait_of(shown, live_generation(shown.collection)),
    }
    return render(request, "search/image.html", context)


def name_map(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    try:
        picture = imaging.decode(rendition("thumbnail", visible_image(request, name, pk)))
    except imaging.UnreadableImageError as error:
        raise Http404 from error
    named = imaging.Picture(colour.name_map(picture.pixels), None, picture.width, picture.height)
    return HttpResponse(imaging.lossless(named), content_type="image/png", headers=FOR_GOOD)


def _go_to(collection: Collection, state: State) -> HttpResponse:
    return redirect(collection.get_absolute_url() + state.query_string.rstrip("?"))


def _search_page(request: HttpRequest, collection: Collection, state: State, error: str = "") -> HttpResponse:
    status = status_of(collection)
    wants_more = request.headers.get("HX-Target") == "more"
    context: dict[str, Any] = {"collection": collection, "status": status, "state": state, "error": error}
    if request.user.is_staff and not state.asks:
        context["left_out"] = entries(collection, "failed").count()
    if status.generation:
        context["page"] = page = SearchPage(collection, status.generation, state)
        try:
            context["results"] = page.results(last_page_only=wants_more)
        except UnknownConceptError as problem:
            context["error"] = problem.complaint
            context["suggestions"] = [(name, state.changed(text=name)) for name in problem.suggestions]
        except UserError as problem:
            context["error"] = str(problem)
    template = "search/_more.html" if wants_more else "search/search.html"
    return render(request, template, context, status=400 if context["error"] else 200)
