"""Errors that no view answers: a page for people, and JSON with a `detail` for programs."""

import json
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from apps.isolation import BusyError
from apps.jobs.outages import DATABASE_TROUBLE
from retrieval_site.headers import Handler

RETRY_SECONDS = 10


def is_api(path: str) -> bool:
    return path.startswith("/api/")


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, be it a view's or a middleware's."""
    error = sys.exception()
    if not isinstance(error, (*DATABASE_TROUBLE, BusyError)):
        return defaults.server_error(request)
    detail = str(error) if isinstance(error, BusyError) else "The database does not answer. Try again soon."
    headers = {"Retry-After": str(RETRY_SECONDS)}
    if is_api(request.path):
        return JsonResponse({"detail": detail}, status=503, headers=headers)
    # Without the request, whose user is in the database.
    return HttpResponse(render_to_string("503.html", {"detail": detail}), status=503, headers=headers)


def api_errors_as_json(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        failed = response.status_code >= 400 and not response.streaming
        if failed and is_api(request.path) and "json" not in response.get("Content-Type", ""):
            response.content = json.dumps({"detail": f"{response.reason_phrase}."})
            response["Content-Type"], response["Content-Length"] = "application/json", len(response.content)
        return response

    return middleware
