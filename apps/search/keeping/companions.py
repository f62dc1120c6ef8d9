"""The files that editors keep beside a picture.

They are looked for on the disk, because one that holds only develop settings, or is new, has no row.
"""

import os
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

from apps.library.ingest.listing import is_picture, open_within, suffix_of
from apps.library.ingest.notices import printable
from apps.library.metadata.sidecars import EDITORS_SUFFIXES
from lookalike.markup import MAX_XML_BYTES

FOLDERS_REMEMBERED = 256
_VERSION = re.compile(r"_\d{2,}(?=\.[^.]+$)")  # darktable's second edit of a.cr2 is a_01.cr2.xmp


def folded(path: str) -> str:
    """As the disks of Macs and Windows compare names."""
    return normalize("NFC", path.casefold())


def stem_of(path: str) -> str:
    return path.rpartition(".")[0]


class Companions:
    """For one download, which lists each folder once. A folder that cannot be listed is an OSError."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listed = lru_cache(FOLDERS_REMEMBERED)(self._list)

    def namesakes(self, path: str) -> list[str]:
        """The pictures that differ from `path` in their suffix or letter case alone, and itself."""
        return list(filter(is_picture, self._with_stem(stem_of(path))))

    def by_full_name(self, path: str) -> list[str]:
        """Such as a.cr2.xmp."""
        return self._sidecars(path, self.namesakes(path))

    def by_stem(self, path: str) -> list[str]:
        """Such as a.xmp, which namesakes share."""
        return self._sidecars(stem_of(path), list(map(stem_of, self.namesakes(path))))

    def of(self, path: str) -> list[str]:
        versions = self._listed(path[: path.rfind("/") + 1])[1].get(folded(path), [])
        unclaimed = [each for each in versions if not self.namesakes(stem_of(each))]
        return self.by_stem(path) + self.by_full_name(path) + unclaimed

    def read(self, path: str) -> bytes:
        """One byte more than can be parsed, so that a file that is cut short is never taken as whole."""
        with open_within(self.root, path) as stream:
            return stream.read(MAX_XML_BYTES + 1)

    def _sidecars(self, stem: str, claimed: list[str]) -> list[str]:
        """In any letter case, unless it is exactly that of another picture."""
        found = (each for each in self._with_stem(stem) if suffix_of(each) in EDITORS_SUFFIXES)
        return [each for each in found if stem_of(each) == stem or stem_of(each) not in claimed]

    def _with_stem(self, stem: str) -> list[str]:
        return self._listed(stem[: stem.rfind("/") + 1])[0].get(folded(stem), [])

    def _list(self, folder: str) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """Its files by their stems, and darktable's further edits by their pictures."""
        by_stem, versions = defaultdict(list), defaultdict(list)
        for name in sorted(os.listdir(self.root / folder)):  # noqa: PTH208 (a Path for each is slow)
            if "." in name and printable(name) == name:
                by_stem[folded(folder + stem_of(name))].append(folder + name)
                if suffix_of(name) == ".xmp" and _VERSION.search(stem := stem_of(name)):
                    versions[folded(folder + _VERSION.sub("", stem))].append(folder + name)
        return by_stem, versions
