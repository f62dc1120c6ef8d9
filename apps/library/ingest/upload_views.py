"""The two calls behind the browser's uploader."""

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_http_methods, require_POST
from pydantic import ValidationError

from apps.accounts.roles import admin_required
from apps.library.access import visible_collection
from apps.library.ingest import uploads
from lookalike.errors import UserError


@admin_required
@require_POST
def announce(request: HttpRequest, name: str) -> JsonResponse:
    try:
        files = uploads.Announcement.model_validate_json(request.body).files
        begun = uploads.announce(visible_collection(request, name), files)
    except (UserError, ValidationError) as error:
        return JsonResponse({"detail": str(error)}, status=400)
    return JsonResponse(uploads.Begun.of(begun).model_dump())


@admin_required
@require_http_methods(["PUT"])
def chunk(request: HttpRequest, name: str, pk: int, offset: int) -> JsonResponse:
    try:
        return JsonResponse(
            uploads.take_chunk(request, visible_collection(request, name), pk, offset).model_dump()
        )
    except (UserError, OSError) as error:
        return JsonResponse({"detail": str(error)}, status=400)
