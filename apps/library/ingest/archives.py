"""Unpacking zip and tar archives, one member at a time and within limits."""

import errno
import io
import lzma
import re
import shutil
import tarfile
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from apps.library.files.writing import check_space, replacing
from apps.library.ingest import zips
from apps.library.ingest.listing import NOT_A_PICTURE, is_picture, suffix_of
from apps.library.ingest.litter import Sieve
from apps.library.ingest.notices import Outcome, Remark, printable
from apps.library.ingest.tar_headers import declared_sizes
from apps.library.metadata import sidecars
from apps.library.metadata.tables import is_table
from lookalike.errors import UserError
from lookalike.progress import OnProgress

MAX_ENTRIES = 2_000_000
MAX_MEMBER_BYTES = 4 * 10**9
MAX_EXPANSION = 200  # photos hardly compress, and even plain bitmaps seldom do by this much...
FREE_BYTES = 2 * 10**9  # ...so it applies only above this size
SMALL_ENTRY_BYTES, TRIAL_BYTES = 4096, 2**27  # in a compressed tar: see `_check_tar`
SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")

DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
ZIP_ENTRY_SIGNATURE, LEAST_ZIP_ENTRY_BYTES = b"PK\x01\x02", 46


class BadArchiveError(UserError):
    """Trying again would not help."""


@dataclass(frozen=True)
class Member:
    name: str
    size: int  # zipfile and tarfile never read past it, whatever the data holds
    is_file: bool  # not a folder, a link or a device
    open: Callable[[], Any]

    @property
    def path(self) -> str:
        return "/".join(safe_parts(self.name))


def check_archive(archive: Path) -> None:
    if not (archive.is_file() and (tarfile.is_tarfile(archive) or zipfile.is_zipfile(archive))):
        raise BadArchiveError("That is not a folder, or a complete zip or tar archive.")


def unpack(archive: Path, root: Path, progress: OnProgress) -> list[Remark]:
    """Write the pictures and metadata files of `archive` below `root`, and say what became of the rest."""
    remarks, left_out = [], dict[str, str]()
    taken: Counter[str] = Counter()
    with _opened(archive) as members:
        within_limits = _within_limits(members(), archive.stat().st_size)
        files = [(each.path, each.size) for each in within_limits if each.is_file]
        sieve = Sieve(path for path, _ in files)
        sizes = [size for path, size in files if is_useful(path) and sieve.keeps(path)]
        check_space(sum(size for size in sizes if size <= MAX_MEMBER_BYTES))
        done = 0
        for member in members():
            if not (member.is_file and sieve.keeps(path := member.path)):
                left_out.update(filter(None, [sieve.left_out(member.path)]))
            elif is_useful(path):
                progress(done, len(sizes))
                done += 1
                if reason := _write(member, root / free_path(member.name, taken)):
                    remarks.append(Remark(Outcome.FAILED, member.name, reason))
            else:
                remarks.append(Remark(Outcome.SKIPPED, member.name, NOT_A_PICTURE))
    return remarks + [Remark(Outcome.LEFT_OUT, *each) for each in left_out.items()]


def is_useful(name: str) -> bool:
    return is_picture(name) or is_table(name) or suffix_of(name) in sidecars.SUFFIXES


@contextmanager
def _opened(archive: Path) -> Iterator[Callable[[], Iterator[Member]]]:
    """Yields a function that goes through the members, so that they need not all be held."""
    try:
        if tarfile.is_tarfile(archive):
            _check_tar(archive)
            yield partial(_tar_members, archive)
        else:
            with _CountingReader(io.FileIO(archive)) as file, zipfile.ZipFile(file) as zipped:
                entries = zipped.infolist()
                yield partial(_zip_members, zipped, zips.names(entries), list(zips.offsets(entries, file)))
    except DAMAGE as error:
        raise BadArchiveError(f"The archive is damaged or incomplete ({error}).") from error


def _tar_members(archive: Path) -> Iterator[Member]:
    with tarfile.open(archive) as tar:
        while info := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
            yield Member(info.name, info.size, info.isfile(), partial(tar.extractfile, info))


