"""The name that the files of one shot share, such as a RAW and its JPEG."""

import re
import unicodedata

from apps.library.name_keys import stem_key

# A folder that sorts files by their format: beside the folder of the others, or inside it.
_FORMAT_FOLDER = re.compile(
    r"(?i)(?<![^/])_?(raws?|jpe?gs?|hei[cf]|hif|dngs?|nef|cr[23]|arw|raf|orf|rw2|pef)/(?=[^/]+\Z)"
)
_PIXEL_ENDING = re.compile(r"(?i)\.(raw-\d\d(\.[a-z]+)*|mp)(?=\.\w+\Z)")  # .RAW-01.COVER, .RAW-02.ORIGINAL


def shot_of(path: str) -> str:
    return unicodedata.normalize("NFD", _plain(path).rpartition(".")[0].casefold())


def shot_key(path: str) -> int:
    return stem_key(_plain(path))


def unusual_shot_key(path: str) -> int | None:
    """None where it is the stem's key, as it nearly always is."""
    return None if _plain(path) == path else shot_key(path)


def is_in_format_folder(path: str) -> bool:
    return bool(_FORMAT_FOLDER.search(path))


def _plain(path: str) -> str:
    return _PIXEL_ENDING.sub("", _FORMAT_FOLDER.sub("", path))
