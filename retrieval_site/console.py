"""The `lookalike` console script, which `manage.py` also runs."""

import os
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class


def set_up() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "retrieval_site.settings"
    django.setup()


def main() -> None:
    # Workers inherit this. With the model's weights in huge pages, they index 3% faster.
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
    try:
        set_up()
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"Error: {error}")
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
    elif sys.argv[1:] == ["--version"]:
        print(version("lookalike"))
    else:
        execute_from_command_line()


def overview() -> str:
    """Our own commands. Django's work too, but would bury them."""
    own = {name: app for name, app in get_commands().items() if not app.startswith(("django.", "ninja"))}
    lines = [f"  {name:<12}{load_command_class(own[name], name).help}" for name in sorted(own)]
    return "\n".join(["usage: lookalike COMMAND [--help]", "", *lines])
