from apps.library.models.collections import Collection, valid_name
from apps.library.models.images import (
    ABSENT,
    HAS_MOVED,
    HELD_OUT,
    Change,
    Image,
    ImageQuerySet,
    PathKey,
    Presence,
    Removal,
    Words,
    fetch_files,
    merging,
)
from apps.library.models.ingest import FOLDER, Notice, Upload
from apps.library.models.metadata import DroppedLabel, MetadataTable, Sidecar, Spelling, TableRow

__all__ = [
    "ABSENT",
    "FOLDER",
    "HAS_MOVED",
    "HELD_OUT",
    "Change",
    "Collection",
    "DroppedLabel",
    "Image",
    "ImageQuerySet",
    "MetadataTable",
    "Notice",
    "PathKey",
    "Presence",
    "Removal",
    "Sidecar",
    "Spelling",
    "TableRow",
    "Upload",
    "Words",
    "fetch_files",
    "merging",
    "valid_name",
]
