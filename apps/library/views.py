"""A collection's files, for those who may see it."""

from pathlib import PurePosixPath

from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import render

from apps.library.access import visible_file, visible_image
from apps.library.files.location import open_download, sees_location
from apps.library.files.renditions import rendition
from apps.library.models import Image
from lookalike.imaging import UnreadableImageError

FOR_GOOD = {"Cache-Control": "private, max-age=31536000, immutable"}


def rendition_file(request: HttpRequest, name: str, pk: int, kind: str) -> FileResponse:
    return rendition_response(kind, visible_image(request, name, pk))


def rendition_response(kind: str, image: Image) -> FileResponse:
    try:
        return FileResponse(rendition(kind, image).open("rb"), filename=f"{kind}.jpg", headers=FOR_GOOD)
    except (OSError, UnreadableImageError) as error:
        raise Http404 from error


def original_file(request: HttpRequest, name: str, pk: int) -> HttpResponseBase:
    image = visible_file(request, name, pk)
    try:
        file, path = open_download(image, with_location=sees_location(request.user, image.collection))
    except OSError as error:
        detail = f"{error.strerror}."
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": detail}, status=404)
        context = {"collection": image.collection, "image": image, "detail": detail}
        return render(request, "search/withheld.html", context, status=404)
    headers = {"Cache-Control": "private, no-cache"}  # its bytes depend on who asks
    return FileResponse(file, as_attachment=True, filename=PurePosixPath(path).name, headers=headers)
