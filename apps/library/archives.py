"""Unpacking zip and tar archives, one member at a time and within limits."""

import errno
import lzma
import shutil
import tarfile
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from apps.jobs.models import Report
from apps.library.folders import READABLE, is_litter, is_picture
from apps.library.notices import Problem, printable
from apps.library.writing import replacing
from lookalike.errors import UserError

MAX_ENTRIES = 2_000_000
MAX_MEMBER_BYTES = 4 * 10**9
SPARE_DISK_BYTES = 500 * 10**6
METADATA_NAMES = ("metadata.csv", "metadata.tsv")

DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
UTF8_NAME_FLAG = 0x800


@dataclass(frozen=True)
class Member:
    name: str
    size: int  # zipfile and tarfile never read past it, whatever the data holds
    open: Callable[[], Any]


@dataclass(frozen=True)
class Unpacked:
    problems: list[Problem]
    metadata: Path | None  # the topmost metadata file among the members


def check_archive(archive: Path) -> None:
    if not (tarfile.is_tarfile(archive) or zipfile.is_zipfile(archive)):
        raise UserError("That is not a folder, or a complete zip or tar archive.")


def unpack(archive: Path, root: Path, progress: Report) -> Unpacked:
    """Write the pictures and metadata files of `archive` below `root`."""
    root.mkdir(parents=True, exist_ok=True)
    problems, tables = [], []
    taken: Counter[str] = Counter()
    with _members(archive) as members:
        wanted = [member for member in members if _is_wanted(member.name)]
        _check_size(wanted, root)
        for done, member in enumerate(wanted):
            progress(done, len(wanted))
            path = _free_path(member.name, taken)
            if reason := _write(member, root / path):
                problems.append((member.name, reason))
            elif path.name.lower() in METADATA_NAMES:
                tables.append(root / path)
    return Unpacked(problems, min(tables, key=lambda table: len(table.parts), default=None))


@contextmanager
def _members(archive: Path) -> Iterator[list[Member]]:
    """The regular files of an archive. Links and devices are left out."""
    try:
        if tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tar:
                files = [info for info in islice(tar, MAX_ENTRIES + 1) if info.isfile()]
                yield [
                    Member(printable(info.name), info.size, partial(tar.extractfile, info)) for info in files
                ]
        else:
            with zipfile.ZipFile(archive) as zipped:
                entries = [info for info in zipped.infolist() if not info.is_dir()]
                yield [
                    Member(_zip_name(info), info.file_size, partial(zipped.open, info)) for info in entries
                ]
    except DAMAGE as error:
        raise UserError(f"The archive is damaged or incomplete ({error}).") from error


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without the flag that says so."""
    if not info.flag_bits & UTF8_NAME_FLAG:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _parts(name: str) -> list[str]:
    """The steps of a member's path, without any that lead out of the folder."""
    steps = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return [step for step in steps if step not in ("", ".", "..") and not step.endswith(":")]


def _is_wanted(name: str) -> bool:
    parts = _parts(name)
    if not parts or any(map(is_litter, parts)):
        return False
    return is_picture(parts[-1]) or parts[-1].lower() in METADATA_NAMES


def _check_size(members: list[Member], root: Path) -> None:
    if not any(is_picture(member.name) for member in members):
        raise UserError(f"The archive holds no pictures. Lookalike reads {READABLE}.")
    if len(members) > MAX_ENTRIES:
        raise UserError(f"The archive has more than {MAX_ENTRIES:,} files. Split it.")
    needed = sum(member.size for member in members if member.size <= MAX_MEMBER_BYTES) + SPARE_DISK_BYTES
    if needed > (free := shutil.disk_usage(root).free):
        raise UserError(f"Unpacking needs {needed / 1e9:.1f} GB, and the disk has {free / 1e9:.1f} GB free.")


def _free_path(name: str, taken: Counter[str]) -> PurePosixPath:
    """A path that no earlier member has, even on a disk that ignores letter case."""
    path = PurePosixPath(*_parts(name))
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
