"""Example pictures. A page's example is kept for a while, so that the search has an address."""

import hashlib
import hmac
import io
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from django.conf import settings

from apps.indexing.generations import Generation
from apps.library.decoding import decode_safely
from apps.library.models import Collection
from apps.library.renditions import rendition
from apps.library.writing import write_whole
from lookalike import imaging
from lookalike.errors import UserError
from lookalike.imaging.cropping import Box
from lookalike.ranking.query import Example, Mark

KEPT = 500  # for each collection: the most recently used
KEY_LENGTH = 32
SOURCE_PATTERN = f"[0-9a-f]{{{KEY_LENGTH}}}|[0-9]{{1,18}}"  # an upload's key, or an image's id


def read_example(stream: BinaryIO) -> imaging.Picture:
    if stream.seek(0, io.SEEK_END) > settings.MAX_EXAMPLE:
        raise UserError(f"An example picture may be up to {settings.MAX_EXAMPLE // 10**6} MB.")
    stream.seek(0)
    try:
        return decode_safely(io.BytesIO(stream.read()))
    except imaging.UnreadableImageError as error:
        raise UserError(f"The example cannot be used. {error}") from error


def keep_example(collection: Collection, stream: BinaryIO) -> str:
    """Store an uploaded example, and return a key to it that nobody else can guess."""
    png = imaging.lossless(read_example(stream))
    key = hmac.new(settings.SECRET_KEY.encode(), png, hashlib.sha256).hexdigest()[:KEY_LENGTH]
    write_whole(file := collection.storage / "examples" / f"{key}.png", png)
    with suppress(FileNotFoundError):  # another request is tidying too
        for old in sorted(file.parent.glob("*.png"), key=os.path.getmtime)[:-KEPT]:
            old.unlink()
    return key


def keep_for_good(collection: Collection, source: str) -> None:
    """A saved search's example must outlast the recent ones."""
    if len(source) == KEY_LENGTH:
        (folder := collection.storage / "examples" / "saved").mkdir(parents=True, exist_ok=True)
        with suppress(shutil.SameFileError):
            shutil.copy(example_file(collection, source), folder)


def example_file(collection: Collection, source: str) -> Path:
    if len(source) == KEY_LENGTH:
        for folder in ("examples/saved", "examples"):
            with suppress(FileNotFoundError):
                os.utime(file := collection.storage / folder / f"{source}.png")
                return file
    elif image := collection.images.readable().filter(pk=int(source)).first():
        with suppress(imaging.UnreadableImageError):
            return rendition("preview", image)
    raise UserError("An example picture is no longer there. Remove it, or upload it again.")


def stored_example(
    collection: Collection, generation: Generation, source: str, box: Box, mark: Mark
) -> Example:
    return replace(generation.example_in(example_file(collection, source), box), mark=mark)
