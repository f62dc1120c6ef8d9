"""What a folder holds."""

import errno
import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from django.conf import settings

from apps.library.files.originals import open_regular
from apps.library.ingest.exclusions import Exclusions
from apps.library.ingest.litter import MARKERS, Sieve, folders_of, is_litter, litter_reason
from apps.library.ingest.notices import printable
from lookalike.imaging import SUFFIXES
from lookalike.imaging.formats import RAW_SUFFIXES

READABLE = "JPEG, PNG, WebP, TIFF, GIF, BMP, AVIF, HEIC, JPEG XL, PSD and camera RAW"
NOT_A_PICTURE = f"Not a picture by its name. Lookalike reads {READABLE}."


class Stamp(NamedTuple):
    size: int
    modified: int  # nanoseconds
    touched: int  # the system's own time of last change, which no program can set back

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


File = tuple[str, Stamp]
Paths = Sequence[str] | None  # files, and folders with all that is below them. None is everything


class Listing:
    """Walks a folder without keeping its files in memory. Links are followed, except into the data folder.

    `disks` are subfolders on which a disk was once mounted. One that has gone is out of reach.
    Without `exclusions`, it leaves out only what is litter by its name.
    """

    def __init__(
        self,
        root: Path,
        *,
        doubts_empty_folders: bool = False,
        disks: Iterable[str] = (),
        exclusions: Exclusions | None = None,
    ) -> None:
        self.root, self._doubts_empty_folders = root, doubts_empty_folders
        self.failures: dict[str, str] = {}  # the reason for each path
        self.left_out: dict[str, str] = {}  # likewise. A folder's path ends in a slash
        self._exclusions = exclusions
        self._is_kept: dict[str, bool] = {}  # of the folders above the paths that it is given
        self.disks: set[str] = set()  # those that it has met
        self._out_of_reach = {path for path in disks if not os.path.lexists(root / path)}
        self._trees = {
            Path(os.path.realpath(root))
        }  # with the targets of links, so that none is walked twice
        self._real_names: dict[Path, set[str]] = {}

    def files(self, paths: Paths = None) -> Iterator[File]:
        pending, linked = [""] * (paths is None), list[str]()
        self._note_disks({folder for path in paths or () for folder in folders_of(path)})
        for path in paths or ():
            if self._leads_to(path):
                yield from self._met([self.root / path], path[: path.rfind("/") + 1], pending, linked)
        # Linked folders wait until last, so that a folder reached both ways goes by its real name.
        while pending or linked:
            is_link, prefix = not pending, (pending or linked).pop()
            folder = Path(os.path.realpath(self.root / prefix))
            if is_link:
                if any(_is_listed(folder, tree) for tree in self._trees):
                    continue
                self._trees.add(folder)
            elif folder == settings.DATA_FOLDER or (prefix and folder in self._trees):
                continue
            self._note_disks([prefix.rstrip("/")])
            try:
                with os.scandir(folder) as entries:
                    first = list(islice(entries, 1))
                    if not first and self._doubts_empty_folders:
                        self._out_of_reach.add(prefix.rstrip("/"))
                    yield from self._met(chain(first, entries), prefix, pending, linked)
            except OSError as error:
                self._fail(prefix, f"The folder cannot be opened: {error.strerror}.")

    def is_out_of_reach(self, path: str) -> bool:
        """A link that cannot be followed may lead to a folder too."""
        return bool(self._out_of_reach) and not self._out_of_reach.isdisjoint(["", path, *folders_of(path)])

    def is_left_out(self, path: str) -> bool:
        return bool(self.left_out) and not self.left_out.keys().isdisjoint(
            [path, *(f"{folder}/" for folder in folders_of(path))]
        )

    def _keeps_folder(self, path: str) -> bool:
        """The root's own name counts only as that of a library around its caches."""
        why, folder = litter_reason(f"{self.root.name}/{path}"), self.root / path
        if not why and is_litter(folder.name):
            return False
        if not why and self._exclusions:
            marks = (MARKERS[name] for name in MARKERS if os.path.lexists(folder / name))
            why = self._exclusions.reason(f"{path}/") or next(marks, "")
        if why and os.path.isdir(folder):  # noqa: PTH112 (Path's may raise)
            self.left_out[printable(f"{path}/")] = why
        return not why

    def _keeps_file(self, path: str) -> bool:
        if why := self._exclusions and self._exclusions.reason(path):
            self.left_out[path] = why
        return not why

    def _note_disks(self, folders: Iterable[str]) -> None:
        self.disks.update(folder for folder in folders if folder and os.path.ismount(self.root / folder))

    def _met(
        self, entries: Iterable[os.DirEntry[str] | Path], prefix: str, pending: list[str], linked: list[str]
    ) -> Iterator[File]:
        """The files among `entries`. Folders join one of the lists."""
        folders = []
        for entry in entries:
            path = prefix + entry.name
            if is_litter(entry.name) and not os.path.isdir(entry):  # noqa: PTH112
                continue
            try:
                if (is_litter(entry.name) or entry.is_dir()) and not self._keeps_folder(path):
                    continue
                if not path.isascii() and printable(path) != path:
                    self._fail(path, "The name is not valid UTF-8. Rename it.")
                elif entry.is_symlink() and _is_ours(entry):
                    self._fail(path, "It is a link into Lookalike's own data folder.")
                elif entry.is_dir():
                    folders.append((f"{path}/", entry.is_symlink()))
                elif entry.is_file():
                    if self._keeps_file(path):
                        yield path, Stamp.of(entry.stat())
                elif entry.is_symlink() and is_picture(path):
                    entry.stat()  # which says why it leads nowhere
                elif entry.is_symlink() and self._doubts_empty_folders:
                    self._out_of_reach.add(path)
            except OSError as error:
                if error.errno != errno.ENOENT or entry.is_symlink():
                    self._fail(path, f"It cannot be opened: {error.strerror}.")
        for folder, is_link in sorted(folders):
            (linked if is_link else pending).append(folder)

    def _leads_to(self, path: str) -> bool:
        """Whether a walk from the root could come to `path` under that name."""
        for folder in folders_of(path):
            if folder not in self._is_kept:
                self._is_kept[folder] = self._keeps_folder(folder)
            if not self._is_kept[folder]:
                return False
        if _is_ours((self.root / path).parent) and not _is_ours(self.root):
            return False
        return real_name(self.root, path) == path and all(
            self._is_spelled_so(self.root / each) for each in (*folders_of(path), path)
        )

    def _is_spelled_so(self, place: Path) -> bool:
        """On a disk that ignores letter case, a renamed file still answers to its old name."""
        with suppress(OSError):
            if (other := place.with_name(place.name.swapcase())) != place and other.samefile(place):
                if place.parent not in self._real_names:
                    self._real_names[place.parent] = {each.name for each in place.parent.iterdir()}
                return place.name in self._real_names[place.parent]
        return True

    def _fail(self, path: str, reason: str) -> None:
        self.failures[path] = reason
        self._out_of_reach.add(path.rstrip("/"))


