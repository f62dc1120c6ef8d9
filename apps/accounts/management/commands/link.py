from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from apps.accounts.credentials import first_admin, issue_link
from apps.command import LookalikeCommand
from lookalike.errors import UserError


class Command(LookalikeCommand):
    help = "Print a new one-time link that signs USER in, or the first admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", metavar="USER")
        site = settings.SITE_URL or "http://127.0.0.1:8000"
        parser.add_argument("--site", default=site, help="default: %(default)s")

    def handle(self, *, name: str | None, site: str, **_: Any) -> None:
        user = User.objects.filter(username__iexact=name, is_active=True).first() if name else first_admin()
        if user is None:
            raise UserError(
                f"There is no active user “{name}”. An admin adds users at {site.rstrip('/')}/users/"
            )
        self.stdout.write(site.rstrip("/") + issue_link(user))
