"""The `lookalike` console script, which `manage.py` also runs."""

import atexit
import gc
import io
import os
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from lookalike.environment import give_blas_one_thread
from lookalike.errors import UserError

WANTED_FILES = 8192


def set_up() -> None:
    give_blas_one_thread()
    os.environ["DJANGO_SETTINGS_MODULE"] = "retrieval_site.settings"
    django.setup()


def main() -> None:
    # Workers inherit this. With the model's weights in huge pages, they index 3% faster.
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
    atexit.register(gc.freeze)  # or Python ends by collecting every library's objects, for half a second
    speak_utf8()
    allow_more_files()
    try:
        set_up()
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"Error: {error}")
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
    elif sys.argv[1:] == ["--version"]:
        print(version("lookalike"))
    else:
        guard_djangos_own(sys.argv[1])
        execute_from_command_line()


def guard_djangos_own(command: str) -> None:
    """Ours check the data folder and the database themselves."""
    from apps.command import check_database

    if get_commands().get(command, "").startswith("django."):
        try:
            check_database()
        except (UserError, OSError) as error:
            sys.exit(f"Error: {error}")


def allow_more_files() -> None:
    """An open index holds dozens, and some systems begin with a limit of 256. Workers inherit it."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < WANTED_FILES:
            soft = WANTED_FILES if hard == resource.RLIM_INFINITY else min(hard, WANTED_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def speak_utf8() -> None:
    """An ASCII locale cannot name most files, and Python settles that as it starts. So it starts again."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        os.environ["PYTHONUTF8"] = "1"  # for children too
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # Latin-1, for one, lacks our quotation marks


def overview() -> str:
    """Our own commands. Django's work too, but would bury them."""
    own = {name: app for name, app in get_commands().items() if not app.startswith(("django.", "ninja"))}
    lines = [f"  {name:<12}{load_command_class(own[name], name).help}" for name in sorted(own)]
    return "\n".join(["usage: lookalike COMMAND [--help]", "", *lines])
