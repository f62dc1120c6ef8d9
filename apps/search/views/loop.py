"""The search page."""

from typing import Any, BinaryIO, cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.vary import vary_on_headers

from apps.indexing.status import status_of
from apps.library.access import visible_collection
from apps.library.ledger import entries
from apps.library.models import Collection
from apps.search.actions import act
from apps.search.examples import keep_example
from apps.search.page import SearchPage
from apps.search.shortlists import current_shortlist
from apps.search.state import BLANK, Specimen, State, parse_state
from apps.search.values import MAX_EXAMPLES
from apps.search.wording import UnknownConceptError
from lookalike.errors import UserError


@vary_on_headers("HX-Target")
def search(request: HttpRequest, name: str) -> HttpResponse:
    """An address shows its state. The form, which has `was`, and an uploaded example lead to another."""
    collection, state = visible_collection(request, name), BLANK
    try:
        form = request.POST if "was" in request.POST else request.GET
        state = act(form) if "was" in form else parse_state(form)
        if request.method == "POST":
            state = _with_example(request, collection, state)
    except UserError as error:
        return _at_its_address(_search_page(request, collection, state, str(error)), collection, state)
    if "was" not in form and request.method == "GET":
        return _search_page(request, collection, state)
    if "HX-Request" not in request.headers:
        return redirect(address_of(collection, state))
    # Dragging the slider would fill the history, so it adds an entry only when it completes a round.
    only_slid = form.get("do") == "slide" and len(state.rounds) == len(form.getlist("round"))
    return _at_its_address(_search_page(request, collection, state), collection, state, replace=only_slid)


def address_of(collection: Collection, state: State) -> str:
    return collection.get_absolute_url() + state.query_string.rstrip("?")


def _with_example(request: HttpRequest, collection: Collection, state: State) -> State:
    if "picture" not in request.FILES:
        raise UserError("Choose a picture to search by.")
    if len(state.examples) == MAX_EXAMPLES:
        raise UserError(f"A search may have {MAX_EXAMPLES} examples. Remove one first.")
    picture = cast(BinaryIO, request.FILES["picture"])
    key = keep_example(collection, picture, signed_in=request.user.is_authenticated)
    return state.changed(examples=(*state.examples, Specimen(key)))


def _at_its_address(
    response: HttpResponse, collection: Collection, state: State, *, replace: bool = False
) -> HttpResponse:
    response["HX-Replace-Url" if replace else "HX-Push-Url"] = address_of(collection, state)
    return response


def _search_page(request: HttpRequest, collection: Collection, state: State, error: str = "") -> HttpResponse:
    status = status_of(collection)
    wants_more = request.headers.get("HX-Target") == "more"
    # Every link on the page then leads on with the same shortlist, whatever other tabs do.
    shortlist = current_shortlist(collection, request.user, state.shortlist or state.filters.not_in_shortlist)
    state = state.model_copy(update={"shortlist": shortlist and shortlist.pk})
    context: dict[str, Any] = {"collection": collection, "status": status, "state": state, "error": error}
    if request.user.is_staff and not state.asks:
        context["failed"] = entries(collection, "failed").count()
    if status.generation:
        context["page"] = page = SearchPage(
            collection, status.generation, state, request.user, shortlist, wants_more
        )
        try:
            context["results"] = page.results
        except UnknownConceptError as problem:
            context["error"] = problem.complaint
            context["suggestions"] = [
                (name, state.corrected(problem.text, name)) for name in problem.suggestions
            ]
        except UserError as problem:
            context["error"] = problem.detail if request.user.is_staff else str(problem)
        shown = {hit.image.pk for hit in page.results.hits} if "results" in context else set()
        context["ticks_elsewhere"] = page.ticks_elsewhere(shown)
    template = "search/_more.html" if wants_more else "search/search.html"
    return render(request, template, context, status=400 if context["error"] else 200)
