"""The search page."""

import re
from typing import Any, BinaryIO, cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.vary import vary_on_headers

from apps.indexing.status import status_of
from apps.library.access import visible_collection
from apps.library.ingest.report import entries
from apps.library.models import Collection
from apps.search.keeping.shortlists import current_shortlist
from apps.search.page.actions import act
from apps.search.page.context import SearchPage
from apps.search.page.state import Specimen, State, read_state
from apps.search.query.examples import keep_example
from apps.search.query.values import MAX_EXAMPLES
from lookalike.errors import UserError


@vary_on_headers("HX-Target")
def search(request: HttpRequest, name: str) -> HttpResponse:
    """An address shows its state. The form, which has `was`, and an uploaded example lead to another."""
    collection, refusal = visible_collection(request, name), ""
    form = request.POST if "was" in request.POST else request.GET
    state, notes = act(form) if "was" in form else read_state(form)
    if request.method == "POST":
        try:
            state = _with_example(request, collection, state)
        except UserError as error:
            refusal = str(error)
    elif "was" not in form:
        return _search_page(request, collection, state, notes)
    if opened := re.fullmatch("open:([0-9]{1,18})", form.get("do", "")):  # a link would lose the ticks
        return redirect(reverse("image", args=[name, opened[1]]) + state.query_string)
    if "HX-Request" not in request.headers and not (notes or refusal):
        return redirect(address_of(collection, state))
    # Dragging the slider would fill the history.
    history = "HX-Replace-Url" if form.get("do") == "slide" else "HX-Push-Url"
    return _search_page(request, collection, state, notes, refusal=refusal, history=history)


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


def _search_page(
    request: HttpRequest,
    collection: Collection,
    state: State,
    notes: list[str],
    *,
    refusal: str = "",
    history: str = "",
) -> HttpResponse:
    """`history` is the header by which htmx is told the page's address."""
    status, failed = status_of(collection), bool(refusal)
    wants_more = request.headers.get("HX-Target") == "more"
    # Every link on the page then leads on with the same shortlist, whatever other tabs do.
    shortlist = current_shortlist(collection, request.user, state.shortlist or state.filters.not_in_shortlist)
    asked = state.model_copy(update={"shortlist": shortlist and shortlist.pk})
    context: dict[str, Any] = {"collection": collection, "status": status, "state": asked}
    if request.user.is_staff and not state.asks:
        context["failed"] = entries(collection, "failed").count()
    if status.generation:
        page = SearchPage(collection, status.generation, asked, request.user, shortlist, wants_more)
        context |= {"page": page, "state": page.state, "results": page.results}
        state = page.state.model_copy(update={"shortlist": state.shortlist})
        notes, failed = notes + page.outcome.notes, failed or not page.outcome.used_words
    context["error"] = " ".join([refusal, *notes]).strip()
    template = "search/_more.html" if wants_more else "search/search.html"
    response = render(request, template, context, status=400 if failed else 200)
    if history:
        response[history] = address_of(collection, state)
    return response
