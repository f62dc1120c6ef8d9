"""The JSON API. It reads no cookie, so it needs no CSRF token."""

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError

from apps.accounts.credentials import token_owner
from apps.library.models import Collection
from apps.search.schema import Answer, NotIndexedError, Question, answer
from apps.search.wording import UnknownConceptError
from lookalike.errors import UserError


def bearer(request: HttpRequest) -> User | AnonymousUser:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return AnonymousUser()
    if user := token_owner(secret.strip()):
        return user
    raise HttpError(401, "The token is unknown or has been revoked.")


api = NinjaAPI(title="Lookalike", version="1", auth=bearer, docs_url=None)


@api.exception_handler(UserError)
def refuse(request: HttpRequest, error: Exception) -> HttpResponse:
    status = 409 if isinstance(error, NotIndexedError) else 422
    more = {"suggestions": error.suggestions} if isinstance(error, UnknownConceptError) else {}
    return api.create_response(request, {"detail": str(error), **more}, status=status)


@api.post("/collections/{name}/search", response=Answer)
def search(request: HttpRequest, name: str, question: Question = Question()) -> Answer:  # noqa: B008
    collection = Collection.objects.visible_to(request.auth).filter(name=name).first()  # type: ignore[attr-defined]
    if collection is None:
        raise HttpError(404, "There is no such collection, or it is private and needs a bearer token.")
    return answer(collection, question)
