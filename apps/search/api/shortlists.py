"""The caller's own shortlists."""

from datetime import datetime

from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Router, Status
from pydantic import BaseModel, Field

from apps.library.access import visible_collection
from apps.search.api.access import caller
from apps.search.browsing import readable_ids
from apps.search.keeping import arranging, shortlists
from apps.search.keeping.downloads import ShortlistKind, shortlist_download, xmp_download
from apps.search.models import Shortlist
from apps.search.query.values import Id, Name, Strict

router = Router(tags=["Shortlists"])


class ShortlistOut(BaseModel):
    id: int
    name: str
    images: list[int]
    link: str | None = Field(description="The path at which anyone can see it, while it is shared")
    expires: datetime | None = Field(description="When the link stops working, if ever")


class Change(Strict):
    name: Name | None = None
    add: list[Id] = Field(default=[], max_length=shortlists.MAX_ADDED)
    remove: list[Id] = Field(default=[], max_length=shortlists.MAX_ADDED)
    order: list[Id] = Field(
        default=[],
        max_length=shortlists.MAX_ADDED,
        description="Some or all of its pictures, which take in this order the places that they hold",
    )
    shared: bool | None = None
    expires_in_days: shortlists.Lifetime | None = Field(
        default=None, description=f"From now. A new link lasts {shortlists.LINK_DAYS} days unless told"
    )


@router.get("/{name}/shortlists", response=list[ShortlistOut])
def list_shortlists(request: HttpRequest, name: Name) -> list[ShortlistOut]:
    user = caller(request)
    return [_described(each) for each in shortlists.own_shortlists(visible_collection(request, name), user)]


@router.post("/{name}/shortlists", response={201: ShortlistOut})
@transaction.atomic
def create_shortlist(request: HttpRequest, name: Name, change: Change) -> Status:
    user = caller(request)
    shortlist = visible_collection(request, name).shortlists.create(owner=user, name=shortlists.FIRST_NAME)
    return Status(201, change_shortlist(request, name, shortlist.pk, change))


@router.get("/{name}/shortlists/{pk}", response=ShortlistOut)
def get_shortlist(request: HttpRequest, name: Name, pk: Id) -> ShortlistOut:
    return _described(_own(request, name, pk))


@router.patch("/{name}/shortlists/{pk}", response=ShortlistOut)
@transaction.atomic
def change_shortlist(request: HttpRequest, name: Name, pk: Id, change: Change) -> ShortlistOut:
    shortlist = _own(request, name, pk)
    shortlist.name = change.name or shortlist.name
    shortlist.save(update_fields=["name"])
    shortlists.add_images(shortlist, change.add)
    shortlists.remove_images(shortlist, change.remove)
    if change.order:
        arranging.put_in_order(shortlist, change.order)
    if change.shared is False:
        shortlists.revoke(shortlist)
    elif change.shared and not shortlist.is_shared:
        shortlists.share(shortlist)
    if change.expires_in_days:
        shortlists.set_lifetime(shortlist, change.expires_in_days)
    return _described(shortlist)


@router.delete("/{name}/shortlists/{pk}", response={204: None})
def delete_shortlist(request: HttpRequest, name: Name, pk: Id) -> Status:
    """Put it in the trash."""
    _own(request, name, pk).trash()
    return Status(204, None)


@router.get("/{name}/shortlists/{pk}/{kind}")
def download_shortlist(
    request: HttpRequest, name: Name, pk: Id, kind: ShortlistKind, machine_labels: bool = False
) -> HttpResponseBase:
    """`zip` has the originals. `xmp` is a zip of sidecars, to which `machine_labels` adds guesses."""
    return shortlist_download(_own(request, name, pk), request.user, kind, machine_labels=machine_labels)


@router.get("/{name}/sidecars", tags=["Images"])
def download_sidecars(request: HttpRequest, name: Name, machine_labels: bool = False) -> HttpResponseBase:
    """A zip of XMP sidecars for the whole collection, with its labels as keywords."""
    collection = visible_collection(request, name)
    ids = readable_ids(collection).tolist()
    return xmp_download(collection.name, collection, request.user, ids, machine_labels=machine_labels)


def _own(request: HttpRequest, name: str, pk: int) -> Shortlist:
    user = caller(request)
    return get_object_or_404(shortlists.own_shortlists(visible_collection(request, name), user), pk=pk)


def _described(shortlist: Shortlist) -> ShortlistOut:
    link = reverse("shared", args=[shortlist.link]) if shortlist.is_shared else None
    return ShortlistOut(
        id=shortlist.pk,
        name=shortlist.name,
        images=list(shortlist.images.values_list("pk", flat=True)),
        link=link,
        expires=shortlist.link_expires if link else None,
    )
