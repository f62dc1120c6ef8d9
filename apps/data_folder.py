"""The data folder's format, and the identity that ties it to one database.

The folder gets the identity first, then the database, and the format is raised last. Until then a database
without an identity is judged by what it holds, so a process that is killed on the way does no harm.

This comes before any migration, so it reads only columns that every format has.
"""

import uuid
from pathlib import Path

from django.conf import settings
from django.db import connection

from apps.durability import write_durably
from lookalike.errors import UserError

FORMAT, FORMAT_FILE = 4, "format-version"
FIRST_WITH_IDENTITY, IDENTITY_FILE = 2, "identity"
SAMPLED = 100  # originals


def stored_format() -> int:
    """0 for a folder that is new."""
    text = _read(FORMAT_FILE)
    return int(text) if text.isdecimal() else 0


def check_format(found: int) -> None:
    if found > FORMAT:
        raise UserError(
            f"This data has format {found}, and this Lookalike reads up to {FORMAT}. Upgrade Lookalike."
        )


def raise_format() -> None:
    write_durably(settings.DATA_FOLDER / FORMAT_FILE, f"{FORMAT}\n".encode())


def check_pairing() -> None:
    """Refuse a folder and a database that do not belong together. Writes nothing."""
    if not (reason := _mismatch()):
        return
    if connection.vendor == "postgresql":
        which = "the database in DATABASE_URL"
        advice = (
            "Set LOOKALIKE_DATA to that database's folder, or DATABASE_URL to this folder's database "
            "(unset it for SQLite). A new site, or a restored one, needs both to be new."
        )
    else:
        which = "its SQLite database"
        advice = (
            "If this site uses PostgreSQL, set DATABASE_URL. Otherwise put its own lookalike.sqlite3 back, "
            "or set LOOKALIKE_DATA to a new folder and restore a backup there."
        )
    raise UserError(
        f"The data folder {settings.DATA_FOLDER} and {which} do not belong together: {reason}. {advice}"
    )


def pair() -> None:
    """Give both one identity, once they have passed `check_pairing` and the database is migrated."""
    if not _column("SELECT token FROM upkeep_identity"):
        token = uuid.uuid4().hex
        write_durably(settings.DATA_FOLDER / IDENTITY_FILE, f"{token}\n".encode())
        with connection.cursor() as cursor:
            cursor.execute(
                "INSERT INTO upkeep_identity (token, ancestors, unpacking, rebuilding) "
                "VALUES (%s, '{}', FALSE, '')",
                [token],
            )


def is_half_restored() -> bool:
    return any(_column("SELECT unpacking FROM upkeep_identity"))


def _mismatch() -> str:
    # Connecting would create the file.
    is_absent = connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists()
    tables = [] if is_absent else connection.introspection.table_names()
    if "library_collection" not in tables:
        is_used = stored_format() or _read(IDENTITY_FILE) or any(settings.DATA_FOLDER.glob("originals/*"))
        return "the folder has been used, and the database is missing or empty" if is_used else ""
    ours = _read(IDENTITY_FILE)
    if "upkeep_identity" in tables and (theirs := _column("SELECT token FROM upkeep_identity")):
        return "" if theirs == [ours] else "the database belongs to another folder"
    if ours and stored_format() >= FIRST_WITH_IDENTITY:
        return "the folder belongs to another database"
    is_of_format_1 = "upkeep_identity" not in tables and "auth_user" in tables
    if is_of_format_1 and not stored_format() and connection.vendor == "postgresql" and _is_used():
        return "the database has been used, and the folder is new"
    live = (
        _rows("SELECT collection_id, name FROM indexing_liveindex") if "indexing_liveindex" in tables else []
    )
    return _implausibility(live)


def _is_used() -> bool:
    return bool(_rows("SELECT id FROM auth_user UNION ALL SELECT id FROM library_collection LIMIT 1"))


def _implausibility(live: list[tuple]) -> str:
    """What speaks against the pair, where neither has an identity."""
    folder = settings.DATA_FOLDER
    indexes = {(path.parent.name, path.name) for path in folder.glob("derived/indexes/*/*")}
    if indexes & {(str(number), name) for number, name in live}:
        return ""  # an index has a random name, which no other database knows
    if live and (indexes or not stored_format()):
        return "the folder does not hold the database's indexes"
    filled = {number for number, _ in indexes} | {
        path.parent.name for path in folder.glob("originals/*/images") if any(path.iterdir())
    }
    if filled and filled.isdisjoint(map(str, _column("SELECT id FROM library_collection"))):
        return "the database knows none of the folder's collections"
    originals = _rows(
        "SELECT collection_id, path, size FROM library_image WHERE presence = 'present' AND collection_id IN "
        f"(SELECT id FROM library_collection WHERE folder = '' AND name NOT LIKE '/%') LIMIT {SAMPLED}"
    )
    files = [(folder / f"originals/{number}/images" / path, size) for number, path, size in originals]
    if 2 * sum(file.is_file() and file.stat().st_size == size for file, size in files) < len(files):
        return "the folder does not hold the database's pictures"
    return ""


def _rows(query: str) -> list[tuple]:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall()


def _column(query: str) -> list:
    return [row[0] for row in _rows(query)]


def _read(name: str) -> str:
    file = settings.DATA_FOLDER / name
    return file.read_text("ascii", "replace").strip() if file.exists() else ""
