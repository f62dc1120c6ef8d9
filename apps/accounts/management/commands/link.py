from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from apps.accounts.credentials import issue_link, named_user
from apps.command import LookalikeCommand


class Command(LookalikeCommand):
    help = "Print a new one-time link that signs USER in, or the first admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", metavar="USER")
        site = settings.SITE_URL or "http://127.0.0.1:8000"
        parser.add_argument("--site", default=site, help="default: %(default)s")

    def handle(self, *, name: str | None, site: str, **_: Any) -> None:
        self.stdout.write(site.rstrip("/") + issue_link(named_user(name)))
