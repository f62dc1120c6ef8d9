"""Example pictures. A page's example is kept for a while, so that the search has an address."""

import hashlib
import hmac
import io
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from django.conf import settings

from apps.indexing.generations import Generation
from apps.library.models import Collection
from apps.library.writing import write_whole
from lookalike import imaging
from lookalike.errors import UserError
from lookalike.ranking.query import Example

KEPT = 500  # for each collection: the most recently used
KEY_PATTERN = "[0-9a-f]{32}"


def read_example(stream: BinaryIO) -> imaging.Picture:
    if stream.seek(0, io.SEEK_END) > settings.MAX_EXAMPLE:
        raise UserError(f"An example picture may be up to {settings.MAX_EXAMPLE // 10**6} MB.")
    stream.seek(0)
    try:
        return imaging.decode(stream)
    except imaging.UnreadableImageError as error:
        raise UserError(f"The example cannot be used. {error}") from error


def keep_example(collection: Collection, stream: BinaryIO) -> str:
    """Store an uploaded example, and return a key to it that nobody else can guess."""
    png = imaging.lossless(read_example(stream))
    key = hmac.new(settings.SECRET_KEY.encode(), png, hashlib.sha256).hexdigest()[:32]
    write_whole(file := example_file(collection, key), png)
    with suppress(FileNotFoundError):  # another request is tidying too
        for old in sorted(file.parent.glob("*.png"), key=os.path.getmtime)[:-KEPT]:
            old.unlink()
    return key


def example_file(collection: Collection, key: str) -> Path:
    return collection.storage / "examples" / f"{key}.png"


def kept_example(collection: Collection, generation: Generation, key: str) -> Example:
    file = example_file(collection, key)
    try:
        os.utime(file)
    except FileNotFoundError as error:
        raise UserError("The example picture is no longer kept. Remove it, or upload it again.") from error
    return generation.example_in(file)
