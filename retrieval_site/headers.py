"""What holds for every request and response."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest

Handler = Callable[[HttpRequest], HttpResponse]

CONTENT_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
SWAGGER_ALLOWANCE = "; img-src 'self' data: blob:"


def page_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        allowance = SWAGGER_ALLOWANCE if request.path == "/api/v1/docs" else ""
        response.setdefault("Content-Security-Policy", CONTENT_POLICY + allowance)
        response.setdefault("Cache-Control", "private, no-cache")
        return response

    return middleware


def refuse_nul(get_response: Handler) -> Handler:
    """PostgreSQL's text cannot hold NUL, so looking up such a name would be a server error."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path:
            return HttpResponseBadRequest("An address cannot contain NUL.\n", content_type="text/plain")
        return get_response(request)

    return middleware
