"""What has been kept of a collection: searches, shortlists, taught concepts and labels."""

from django.contrib.auth.decorators import login_required
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.indexing import pipeline
from apps.indexing.generations import live_generation
from apps.library.access import requested_ids, visible_collection
from apps.search import downloads
from apps.search.browsing import readable_ids
from apps.search.records import records
from apps.search.shortlists import own_shortlists


def saved(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    searches = collection.saved_searches.filter(Q(shared=True) | Q(owner=request.user.pk or 0))
    shared = collection.shortlists.exclude(link="").select_related("owner")
    context = {
        "collection": collection,
        "searches": searches.order_by("-saved"),
        "shortlists": own_shortlists(collection, request.user).annotate(size=Count("entries")),
        "taught": collection.taught.order_by("name"),
        "links": shared if request.user.is_staff else [],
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
    rows = records(collection, live_generation(collection), readable_ids(collection).tolist())
    return downloads.records_download(f"{collection} labels", kind, rows, collection.field_names)
