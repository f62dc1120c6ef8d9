"""The cache of built models. A build appears whole, by one rename, and never changes afterwards."""

import errno
import hashlib
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from lookalike.encoder.errors import EncoderError
from lookalike.encoder.integrity import damage_in, is_sound, write_checksums
from lookalike.encoder.layout import MANIFEST, PUBLISHED_FILES, RECIPE, Manifest, common_identity, has_regions
from lookalike.progress import OnStage


def prepared(model: str, cache: Path) -> Path | None:
    """The built folder of `model`, if there is one and it is whole. Uses no network."""
    folder = cache / _build_name(model)
    return folder if is_sound(folder) else None


def built_as(identity: str, cache: Path) -> Path | None:
    """A whole build, by any recipe, that gives embeddings of this `identity`. One with regions wins."""
    for file in sorted(cache.glob(f"*/{MANIFEST}"), key=lambda file: (not has_regions(file.parent), file)):
        with suppress(OSError, TypeError, ValueError):
            is_it = (
                not file.parent.suffix and common_identity(Manifest.read(file.parent).identity) == identity
            )
            if is_it and is_sound(file.parent):
                return file.parent
    return None


def prepare(model: str, cache: Path, *, progress: OnStage = lambda stage, done, total: None) -> Path:
    """The built folder of `model`, a Hugging Face name or a folder, made first if it is missing or damaged.

    `progress(stage, done, total)` may be called from another thread.
    """
    try:
        if (folder := prepared(model, cache)) and has_regions(folder):
            return folder
        folder = cache / _build_name(model)
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not (is_sound(folder) and has_regions(folder)):
                _publish(model, folder, progress)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise EncoderError(f"The disk is full: free some space for the model in {cache}.") from error
        raise EncoderError(f"Cannot prepare the model in {cache}: {error}") from error
    return folder


def damaged_files(model: str, cache: Path) -> list[Path]:
    """The files of the build of `model` that fail their checksums. None if it is not built."""
    folder = cache / _build_name(model)
    return damage_in(folder) if folder.is_dir() else []


def discard(model: str, cache: Path) -> None:
    """Delete the build of `model` and all that the cache holds of its making. `prepare` builds it again."""
    if (folder := cache / _build_name(model)).is_dir():
        with FileLock(f"{folder}.lock"):
            _delete(folder)


def prompts_folder(cache: Path, identity: str) -> Path:
    """Where to keep an encoder's embeddings of texts, so that they go when its build is found damaged."""
    return cache / "prompts" / identity


def published(model: str, progress: OnStage) -> Path:
    """The folder with the weights of `model` as their authors publish them, downloaded if need be."""
    if folder := _local_folder(model):
        return folder
    from lookalike.encoder.building.download import download

    return download(model, progress)


def _publish(model: str, folder: Path, progress: OnStage) -> None:
    # Imported here so that a process that only embeds never loads the onnx library.
    from lookalike.encoder.building.build import build

    source = published(model, progress)
    draft = Path(f"{folder}.draft")
    # The lock is held, so a draft was left by a killed build.
    shutil.rmtree(draft, ignore_errors=True)
    if not is_sound(folder):  # or else it lacks only regions, and serves searches meanwhile
        _delete(folder)
    draft.mkdir()
    try:
        build(source, draft, progress)
        write_checksums(draft)
        for file in draft.iterdir():
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _delete(folder: Path) -> None:
    with suppress(OSError, TypeError, ValueError):
        shutil.rmtree(prompts_folder(folder.parent, common_identity(Manifest.read(folder).identity)))
    shutil.rmtree(folder, ignore_errors=True)


def _local_folder(model: str) -> Path | None:
    folder = Path(os.path.expanduser(model))  # noqa: PTH111 (pathlib raises on an unknown user)
    return folder.resolve() if folder.is_dir() else None


def _build_name(model: str) -> str:
    source: object = model
    if folder := _local_folder(model):
        model = folder.name
        files = [(folder / name).stat() for name in PUBLISHED_FILES if (folder / name).is_file()]
        source = (str(folder), [(file.st_size, file.st_mtime_ns) for file in files])
    digest = hashlib.sha256(repr((RECIPE, source)).encode()).hexdigest()
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', model).strip('-')[-60:]}-{digest[:12]}"
