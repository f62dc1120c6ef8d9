"""Looking things up for a request. What someone may not see does not exist for them."""

import re

from django.http import HttpRequest, QueryDict
from django.shortcuts import get_object_or_404

from apps.library.models import Collection, Image


def visible_collection(request: HttpRequest, name: str) -> Collection:
    return get_object_or_404(Collection.objects.visible_to(request.user), name=name)


def visible_image(request: HttpRequest, name: str, pk: int) -> Image:
    return get_object_or_404(visible_collection(request, name).images.readable(), pk=pk)


def requested_ids(form: QueryDict, name: str = "image") -> list[int]:
    return [int(pk) for pk in form.getlist(name) if re.fullmatch("[0-9]{1,18}", pk)]
