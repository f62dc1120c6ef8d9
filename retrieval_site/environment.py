"""Reading settings from the environment and the data folder."""

import os
import re
import secrets
import sqlite3
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def whole_number(name: str, default: int, *, least: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not {text!r}.")
    return int(text)


def folder(name: str, default: Path) -> Path:
    return Path(os.environ.get(name) or default).expanduser().resolve()


def words(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def patterns(name: str) -> list[str]:
    """As in a .gitignore, and separated as the folders of PATH are."""
    found = [each.strip() for each in os.environ.get(name, "").split(os.pathsep) if each.strip()]
    if found:
        from pathspec import GitIgnoreSpec

        try:
            GitIgnoreSpec.from_lines(found, backend="simple")
        except (ValueError, re.error) as error:
            raise ImproperlyConfigured(f"{name} must list patterns as a .gitignore does: {error}.") from error
    return found


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(word, strict=False) for word in words(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must list addresses or networks: {error}.") from error


def url(name: str, schemes: tuple[str, ...], path: str, example: str) -> SplitResult | None:
    """The URL in `name`, if any, whose path matches the pattern `path`. Errors hide it: it may be secret."""
    if not (text := os.environ.get(name, "").strip()):
        return None
    with suppress(ValueError):
        parts = urlsplit(text)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and re.fullmatch(path, parts.path):
            return parts
    raise ImproperlyConfigured(f"{name} must look like {example}.")


def postgresql() -> dict[str, Any] | None:
    example = "postgresql://USER:PASSWORD@HOST:5432/NAME, with any punctuation in PASSWORD percent-encoded"
    if not (parts := url("DATABASE_URL", ("postgres", "postgresql"), "/[^/]+", example)):
        return None
    database = dj_database_url.parse(parts.geturl(), conn_max_age=None, conn_health_checks=True)
    # Without keepalives, a connection that a network drops in silence hangs its worker for hours.
    options = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 5}
    return {**database, "OPTIONS": options | database.get("OPTIONS", {})}


def redis() -> str:
    if not (parts := url("REDIS_URL", ("redis", "rediss"), r"/?\d*", "redis://:PASSWORD@HOST:6379/0")):
        return ""
    if parts.scheme == "redis":
        return parts.geturl()
    # Unless the URL asks for these, Celery takes any certificate.
    options, checks = (
        dict(parse_qsl(parts.query)),
        {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"},
    )
    if any(options.get(name, value).lower() != value for name, value in checks.items()):
        raise ImproperlyConfigured(
            "REDIS_URL cannot turn off the check of certificates. Name your own CA with ?ssl_ca_certs=FILE."
        )
    return parts._replace(query=urlencode(options | checks)).geturl()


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
