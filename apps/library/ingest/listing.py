"""What a folder holds."""

import errno
import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from django.conf import settings

from apps.library.files.originals import open_regular
from apps.library.ingest.notices import Outcome, Remark, printable
from lookalike.imaging import SUFFIXES

LITTER = {
    *("__macosx", "@eadir", "$recycle.bin", "#recycle", "system volume information"),
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"),
}
READABLE = "JPEG, PNG, WebP, TIFF, GIF, BMP, AVIF and HEIC"
NOT_A_PICTURE = f"Not a picture by its name. Lookalike reads {READABLE}."


class Stamp(NamedTuple):
    size: int
    modified: int  # nanoseconds
    touched: int  # the system's own time of last change, which no program can set back

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@dataclass
class Listing:
    pictures: dict[str, Stamp] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)
    failures: list[Remark] = field(default_factory=list)

    def is_out_of_reach(self, path: str) -> bool:
        return bool(self.failures) and f"{path}/".startswith(self._failed_folders)

    @cached_property
    def _failed_folders(self) -> tuple[str, ...]:
        """A link that cannot be followed may lead to a folder too."""
        return tuple(failure.path.rstrip("/") + "/" for failure in self.failures)

    def fail(self, path: str, reason: str) -> None:
        self.failures.append(Remark(Outcome.FAILED, path, reason))


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, or the bookkeeping of an operating system."""
    return name.startswith((".", "~$")) or name.lower() in LITTER or name.endswith(":Zone.Identifier")


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def is_picture(name: str) -> bool:
    return suffix_of(name) in SUFFIXES


def file_digest(file: Path) -> str:
    with open_regular(file) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def open_within(root: Path, path: str) -> BinaryIO:
    """Open a file of metadata. Its words are published, so a link to it must stay among the pictures."""
    target = Path(os.path.realpath(file := root / path))
    if not any(target.is_relative_to(os.path.realpath(folder)) for folder in (root, file.parent)):
        raise OSError(errno.EXDEV, "It is a link to a file outside the collection")
    return open_regular(target)


def list_folder(root: Path) -> Listing:
    """The files below `root`, each folder's once. Links are followed, except into the data folder."""
    listing = Listing()
    visited = {settings.DATA_FOLDER}
    # Linked folders wait until last, so that a folder reached both ways goes by its real name.
    pending, linked = [""], list[str]()
    while pending or linked:
        prefix = (pending or linked).pop()
        folder = (root / prefix).resolve()
        if folder in visited:
            continue
        visited.add(folder)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            listing.fail(prefix, f"The folder cannot be opened: {error.strerror}.")
            continue
        for entry in entries:
            if is_litter(entry.name):
                continue
            path = prefix + entry.name
            try:
                if printable(path) != path:
                    listing.fail(path, "The name is not valid UTF-8. Rename it.")
                elif entry.is_symlink() and Path(os.path.realpath(entry)).is_relative_to(
                    settings.DATA_FOLDER
                ):
                    listing.fail(path, "It is a link into Lookalike's own data folder.")
                elif entry.is_dir():
                    (linked if entry.is_symlink() else pending).append(f"{path}/")
                elif is_picture(entry.name) and (status := entry.stat()) and entry.is_file():
                    listing.pictures[path] = Stamp.of(status)
                elif entry.is_file():
                    listing.others.append(path)
            except OSError as error:
                listing.fail(path, f"It cannot be opened: {error.strerror}.")
    return listing
