"""Reading settings from the environment and the data folder."""

import os
import secrets
import sqlite3
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def whole_number(name: str, default: int, *, least: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not {text!r}.")
    return int(text)


def folder(name: str, default: Path) -> Path:
    return Path(os.environ.get(name) or default).expanduser().resolve()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stored_secret(path: Path) -> str:
    """The secret in `path`, made on first use and readable by its owner alone."""
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def sqlite_journal() -> str:
    """WAL, unless this SQLite has the WAL-reset bug, which concurrent writers can trip to corrupt data."""
    release = sqlite3.sqlite_version_info
    first_fixed = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get(release[:2], (3, 51, 3))
    return "WAL" if release >= first_fixed else "TRUNCATE"
