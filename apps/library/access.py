"""Looking things up for a request. What someone may not see does not exist for them."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from apps.library.models import Collection, Image


def visible_collection(request: HttpRequest, name: str) -> Collection:
    return get_object_or_404(Collection.objects.visible_to(request.user), name=name)


def visible_image(request: HttpRequest, name: str, pk: int) -> Image:
    return get_object_or_404(visible_collection(request, name).images.readable(), pk=pk)
