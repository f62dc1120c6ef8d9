"""The two calls behind the browser's uploader."""

from typing import IO, cast

from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_http_methods, require_POST
from pydantic import BaseModel, Field, ValidationError

from apps.accounts.roles import admin_required
from apps.library import uploads
from apps.library.access import visible_collection
from lookalike.errors import UserError


class Announcement(BaseModel):
    files: list[uploads.Announced] = Field(max_length=uploads.MAX_ANNOUNCED)


@admin_required
@require_POST
def announce(request: HttpRequest, name: str) -> JsonResponse:
    try:
        files = Announcement.model_validate_json(request.body).files
        begun = uploads.announce(visible_collection(request, name), files)
    except (UserError, ValidationError) as error:
        return JsonResponse({"detail": str(error)}, status=400)
    return JsonResponse(
        {"files": [each and {"id": each.pk, "size": each.size, "received": each.received} for each in begun]}
    )


@admin_required
@require_http_methods(["PUT"])
def chunk(request: HttpRequest, name: str, pk: int, offset: int) -> JsonResponse:
    upload = get_object_or_404(visible_collection(request, name).uploads, pk=pk, source="")
    try:
        uploads.append(
            upload, offset, cast(IO[bytes], request), int(request.headers.get("Content-Length") or 0)
        )
    except (UserError, OSError) as error:
        return JsonResponse({"detail": str(error)}, status=400)
    return JsonResponse({"received": upload.received})
