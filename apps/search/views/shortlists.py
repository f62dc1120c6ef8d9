"""Shortlists, for their owners and for anyone with a shared one's link."""

from typing import cast, get_args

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
from apps.search.keeping import arranging, downloads, shortlists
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
    own = _own(request, name, pk)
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


@signed_in
def arrange(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    own = _own(request, name, pk)
    if request.method == "POST":
        return _move(request, own)
    page = Paginator(own.images, PAGE).get_page(request.GET.get("page"))
    skipped = (page.number - 1) * PAGE
    # With the neighbours on the pages before and after, past which the first and the last can move.
    row = [*[None] * (not skipped), *own.images[max(skipped - 1, 0) : skipped + PAGE + 1], None]
    cards = zip(range(skipped + 1, skipped + PAGE + 1), row, row[1:], row[2:], strict=False)
    context = {"collection": own.collection, "shortlist": own, "images": page, "cards": list(cards)}
    return render(request, "search/arrange.html", context)


def _move(request: HttpRequest, own: Shortlist) -> HttpResponse:
    moved, before, after, position = (
        requested_ids(request.POST, key)[:1] for key in ("move", "before", "after", "position")
    )
    try:
        if moved and (before or after):
            arranging.move(own, moved[0], (before or after)[0], after=not before)
        elif moved and position:
            arranging.move_to(own, moved[0], position[0])
        else:
            raise UserError("A position is a whole number, from 1.")
    except UserError as error:
        messages.error(request, str(error))
    return redirect(request.get_full_path() + "".join(f"#i{pk}" for pk in moved))


def _own(request: HttpRequest, name: str, pk: int) -> Shortlist:
    lists = shortlists.own_shortlists(visible_collection(request, name), request.user)
    return get_object_or_404(lists, pk=pk)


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
    if (kind := request.GET.get("download", "")) in get_args(downloads.ShortlistKind):
        try:
            guesses = "machine_labels" in request.GET
            return downloads.shortlist_download(shown, request.user, kind, machine_labels=guesses)
        except UserError as error:
            messages.error(request, str(error))
            return redirect(request.path)
    images = Paginator(shown.images, PAGE).get_page(request.GET.get("page"))
    return render(request, "search/shortlist.html", {"shortlist": shown, "images": images, **context})
