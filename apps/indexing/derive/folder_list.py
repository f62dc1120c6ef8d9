"""The folders that the search page offers. A worker lists them, so no page takes a pass over the rows."""

from dataclasses import dataclass

from apps.indexing.derive.checkpoints import load_checkpoint, save_checkpoint
from apps.library.folders import folder_sizes
from apps.library.models import Collection

OFFERED = 300


@dataclass(frozen=True)
class FolderList:
    paths: list[str]


def list_folders(collection: Collection) -> None:
    largest = [path for path, _ in folder_sizes(collection).most_common(OFFERED)]
    save_checkpoint(collection, "folders", FolderList(sorted(largest, key=str.casefold)))


def listed_folders(collection: Collection) -> list[str]:
    return (load_checkpoint(collection, "folders", FolderList) or FolderList([])).paths
