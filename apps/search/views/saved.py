"""What has been kept of a collection: searches, shortlists, taught concepts and labels."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.indexing import pipeline
from apps.indexing.generations import live_generation
from apps.library.access import requested_ids, visible_collection
from apps.library.models import Presence
from apps.library.trash import KEPT_FOR, Trashable
from apps.search.browsing import readable_ids
from apps.search.keeping import downloads
from apps.search.keeping.shortlists import own_shortlists, revoke


def saved(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    searches = collection.saved_searches.filter(Q(shared=True) | Q(owner=request.user.pk or 0))
    shared = collection.shortlists.exclude(link="").select_related("owner")
    shown = Q(entries__image__presence=Presence.PRESENT)
    context = {
        "collection": collection,
        "searches": searches.order_by("-saved"),
        "shortlists": own_shortlists(collection, request.user).annotate(size=Count("entries", filter=shown)),
        "taught": collection.taught.order_by("name"),
        "links": [each for each in shared if each.is_shared] if request.user.is_staff else [],
    }
    return render(request, "search/saved.html", context)


@login_required(redirect_field_name=None)
@require_POST
def forget(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    user = cast(User, request.user)
    searches = collection.saved_searches.filter(pk__in=requested_ids(request.POST, "search"), owner=user)
    taught = collection.taught.all() if user.is_staff else collection.taught.filter(owner=user)
    concepts = list(taught.filter(pk__in=requested_ids(request.POST, "concept")))
    for each in (*searches, *concepts):
        put_in_trash(request, each)
    if concepts:
        pipeline.start_reindex(collection)
    if user.is_staff:
        for shortlist in collection.shortlists.filter(pk__in=requested_ids(request.POST, "link")):
            revoke(shortlist)
    return redirect("saved", name)


def put_in_trash(request: HttpRequest, thing: Trashable) -> None:
    thing.trash()
    messages.success(request, f"“{thing}” is in the trash, and can be brought back for {KEPT_FOR.days} days.")


def labels(request: HttpRequest, name: str, kind: str) -> HttpResponseBase:
    collection = visible_collection(request, name)
    generation, ids = live_generation(collection), readable_ids(collection).tolist()
    return downloads.records_download(f"{collection} labels", kind, collection, generation, request.user, ids)
