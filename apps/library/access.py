"""Looking things up for a request. What someone may not see does not exist for them."""

import re

from django.http import HttpRequest, QueryDict
from django.shortcuts import get_object_or_404

from apps.library.models import Collection, Image, Presence


def visible_collection(request: HttpRequest, name: str) -> Collection:
    return get_object_or_404(Collection.objects.visible_to(request.user), name=name)


def visible_image(request: HttpRequest, name: str, pk: int) -> Image:
    return get_object_or_404(visible_collection(request, name).images.readable(), pk=pk)


def visible_file(request: HttpRequest, name: str, pk: int) -> Image:
    """An image, or a RAW partner of one."""
    images = visible_collection(request, name).images
    partner = images.partners().filter(pk=pk, picture__presence=Presence.PRESENT).first()
    return partner or get_object_or_404(images.readable(), pk=pk)


def requested_ids(form: QueryDict, name: str = "image") -> list[int]:
    return [int(pk) for pk in form.getlist(name) if re.fullmatch("[0-9]{1,18}", pk)]
