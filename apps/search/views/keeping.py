"""Keeping a search: by name, as a concept, or as its results' records, paths or sidecars."""

from dataclasses import replace
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render

from apps.indexing import pipeline
from apps.indexing.teaching import teach
from apps.library.access import visible_collection
from apps.library.files.location import is_member
from apps.library.models import Collection
from apps.library.typed_text import TypedField
from apps.search.browsing import readable_ids
from apps.search.keeping import downloads
from apps.search.keeping.paths import paths_response
from apps.search.keeping.saved_searches import save_search
from apps.search.keeping.shortlists import MAX_ADDED, add_images, current_shortlist, target_shortlist
from apps.search.page.context import search_of
from apps.search.page.fallback import best_effort
from apps.search.page.state import State, parse_state
from apps.search.query.corpus import Member
from apps.search.query.finding import Results, find_in
from apps.search.query.scope import Scope
from apps.search.views.loop import address_of
from lookalike.errors import UserError
from lookalike.imaging.cropping import WHOLE
from lookalike.ranking.query import FOR_CONTENT, Mark


class NameForm(forms.Form):
    name = TypedField(max_length=100)
    shared = forms.BooleanField(required=False)


class CountForm(forms.Form):
    count = forms.IntegerField(min_value=0, max_value=MAX_ADDED)


def keep(request: HttpRequest, name: str) -> HttpResponseBase:
    """The ways to keep the search that is in the address."""
    collection, error = visible_collection(request, name), ""
    if not (scope := Scope(request.user, collection)).corpus:
        return redirect(collection)
    (member,) = scope.corpus
    outcome = best_effort(parse_state(request.GET), lambda state: _results(scope, state, 1))
    state, results = outcome.state, outcome.results
    if not outcome.used_words:  # the search page says why
        return redirect(address_of(scope, state))
    try:
        if request.method == "POST":
            return _keep(request, scope, member, state)
    except UserError as refusal:
        error = str(refusal)
    context = {
        "collection": collection,
        "state": state,
        "results": results,
        "error": error or " ".join(outcome.notes),
        "picks": len(state.marked(*FOR_CONTENT)),
        "count": _usual_count(state, results),
        "may_teach": _may_teach(request, collection),
        "most": MAX_ADDED,
        "shortlist": current_shortlist(collection, request.user, state.shortlist),
    }
    return render(request, "search/keep.html", context, status=400 if error else 200)


def sidecars(request: HttpRequest, name: str) -> HttpResponseBase:
    collection, guesses = visible_collection(request, name), "machine_labels" in request.GET
    try:
        ids = readable_ids(collection).tolist()
        return downloads.xmp_download(collection.name, collection, request.user, ids, machine_labels=guesses)
    except UserError as error:
        messages.error(request, str(error))
        return redirect("saved", name)


def _usual_count(state: State, results: Results) -> int:
    """The strong matches. Without any, the picks alone, or else one page."""
    is_name = results.wanted and results.wanted.is_name
    otherwise = 0 if is_name or state.marked(*FOR_CONTENT) else min(state.page_size, results.total)
    return min(results.strong_total or otherwise, MAX_ADDED)


def _keep(request: HttpRequest, scope: Scope, member: Member, state: State) -> HttpResponseBase:
    collection, generation = member.collection, member.generation
    way, user = request.POST.get("as", ""), cast(User, request.user)
    if way in ("csv", "json"):
        scores = _chosen(request, scope, state)
        return downloads.records_download(
            f"{collection} results", way, collection, generation, user, list(scores), list(scores.values())
        )
    if way == "paths":
        return paths_response(scope, list(_chosen(request, scope, state)))
    if way == "xmp":
        ids, guesses = list(_chosen(request, scope, state)), "machine_labels" in request.POST
        return downloads.xmp_download(f"{collection} results", collection, user, ids, machine_labels=guesses)
    if not user.is_authenticated:
        return redirect("sign_in")
    if way == "shortlist":
        ids = list(_chosen(request, scope, state))
        add_images(shortlist := target_shortlist(collection, user, request.POST.get("shortlist")), ids)
        return redirect(shortlist)
    if way == "search":
        address = state.model_copy(update={"shortlist": None}).query_string
        if save_search(collection, user, address, **_cleaned(NameForm(request.POST))):
            messages.success(request, "The search that had this name is in the trash.")
    elif way == "concept" and _may_teach(request, collection):
        name = _cleaned(NameForm(request.POST))["name"]
        teach(collection, generation, user, name, state.marked(*FOR_CONTENT), state.marked(Mark.UNLIKE))
        pipeline.start_reindex(collection)
    else:
        return redirect(address_of(scope, state))
    return redirect("saved", collection.name)


def _chosen(request: HttpRequest, scope: Scope, state: State) -> dict[int, float | None]:
    """The picks, if they are asked for, and then the best results with their scores."""
    ranking = _results(scope, state, _cleaned(CountForm(request.POST))["count"]).ranking
    scores: dict[int, float | None] = dict.fromkeys(
        state.marked(*FOR_CONTENT) if "picks" in request.POST else []
    )
    if not (scores or len(ranking.ids)):
        raise UserError("That would save no pictures. Ask for at least one.")
    return scores | dict(zip(ranking.ids.tolist(), ranking.scores.tolist(), strict=True))


def _cleaned(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        raise UserError(" ".join(f"{name.capitalize()}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def _results(scope: Scope, state: State, count: int) -> Results:
    """As the page ranks them, without the pictures that are marked “Not this”."""
    rejected = state.marked(Mark.UNLIKE) + [
        each.pk
        for each in state.examples
        if each.mark == Mark.UNLIKE and each.box == WHOLE and each.pk is not None
    ]
    return find_in(scope.corpus, replace(search_of(scope, state), rejected=rejected, limit=count))


def _may_teach(request: HttpRequest, collection: Collection) -> bool:
    """A taught concept changes the collection for everyone, so being able to see it is not enough."""
    return is_member(request.user, collection)
