"""Files that an earlier release unpacked from a zip under names in the wrong code page."""

import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

from apps.library.ingest import zips
from apps.library.ingest.archives import safe_parts
from apps.library.ingest.placing import Arrivals, is_same
from apps.library.models import Collection


def correct_names(collection: Collection, archive: Path, arrivals: Arrivals) -> None:
    """Rename those that have arrived again, so that they count as moved and are not added twice."""
    garbled = {path: old for path, old in _garbled_paths(archive).items() if path in arrivals}
    destinations = collection.uploads.exclude(destination=None).values_list("destination", flat=True)
    folders = [collection.root / str(each) for each in {"", *destinations.distinct()}] if garbled else []
    moves = [
        (folder / old, folder / path)
        for folder in folders
        for path, old in garbled.items()
        if is_same(arrivals[path], folder / old)
    ]
    if moves:
        collection.ask_for_full_scan()
    for old, new in moves:
        with suppress(OSError):  # a name that cannot be stored is reported when the arrival moves in
            if not new.exists():
                new.parent.mkdir(parents=True, exist_ok=True)
                old.rename(new)


def _garbled_paths(archive: Path) -> dict[str, str]:
    """By their true paths."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(archive) as zipped:
        pairs = zip(zips.names(entries := zipped.infolist()), entries, strict=True)
        return {
            _path(name): _path(entry.orig_filename) for name, entry in pairs if name != entry.orig_filename
        }
    return {}


def _path(name: str) -> str:
    return str(PurePosixPath(*safe_parts(name)))