def _zip_members(zipped: zipfile.ZipFile, names: list[str], offsets: list[int]) -> Iterator[Member]:
    for info, name, offset in zip(zipped.infolist(), names, offsets, strict=True):
        is_file = not name.endswith(("/", "\\"))
        yield Member(name, info.file_size, is_file, partial(zips.open_member, zipped, info, offset))


def _check_tar(archive: Path) -> None:
    """A quick first count. It leaves off where entries are large enough that unpacking takes all the time."""
    packed, unpacked = archive.stat().st_size, 0
    allowed = _most_unpacked(packed)
    # Damage is tarfile's to judge: this reads ahead, perhaps past the archive's end.
    with suppress(OSError, *DAMAGE), archive.open("rb") as file, tarfile.open(fileobj=file) as tar:
        stream: Any = tar.fileobj
        for count, size in enumerate(declared_sizes(stream), 1):
            unpacked += size
            if count > MAX_ENTRIES or unpacked > allowed:
                _check_count(count)
                _check_expansion(unpacked, packed)
            is_large = size > SMALL_ENTRY_BYTES
            if is_large and stream is not file and file.tell() > TRIAL_BYTES + count * SMALL_ENTRY_BYTES:
                return


class _CountingReader(io.BufferedReader):
    """zipfile takes the directory that ends a zip in one read, and then spends 500 bytes on each entry."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > MAX_ENTRIES * LEAST_ZIP_ENTRY_BYTES:
            start, pieces = self.tell(), iter(partial(super().read, 2**20), b"")
            _check_count(sum(piece.count(ZIP_ENTRY_SIGNATURE) for piece in pieces))
            self.seek(start)
        return super().read(size)


def _within_limits(members: Iterable[Member], packed: int) -> Iterator[Member]:
    """Unwanted members count too: to pass one in a compressed tar is to unpack it."""
    unpacked = 0
    for count, member in enumerate(members, 1):
        unpacked += member.size
        _check_count(count)
        _check_expansion(unpacked, packed)
        yield member


def _check_count(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise BadArchiveError(f"The archive has more than {MAX_ENTRIES:,} files. Split it.")


def _most_unpacked(packed: int) -> int:
    return max(FREE_BYTES, MAX_EXPANSION * packed)


def _check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > _most_unpacked(packed):
        raise BadArchiveError(
            f"The archive would unpack to over {MAX_EXPANSION} times its size. Add it as a folder."
        )


def safe_parts(name: str) -> list[str]:
    """The steps of a sender's path, without any that lead out of the folder."""
    steps = unicodedata.normalize("NFC", printable(name)).replace("\\", "/").split("/")
    kept = [step for step in steps if step not in ("", ".", "..") and not step.endswith(":")]
    return [re.sub("^([A-Za-z]):", r"\1_", step) for step in kept]  # on Windows, C:a.jpg is on drive C


def free_path(name: str, taken: Counter[str]) -> PurePosixPath:
    """A path that no earlier member has, even on a disk that ignores letter case."""
    path = PurePosixPath(*safe_parts(name))
    while (key := str(path).casefold()) in taken:
        taken[key] += 1
        path = path.with_stem(f"{path.stem} ({taken[key]})")
    taken[key] = 1
    return path


def _write(member: Member, target: Path) -> str:
    """Unpack one member. Returns why it could not be, or nothing."""
    if member.size > MAX_MEMBER_BYTES:
        return f"It is larger than {MAX_MEMBER_BYTES // 10**9} GB."
    source: IO[bytes]
    try:
        with member.open() as source, replacing(target) as sink:
            shutil.copyfileobj(source, sink)
    except DAMAGE:
        return "It is damaged inside the archive."
    except NotImplementedError:
        return "It is packed with a compression method that Lookalike cannot unpack."
    except RuntimeError:
        return "It is protected by a password."
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        return f"It cannot be unpacked: {error.strerror or error}."
    return ""
