"""The admins' page of users and their tokens."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.credentials import issue_link
from apps.accounts.forms import NewUserForm
from apps.accounts.models import ApiToken
from apps.accounts.roles import admin_required, change_standing
from lookalike.errors import UserError


@admin_required
def users(request: HttpRequest) -> HttpResponse:
    form = NewUserForm(request.POST or None)
    return _page_with_link(request, form.save()) if form.is_valid() else _page(request, form=form)


@admin_required
@require_POST
def invite(request: HttpRequest, pk: int) -> HttpResponse:
    return _page_with_link(request, get_object_or_404(User, pk=pk, is_active=True))


@admin_required
@require_POST
def change(request: HttpRequest, pk: int, **changes: bool) -> HttpResponse:
    try:
        change_standing(get_object_or_404(User, pk=pk), **changes)
    except UserError as error:
        return _page(request, status=409, error=error)
    return redirect("home" if pk == request.user.pk else "users")


@admin_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    ApiToken.objects.filter(pk=pk).delete()
    return redirect("users")


def _page_with_link(request: HttpRequest, user: User) -> HttpResponse:
    link = request.build_absolute_uri(settings.SITE_URL + issue_link(user, to_send=True))
    return _page(request, invited=user, link=link)


def _page(request: HttpRequest, status: int = 200, **context: Any) -> HttpResponse:
    everybody = {
        "form": NewUserForm(),
        "people": User.objects.order_by("-is_active", Lower("username")),
        "tokens": ApiToken.objects.select_related("user").order_by("user__username", "pk"),
    }
    return render(request, "accounts/users.html", everybody | context, status=status)
