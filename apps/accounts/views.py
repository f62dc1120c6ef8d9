from typing import cast

from django import forms
from django.contrib import auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from apps.accounts import credentials


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is it for?")


def sign_in(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/sign_in.html")


@require_GET
def redeem_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := credentials.redeem_link(secret):
        auth.login(request, user)
    if not request.user.is_authenticated:
        return render(request, "accounts/sign_in.html", {"spent": True}, status=403)
    destination = request.GET.get("next", "")
    is_local = destination.startswith("/") and url_has_allowed_host_and_scheme(destination, None)
    return redirect(destination if is_local else "home")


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
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    cast(User, request.user).apitoken_set.filter(pk=pk).delete()
    return redirect("account")