def has_pictures(root: Path) -> bool:
    return any(is_picture(path) for path, _ in Listing(root).files())


def real_name(root: Path, path: str) -> str:
    """`path`, or its other name if it goes through a link to a folder that is listed anyway."""
    root = Path(os.path.realpath(root))
    place = Path(os.path.realpath((root / path).parent)) / path.rpartition("/")[2]
    return place.relative_to(root).as_posix() if _is_listed(place, root) else path


def _is_listed(place: Path, tree: Path) -> bool:
    if not place.is_relative_to(tree):
        return False
    path = place.relative_to(tree)
    return not (any(map(is_litter, path.parts)) or Sieve().left_out(f"{'/'.join(path.parts)}/"))


def _is_ours(place: os.PathLike[str]) -> bool:
    return Path(os.path.realpath(place)).is_relative_to(settings.DATA_FOLDER)


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def is_picture(name: str) -> bool:
    return suffix_of(name) in SUFFIXES


def is_raw(name: str) -> bool:
    return suffix_of(name) in RAW_SUFFIXES


def file_digest(file: Path) -> str:
    with open_regular(file) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def open_within(root: Path, path: str) -> BinaryIO:
    """Open a file of metadata. Its words are published, so a link to it must stay among the pictures."""
    if not (file := root / path).is_symlink():
        return open_regular(file)
    target = Path(os.path.realpath(file))
    if not any(target.is_relative_to(os.path.realpath(folder)) for folder in (root, file.parent)):
        raise OSError(errno.EXDEV, "It is a link to a file outside the collection")
    return open_regular(target)
