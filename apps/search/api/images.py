"""A collection's images: their metadata, labels and files."""

import datetime
from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponseBase
from ninja import Router, Status
from pydantic import BaseModel, Field

from apps.indexing import pipeline
from apps.indexing.generations import live_generation
from apps.library import views
from apps.library.access import visible_collection, visible_image
from apps.library.files.location import sees_location
from apps.library.metadata import precedence
from apps.library.models import Collection, fetch_files
from apps.library.removal import remove_images
from apps.search.api.access import require_admin
from apps.search.browsing import readable_ids
from apps.search.keeping.records import records
from apps.search.query.values import MAX_LIMIT, Id, Name, Strict, Text

router = Router(tags=["Images"])


class FileOut(BaseModel):
    id: int = Field(description="By which its original is fetched")
    path: str
    size: int


class ImageOut(BaseModel):
    id: int
    path: str
    files: list[FileOut] = Field(description="Its own file, and then any RAW files of the same shot")
    width: int
    height: int
    date: datetime.date | None
    precision: Literal["day", "month", "year"] = Field(description="A month or year has its first day's date")
    time: str = Field(description="By the clock where it was taken")
    caption: str
    title: str
    notes: list[str] = Field(description="Other texts, such as headlines and comments")
    keywords: list[str]
    people: list[str]
    creators: list[str]
    camera: str
    lens: str
    exposure: str
    rating: int | None = Field(description="0 to 5 stars, or -1 for rejected")
    colour_label: str
    place: str = Field(description="Town, region and country. Blank for those who may not see location")
    position: tuple[float, float] | None = Field(description="Latitude and longitude, likewise")
    split: str
    fields: dict[str, str]
    labels: list[str] = Field(description="Given by people")
    machine_labels: list[str]
    machine_probabilities: list[float]
    machine_model: str
    text: str = Field(description="Written in the picture, line by line. Blank until its closer look")


class Images(BaseModel):
    results: list[ImageOut]
    total: int


class Edit(Strict):
    labels: list[Name] | None = Field(default=None, max_length=100)
    caption: Text | None = None


@router.get("/{name}/images", response=Images)
def list_images(
    request: HttpRequest, name: Name, offset: Id = 0, limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] = 100
) -> dict:
    collection = visible_collection(request, name)
    ids = readable_ids(collection)
    page = ids[offset : offset + limit].tolist()
    return {"results": _records(request, collection, page), "total": len(ids)}


@router.get("/{name}/images/{pk}", response=ImageOut)
def get_image(request: HttpRequest, name: Name, pk: Id) -> dict:
    collection = visible_image(request, name, pk).collection
    return _records(request, collection, [pk])[0]


@router.patch("/{name}/images/{pk}", response=ImageOut)
def edit_image(request: HttpRequest, name: Name, pk: Id, edit: Edit) -> dict:
    require_admin(request)
    image = visible_image(request, name, pk)
    precedence.edit(image, edit.labels, edit.caption)
    pipeline.apply_edits(image.collection)
    return get_image(request, name, pk)


@router.delete("/{name}/images/{pk}", response={204: None})
def remove_image(request: HttpRequest, name: Name, pk: Id) -> Status:
    """Put it in the trash."""
    require_admin(request)
    remove_images(collection := visible_image(request, name, pk).collection, [pk])
    pipeline.apply_edits(collection)
    return Status(204, None)


@router.get("/{name}/images/{pk}/{kind}")
def get_file(
    request: HttpRequest, name: Name, pk: Id, kind: Literal["thumbnail", "preview", "original"]
) -> HttpResponseBase:
    if kind == "original":
        return views.original_file(request, name, pk)
    return views.rendition_file(request, name, pk, kind)


def _records(request: HttpRequest, collection: Collection, ids: list[int]) -> list[dict]:
    with_location = sees_location(request.user, collection)
    images = collection.images.only("collection", "path", "size").in_bulk(ids)
    fetch_files(images.values())
    found = records(collection, live_generation(collection), ids, with_location=with_location)
    return [record | {"files": list(map(vars, images[record["id"]].files))} for record in found]
