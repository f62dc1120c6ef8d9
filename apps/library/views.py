"""A collection's files, for those who may see it."""

from django.http import FileResponse, Http404, HttpRequest

from apps.library.access import visible_image
from apps.library.models import Image
from apps.library.renditions import rendition
from lookalike.imaging import UnreadableImageError

FOR_GOOD = {"Cache-Control": "private, max-age=31536000, immutable"}


def rendition_file(request: HttpRequest, name: str, pk: int, kind: str) -> FileResponse:
    return rendition_response(kind, visible_image(request, name, pk))


def rendition_response(kind: str, image: Image) -> FileResponse:
    try:
        return FileResponse(rendition(kind, image).open("rb"), filename=f"{kind}.jpg", headers=FOR_GOOD)
    except (OSError, UnreadableImageError) as error:
        raise Http404 from error


def original_file(request: HttpRequest, name: str, pk: int) -> FileResponse:
    image = visible_image(request, name, pk)
    try:
        return FileResponse(image.file.open("rb"), as_attachment=True, filename=image.file_name)
    except OSError as error:
        raise Http404 from error
