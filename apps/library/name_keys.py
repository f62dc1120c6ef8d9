"""Numbers by which the database finds a file's namesakes, in any letter case and Unicode form.

Different names may share a key, so whoever looks one up compares the names that it finds.
"""

import unicodedata
from zlib import crc32


def name_key(path: str) -> int:
    """Of the name alone, without its folder and suffix."""
    return stem_key(path.replace("\\", "/").rstrip("/").rpartition("/")[2])


def stem_key(path: str) -> int:
    """Of the whole path, without its suffix."""
    stem = unicodedata.normalize("NFD", path.rpartition(".")[0].casefold()).encode(errors="replace")
    return crc32(stem) << 31 ^ crc32(stem[::-1])


def forms_of(path: str) -> list[str]:
    """A typed path as it is, and as other systems would store it."""
    return list(dict.fromkeys([path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)]))
