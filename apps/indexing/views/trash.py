"""The trash page."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from apps.accounts.roles import admin_required
from apps.indexing.trash import expire, in_trash, kinds, restore
from apps.library.access import requested_ids
from apps.library.models import Removal
from apps.library.trash import KEPT_FOR
from apps.library.views import rendition_response

PICTURES_A_PAGE = 120
TITLES = {
    "collection": "Collection",
    "droppedlabel": "Label",
    "taughtconcept": "Taught concept",
    "savedsearch": "Saved search",
    "shortlist": "Shortlist",
    "report": "Report",
}


@login_required
def trash(request: HttpRequest) -> HttpResponse:
    contents = {kind: in_trash(model, cast(User, request.user)) for kind, model in kinds().items()}
    if request.method == "POST":
        ticked = [rows.filter(pk__in=requested_ids(request.POST, kind)) for kind, rows in contents.items()]
        things, action = [thing for rows in ticked for thing in rows], request.POST.get("do")
        count = f"{len(things):,} item{pluralize(things, ' is,s are')}"
        if not things:
            messages.error(request, "Tick something that is still in the trash.")
        elif action == "restore":
            restore(things)
            messages.success(request, f"{count} back.")
        elif action == "erase":
            for rows in ticked:
                expire(rows)
            messages.success(request, f"{count} deleted for good.")
        elif action == "ask":
            return render(request, "indexing/erase.html", {"things": [_listed(thing) for thing in things]})
        return redirect("trash")
    pictures = contents.pop("removal").select_related("image__collection", "keeper")
    context = {
        "things": [_listed(thing) for rows in contents.values() for thing in rows],
        "pictures": Paginator(pictures, PICTURES_A_PAGE).get_page(request.GET.get("page")),
        "days": KEPT_FOR.days,
    }
    return render(request, "indexing/trash.html", context)


@admin_required
def thumbnail(request: HttpRequest, pk: int) -> HttpResponseBase:
    removal = get_object_or_404(in_trash(Removal, cast(User, request.user)), pk=pk)
    return rendition_response("thumbnail", removal.image)


def _listed(thing: object) -> tuple[str, str, object]:
    """Its kind as a form names it, and as a person does."""
    kind = type(thing).__name__.lower()
    return kind, TITLES.get(kind, "Picture"), thing
