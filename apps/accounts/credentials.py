"""One-time sign-in links and API tokens. There is no default password."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import ApiToken, SignInLink
from lookalike.errors import UserError

LINK_LIFETIME = timedelta(days=1)

revoking = Signal()  # sent with `user`, for other apps to revoke the secrets that they keep


def first_admin() -> User:
    admin = User.objects.filter(is_staff=True, is_active=True).order_by("pk").first()
    defaults = {"is_staff": True, "password": make_password(None)}
    return admin or User.objects.get_or_create(username="admin", defaults=defaults)[0]


def named_user(name: str | None) -> User:
    """Whom a command means: the first admin, unless it names someone."""
    user = User.objects.filter(username__iexact=name, is_active=True).first() if name else first_admin()
    if user is None:
        raise UserError(f"There is no active user “{name}”. An admin adds users on the site's Users page.")
    return user


def issue_link(user: User, *, to_send: bool = False) -> str:
    """The path of a link that signs `user` in once. It replaces their earlier link.

    One that is `to_send` asks for a click first, because mail and chat programs open links to preview them.
    """
    secret = secrets.token_urlsafe(24)
    SignInLink.objects.filter(user=user).delete()
    SignInLink.objects.create(user=user, digest=_digest(secret))
    return reverse("invitation" if to_send else "redeem_link", args=[secret])


def redeem_link(secret: str) -> User | None:
    fresh = SignInLink.objects.filter(created__gt=timezone.now() - LINK_LIFETIME, user__is_active=True)
    link = fresh.filter(digest=_digest(secret)).select_related("user").first()
    # Of two requests racing for a link, only one deletes its row.
    return link.user if link and link.delete()[0] else None


def issue_token(user: User, name: str) -> str:
    secret = f"lk_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, name=name, digest=_digest(secret))
    return secret


def token_owner(secret: str) -> User | None:
    return User.objects.filter(apitoken__digest=_digest(secret), is_active=True).first()


def revoke_all(user: User) -> None:
    """End for good all that stands for `user`, but for their password."""
    SignInLink.objects.filter(user=user).delete()
    ApiToken.objects.filter(user=user).delete()
    for session in list(Session.objects.filter(expire_date__gt=timezone.now())):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()
    revoking.send(User, user=user)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
