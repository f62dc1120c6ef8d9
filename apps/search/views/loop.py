"""The search page, of one collection or of all."""

import re
from datetime import timedelta
from typing import Any, BinaryIO, cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.vary import vary_on_headers

from apps.indexing.status import status_of
from apps.library.ingest.report import entries
from apps.search.keeping.shortlists import starring_lists
from apps.search.page.actions import act
from apps.search.page.context import SearchPage
from apps.search.page.specimens import CORNERS, Specimen
from apps.search.page.state import State, read_state
from apps.search.query.examples import keep_example
from apps.search.query.scope import Scope, requested_scope
from apps.search.query.values import MAX_EXAMPLES
from lookalike.errors import UserError

SIZES, USUAL_SIZE, SIZE_COOKIE = ("small", "medium", "large"), "medium", "thumbnails"
OPENING = re.compile(f"open:(?P<part>(?P<pk>[0-9]{{1,18}})(?P<box>-l{CORNERS})?)")


@vary_on_headers("HX-Target")
def search(request: HttpRequest, name: str | None = None) -> HttpResponse:
    """An address shows its state. The form, which has `was`, and an uploaded example lead to another."""
    scope, refusal = requested_scope(request, name), ""
    form = request.POST if "was" in request.POST else request.GET
    state, notes = act(form) if "was" in form else read_state(form)
    if request.method == "POST":
        try:
            state = _with_example(request, scope, state)
        except UserError as error:
            refusal = str(error)
    elif "was" not in form:
        return _search_page(request, scope, state, notes)
    if opened := OPENING.fullmatch(form.get("do", "")):  # a link would lose the ticks
        matched = f"&matched={opened['part']}" if opened["box"] else ""
        return redirect(scope.url("image", opened["pk"]) + state.query_string + matched)
    if "HX-Request" not in request.headers and not (notes or refusal):
        return _keeping_size(request, redirect(address_of(scope, state)))
    # Dragging the slider would fill the history.
    history = "HX-Replace-Url" if form.get("do") == "slide" else "HX-Push-Url"
    return _search_page(request, scope, state, notes, refusal=refusal, history=history)


def address_of(scope: Scope, state: State) -> str:
    return scope.get_absolute_url() + state.query_string.rstrip("?")


def _with_example(request: HttpRequest, scope: Scope, state: State) -> State:
    if "picture" not in request.FILES:
        raise UserError("Choose a picture to search by.")
    if len(state.examples) == MAX_EXAMPLES:
        raise UserError(f"A search may have {MAX_EXAMPLES} examples. Remove one first.")
    picture = cast(BinaryIO, request.FILES["picture"])
    key = keep_example(scope.collection, picture, signed_in=request.user.is_authenticated)
    return state.changed(examples=(*state.examples, Specimen(key)))


def _search_page(
    request: HttpRequest,
    scope: Scope,
    state: State,
    notes: list[str],
    *,
    refusal: str = "",
    history: str = "",
) -> HttpResponse:
    """`history` is the header by which htmx is told the page's address."""
    collection, failed = scope.collection, bool(refusal)
    wants_more = request.headers.get("HX-Target") == "more"
    # Every link on the page then leads on with the same shortlist, whatever other tabs do.
    shortlists = starring_lists(scope, state.shortlist or state.filters.not_in_shortlist)
    shortlist = shortlists[0] if collection and shortlists else None
    asked = state.model_copy(update={"shortlist": shortlist and shortlist.pk})
    context: dict[str, Any] = {"scope": scope, "state": asked, "shortlist": shortlist}
    context |= {"sizes": SIZES, "size": _size(request)}
    if collection:
        context |= {"collection": collection, "status": status_of(collection, with_learning=False)}
        if request.user.is_staff and not state.asks:
            context["failed"] = entries(collection, "failed").count()
    if scope.corpus:
        page = SearchPage(scope, asked, shortlists, wants_more)
        context |= {"page": page, "state": page.state, "results": page.results}
        state = page.state.model_copy(update={"shortlist": state.shortlist})
        notes, failed = notes + page.outcome.notes, failed or not page.outcome.used_words
    context["error"] = " ".join([refusal, *notes]).strip()
    template = "search/_more.html" if wants_more else "search/search.html"
    response = render(request, template, context, status=400 if failed else 200)
    if history:
        response[history] = address_of(scope, state)
    return _keeping_size(request, response)


def _size(request: HttpRequest) -> str:
    """Of the thumbnails. It belongs to the screen, not to the search, so a cookie holds it."""
    wishes = request.GET.get("size"), request.COOKIES.get(SIZE_COOKIE)
    return next((size for size in wishes if size in SIZES), USUAL_SIZE)


def _keeping_size(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    if (size := _size(request)) != request.COOKIES.get(SIZE_COOKIE, USUAL_SIZE):
        response.set_cookie(SIZE_COOKIE, size, timedelta(days=365), httponly=True, samesite="Lax")
    return response
