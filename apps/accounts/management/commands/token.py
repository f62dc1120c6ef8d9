from argparse import ArgumentParser
from typing import Any

from apps.accounts.credentials import issue_token, named_user
from apps.command import LookalikeCommand


class Command(LookalikeCommand):
    help = "Print a new API token for USER, or the first admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", metavar="USER")

    def handle(self, *, name: str | None, **_: Any) -> None:
        self.stdout.write(issue_token(named_user(name), "The command line"))
