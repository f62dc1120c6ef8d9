"""The JSON API. It reads no cookie, so it needs no CSRF token."""

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger

from apps.isolation import BusyError
from apps.search.api import collections, images, shortlists
from apps.search.api.access import Bearer
from apps.search.query.parser import UnknownConceptError
from apps.search.query.schema import Answer, NotIndexedError, Question, answer
from apps.search.query.scope import Scope
from lookalike.errors import UserError

api = NinjaAPI(
    title="Lookalike",
    version="1",
    description="Public collections need no token. For others, make one on the Account page.",
    auth=Bearer(),
    docs=Swagger(settings={"validatorUrl": None}),
)
for module in (collections, images, shortlists):
    api.add_router("/collections", module.router)


@api.post("/search", response=Answer, exclude_none=True, tags=["Search"])
def search_all(request: HttpRequest, question: Question = Question()) -> Answer:  # noqa: B008
    """A collection's search, over all the collections that the caller may see."""
    return answer(Scope(request.user), question)


@api.exception_handler(UserError)
def refuse(request: HttpRequest, error: Exception) -> HttpResponse:
    status = 409 if isinstance(error, NotIndexedError) else 503 if isinstance(error, BusyError) else 422
    more = {"suggestions": error.suggestions} if isinstance(error, UnknownConceptError) else {}
    detail = error.detail if isinstance(error, UserError) and request.user.is_staff else str(error)
    return api.create_response(request, {"detail": detail, **more}, status=status)


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: Exception) -> HttpResponse:
    detail = "There is no such thing, or it is private and needs a bearer token."
    return api.create_response(request, {"detail": detail}, status=404)
