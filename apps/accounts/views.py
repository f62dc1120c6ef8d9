"""Signing in, and a user's own account."""

from typing import cast

from django.contrib import auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from apps.accounts import credentials, passwords
from apps.accounts.destinations import destination, previous_page
from apps.accounts.forms import PasswordForm, SignInForm, TokenForm
from apps.accounts.rate import client_address

BY_LINK = "signed_in_by_link"


def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request.POST or None, client_address(request))
    if form.is_valid():
        auth.login(request, form.user)
        return redirect(destination(request))
    context = {"form": form, "next": destination(request, previous_page(request))}
    response = render(request, "accounts/sign_in.html", context)
    if form.has_error(NON_FIELD_ERRORS, "throttled"):
        response.status_code, response["Retry-After"] = 429, passwords.WINDOW.seconds
    return response


@require_GET
def redeem_link(request: HttpRequest, secret: str) -> HttpResponse:
    if _redeem(request, secret) or request.user.is_authenticated:
        return redirect(destination(request))
    return _spent(request)


def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method != "POST":
        return render(request, "accounts/invitation.html")
    return redirect("password") if _redeem(request, secret) else _spent(request)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("home")


@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = TokenForm(request.POST or None)
    secret = credentials.issue_token(user, form.cleaned_data["name"]) if form.is_valid() else None
    tokens = user.apitoken_set.order_by("pk")
    context = {"form": TokenForm() if secret else form, "secret": secret, "tokens": tokens}
    return render(request, "accounts/account.html", context)


@login_required
def password(request: HttpRequest) -> HttpResponse:
    user, by_link = cast(User, request.user), BY_LINK in request.session
    form = PasswordForm(user, request.POST or None, client_address(request), by_link=by_link)
    if saved := form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        request.session.pop(BY_LINK, None)
    return render(request, "accounts/password.html", {"form": form, "saved": saved})


@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    cast(User, request.user).apitoken_set.filter(pk=pk).delete()
    return redirect("account")


def _redeem(request: HttpRequest, secret: str) -> bool:
    if user := credentials.redeem_link(secret):
        auth.login(request, user)
        request.session[BY_LINK] = True
    return user is not None


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent.html", status=403)
