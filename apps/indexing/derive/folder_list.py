"""The folders that the search page offers. A worker lists them, so no page takes a pass over the rows."""

from apps.indexing.derive.checkpoints import shelve, unshelve
from apps.library.folders import folder_sizes
from apps.library.models import Collection

OFFERED = 300


def list_folders(collection: Collection) -> None:
    largest = [path for path, _ in folder_sizes(collection).most_common(OFFERED)]
    shelve(collection, "folders", {"paths": sorted(largest, key=str.casefold)}, {})


def listed_folders(collection: Collection) -> list[str]:
    stored = unshelve(collection, "folders")
    return stored.facts["paths"] if stored else []
