"""Who is calling the API."""

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from apps.accounts.credentials import token_owner


class Bearer(HttpBearer):
    """Makes the token's owner the request's user, whatever its cookies say. No token is a visitor."""

    def __call__(self, request: HttpRequest) -> bool:
        request.user = AnonymousUser()
        super().__call__(request)
        return True

    def authenticate(self, request: HttpRequest, token: str) -> None:
        if (user := token_owner(token.strip())) is None:
            raise HttpError(401, "The token is unknown or has been revoked.")
        request.user = user


def caller(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise HttpError(401, "This needs a bearer token.")
    return request.user


def require_admin(request: HttpRequest) -> None:
    if not caller(request).is_staff:
        raise HttpError(403, "This needs an admin's token.")
