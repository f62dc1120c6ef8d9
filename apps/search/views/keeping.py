"""Keeping a search: by name, as a concept, or as a table of its results."""

from dataclasses import replace
from typing import cast

from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.indexing import pipeline
from apps.indexing.generations import Generation, live_generation
from apps.indexing.teaching import teach
from apps.library.access import requested_ids, visible_collection
from apps.library.models import Collection
from apps.search import downloads
from apps.search.browsing import readable_ids
from apps.search.examples import keep_for_good
from apps.search.finding import Results, find
from apps.search.page import search_of
from apps.search.shortlists import MAX_ADDED, add_images, current_shortlist, own_shortlists
from apps.search.state import State, parse_state
from apps.search.views.loop import address_of
from lookalike.errors import UserError
from lookalike.ranking.query import FOR_CONTENT, Mark


class NameForm(forms.Form):
    name = forms.CharField(max_length=100)
    shared = forms.BooleanField(required=False)


class CountForm(forms.Form):
    count = forms.IntegerField(min_value=1, max_value=MAX_ADDED)


def keep(request: HttpRequest, name: str) -> HttpResponseBase:
    """The ways to keep the search that is in the address."""
    collection, error = visible_collection(request, name), ""
    if (generation := live_generation(collection)) is None:
        return redirect(collection)
    try:
        state = parse_state(request.GET)
        results = _results(request, collection, generation, state, 1)
    except UserError:
        return redirect(
            f"{collection.get_absolute_url()}?{request.GET.urlencode()}"
        )  # which says what is wrong
    try:
        if request.method == "POST":
            return _keep(request, collection, generation, state)
    except UserError as refusal:
        error = str(refusal)
    context = {
        "collection": collection,
        "state": state,
        "results": results,
        "error": error,
        "may_teach": _may_teach(request, collection),
        "most": MAX_ADDED,
    }
    return render(request, "search/keep.html", context, status=400 if error else 200)


def saved(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    context = {
        "collection": collection,
        "searches": collection.saved_searches.filter(Q(shared=True) | Q(owner=request.user.pk or 0)).order_by(
            "-saved"
        ),
        "shortlists": own_shortlists(collection, request.user).annotate(size=Count("entries")),
        "taught": collection.taught.order_by("name"),
        "links": collection.shortlists.exclude(link="").select_related("owner")
        if request.user.is_staff
        else [],
    }
    return render(request, "search/saved.html", context)


@login_required(redirect_field_name=None)
@require_POST
def forget(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    collection.saved_searches.filter(
        pk__in=requested_ids(request.POST, "search"), owner=request.user.pk or 0
    ).delete()
    if request.user.is_staff:
        collection.shortlists.filter(pk__in=requested_ids(request.POST, "link")).update(link="")
    taught = (
        collection.taught.all()
        if request.user.is_staff
        else collection.taught.filter(owner=request.user.pk or 0)
    )
    if taught.filter(pk__in=requested_ids(request.POST, "concept")).delete()[0]:
        pipeline.start_reindex(collection)
    return redirect("saved", name)


def labels(request: HttpRequest, name: str, kind: str) -> HttpResponseBase:
    collection = visible_collection(request, name)
    rows = downloads.records(collection, live_generation(collection), readable_ids(collection).tolist())
    return downloads.records_download(f"{collection} labels", kind, rows, collection.field_names)


def _keep(
    request: HttpRequest, collection: Collection, generation: Generation, state: State
) -> HttpResponseBase:
    way, user = request.POST.get("as", ""), cast(User, request.user)
    form = NameForm(request.POST) if way in ("search", "concept") else CountForm(request.POST)
    if not form.is_valid():
        raise UserError(" ".join(f"{name.capitalize()}: {errors[0]}" for name, errors in form.errors.items()))
    given, marks = form.cleaned_data, state.marks | state.ticks
    liked = [pk for pk, mark in marks.items() if mark in FOR_CONTENT]
    scores: dict[int, float | None] = dict.fromkeys(liked if "picks" in request.POST else [])
    if "count" in given:
        ranking = _results(request, collection, generation, state, given["count"]).ranking
        scores |= zip(ranking.ids.tolist(), ranking.scores.tolist(), strict=True)
    if way in ("csv", "json"):
        rows = downloads.records(collection, generation, list(scores), list(scores.values()))
        return downloads.records_download(f"{collection} results", way, rows, collection.field_names)
    if not user.is_authenticated:
        return redirect("sign_in")
    if way == "search":
        for example in state.examples:
            keep_for_good(collection, example.source)
        details = {"query_string": state.query_string, "shared": given["shared"]}
        collection.saved_searches.update_or_create(owner=user, name=given["name"], defaults=details)
        return redirect("saved", collection.name)
    if way == "concept" and _may_teach(request, collection):
        teach(
            collection,
            generation,
            user,
            given["name"],
            liked,
            [pk for pk, mark in marks.items() if mark == Mark.UNLIKE],
        )
        pipeline.start_reindex(collection)
        return redirect("saved", collection.name)
    if way == "shortlist":
        shortlist = current_shortlist(collection, user) or collection.shortlists.create(
            owner=user, name="Shortlist"
        )
        add_images(shortlist, list(scores))
        return redirect(shortlist)
    return redirect(address_of(collection, state))


def _results(
    request: HttpRequest, collection: Collection, generation: Generation, state: State, count: int
) -> Results:
    return find(
        collection, generation, replace(search_of(collection, generation, state, request.user), limit=count)
    )


def _may_teach(request: HttpRequest, collection: Collection) -> bool:
    """A taught concept changes the collection for everyone, so being able to see it is not enough."""
    return request.user.is_staff or collection.members.filter(pk=request.user.pk or 0).exists()
