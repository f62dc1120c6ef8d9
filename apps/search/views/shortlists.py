"""Shortlists, for their owners and for anyone with a shared one's link."""

from typing import cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.library.access import requested_ids, visible_collection
from apps.library.views import rendition_response
from apps.search.keeping import downloads, shortlists
from apps.search.models import Shortlist
from apps.search.query.scope import requested_scope
from apps.search.views.keeping import NameForm
from apps.search.views.saved import put_in_trash
from lookalike.errors import UserError

PAGE = 200
LIFETIMES: dict[str, shortlists.Lifetime] = {"1": 1, "7": 7, "30": 30, "90": 90, "365": 365, "never": "never"}
signed_in = login_required(redirect_field_name=None)


@signed_in
@require_POST
def star(request: HttpRequest, name: str | None = None) -> HttpResponse:
    """Put pictures on the shortlist that their page showed, or take them off."""
    scope, user = requested_scope(request, name), cast(User, request.user)
    wants_json = request.headers.get("Accept") == "application/json"
    opened = requested_ids(request.POST, "opened")  # the picture on whose own page the star is
    page = scope.url("image", opened[0]) if opened else scope.get_absolute_url()
    address = f"{page}?{request.GET.urlencode()}"
    added, removed = requested_ids(request.POST), requested_ids(request.POST, "remove")
    try:
        if scope.collection:
            targets = [shortlists.target_shortlist(scope.collection, user, request.POST.get("shortlist"))]
        else:
            owners = {image.collection for image in scope.images(added + removed)}
            targets = [shortlists.target_shortlist(owner, user, "") for owner in owners]
    except UserError as error:
        if wants_json:
            return JsonResponse({"detail": str(error)}, status=409)
        messages.error(request, str(error))
        return redirect(address)
    for target in targets:
        shortlists.add_images(target, added)
        shortlists.remove_images(target, removed)
    if wants_json:
        count = sum(target.entries.count() for target in targets)
        return JsonResponse({"count": count, "shortlist": targets[0].pk if scope.collection else ""})
    return redirect(address + "".join(f"#i{pk}" for pk in [*added, *removed][:1]))


@signed_in
@require_POST
def create(request: HttpRequest, name: str) -> HttpResponse:
    collection = visible_collection(request, name)
    if (form := NameForm(request.POST)).is_valid():
        collection.shortlists.create(owner=cast(User, request.user), name=form.cleaned_data["name"])
    return redirect("saved", name)


@signed_in
def shortlist(request: HttpRequest, name: str, pk: int) -> HttpResponseBase:
    own = get_object_or_404(shortlists.own_shortlists(visible_collection(request, name), request.user), pk=pk)
    if request.method != "POST":
        address = own.link and request.build_absolute_uri(
            settings.SITE_URL + reverse("shared", args=[own.link])
        )
        context = {"collection": own.collection, "is_owner": True, "address": address}
        return _show(request, own, context | {"lifetimes": LIFETIMES, "usual": shortlists.LINK_DAYS})
    lifetime = LIFETIMES.get(request.POST.get("days", ""), shortlists.LINK_DAYS)
    match request.POST.get("do"):
        case "delete":
            put_in_trash(request, own)
            return redirect("saved", name)
        case "share":
            shortlists.share(own, lifetime)
        case "expire" if own.is_shared:
            shortlists.set_lifetime(own, lifetime)
        case "revoke":
            shortlists.revoke(own)
        case "use":
            own.save(update_fields=["used"])
            return redirect(f"{own.collection.get_absolute_url()}?shortlist={own.pk}")
        case "rename" if (form := NameForm(request.POST)).is_valid():
            own.name = form.cleaned_data["name"]
            own.save(update_fields=["name"])
    shortlists.remove_images(own, requested_ids(request.POST, "remove"))
    return redirect(own)


def shared(request: HttpRequest, secret: str) -> HttpResponseBase:
    return _show(request, _linked(secret), {})


def shared_picture(request: HttpRequest, secret: str, pk: int, kind: str) -> HttpResponseBase:
    response = rendition_response(kind, get_object_or_404(_linked(secret).images, pk=pk))
    response["Cache-Control"] = "private, max-age=600"
    return response


def _linked(secret: str) -> Shortlist:
    if (found := shortlists.shared_shortlist(secret)) is None:
        raise Http404
    return found


def _show(request: HttpRequest, shown: Shortlist, context: dict) -> HttpResponseBase:
    if (kind := request.GET.get("download")) in ("zip", "csv", "json"):
        return downloads.shortlist_download(shown, request.user, kind)
    images = Paginator(shown.images, PAGE).get_page(request.GET.get("page"))
    return render(request, "search/shortlist.html", {"shortlist": shown, "images": images, **context})
