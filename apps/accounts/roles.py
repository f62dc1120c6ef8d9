"""Admins: the views that are theirs alone, and the rule that one always remains."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render

from apps.accounts.credentials import revoke_all
from lookalike.errors import UserError

View = Callable[..., HttpResponseBase]


def admin_required(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            is_page = request.method == "GET"
            return redirect_to_login(request.get_full_path()) if is_page else redirect("sign_in")
        if not request.user.is_staff:
            return render(request, "accounts/forbidden.html", status=403)
        return view(request, *args, **kwargs)

    return guarded


@transaction.atomic
def change_standing(user: User, **changes: bool) -> None:
    """Set `is_staff` or `is_active`, unless that leaves the site without an admin."""
    admins = User.objects.filter(is_staff=True, is_active=True)
    list(admins.select_for_update().order_by("pk"))  # or two admins could remove each other at once
    was_active = User.objects.select_for_update().get(pk=user.pk).is_active
    if changes.get("is_staff") and not was_active:
        raise UserError(f"{user} has been deactivated, and so cannot be made an admin.")
    User.objects.filter(pk=user.pk).update(**changes)
    if not admins.exists():
        raise UserError(f"{user} is the only admin. Make someone else an admin first.")
    # On the way back too: a request that was under way may have made a secret after the first time.
    if changes.get("is_active", was_active) != was_active:
        revoke_all(user)
