from argparse import ArgumentParser
from typing import Any

from apps.accounts.credentials import first_admin, issue_link
from apps.command import LookalikeCommand


class Command(LookalikeCommand):
    help = "Print a new one-time link that signs the admin in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--site", default="http://127.0.0.1:8000", help="default: %(default)s")

    def handle(self, *, site: str, **_: Any) -> None:
        self.stdout.write(site.rstrip("/") + issue_link(first_admin()))
