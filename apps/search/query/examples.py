"""Example pictures. A page's example is kept for a while, so that the search has an address."""

import hashlib
import hmac
import io
import math
import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import product
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from django.conf import settings

from apps.library.files.decoding import decode_safely
from apps.library.files.renditions import rendition
from apps.library.files.writing import write_whole
from apps.library.models import Collection
from apps.search.query.federating import ExamplePicture
from apps.search.query.scope import Scope
from lookalike import imaging
from lookalike.arrays import Pixels
from lookalike.errors import UserError
from lookalike.imaging.cropping import Box
from lookalike.imaging.picture import reduced
from lookalike.ranking.query import Mark

KEY_LENGTH = 32
SOURCE_PATTERN = f"[0-9a-f]{{{KEY_LENGTH}}}|[0-9]{{1,18}}"  # an upload's key, or an image's id
MOST_PIXELS = 1024 * 768  # a sixteenth of which still fills the model's input
LEAST_BYTES = 100_000  # what a smaller file counts as, which bounds the number of files
GONE = "An example picture is no longer there. Add it again to use it."


@dataclass(frozen=True)
class Cache:
    """The whole site's recently used examples, from one kind of searcher."""

    name: str
    budget: int  # bytes
    lifetime: timedelta  # since the last use

    @property
    def folder(self) -> Path:
        return settings.DATA_FOLDER / "derived" / "examples" / self.name

    def file(self, collection: Collection | None, key: str) -> Path:
        return self.folder / f"{collection.pk if collection else 'all'}-{key}.png"

    def trim(self) -> None:
        found = []
        for file in self.folder.glob("*.png"):
            with suppress(FileNotFoundError):  # another request is trimming too
                found.append(((status := file.stat()).st_mtime, status.st_size, file))
        used, oldest = 0, time.time() - self.lifetime.total_seconds()
        for last_use, size, file in sorted(found, reverse=True):
            if (used := used + max(size, LEAST_BYTES)) > self.budget or last_use < oldest:
                file.unlink(missing_ok=True)


OF_USERS = Cache("users", 400 * 10**6, timedelta(days=30))
OF_VISITORS = Cache("visitors", 100 * 10**6, timedelta(days=1))
CACHES = (OF_USERS, OF_VISITORS)


def read_example(stream: BinaryIO) -> imaging.Picture:
    if stream.seek(0, io.SEEK_END) > settings.MAX_EXAMPLE:
        raise UserError(f"An example picture may be up to {settings.MAX_EXAMPLE // 10**6} MB.")
    stream.seek(0)
    try:
        return decode_safely(io.BytesIO(stream.read()))
    except imaging.UnreadableImageError as error:
        raise UserError(f"The example cannot be used. {error}") from error


def keep_example(collection: Collection | None, stream: BinaryIO, *, signed_in: bool = False) -> str:
    """Store an uploaded example, and return a key to it that nobody else can guess."""
    png = imaging.lossless(_shrunk(read_example(stream)))
    key = hmac.new(settings.SECRET_KEY.encode(), png, hashlib.sha256).hexdigest()[:KEY_LENGTH]
    cache = OF_USERS if signed_in else OF_VISITORS
    write_whole(cache.file(collection, key), png)
    cache.trim()
    return key


def saved_folder(collection: Collection) -> Path:
    """Where the examples of saved searches outlast the recent ones."""
    return collection.storage / "examples" / "saved"


def uploaded_file(collection: Collection | None, key: str) -> Path:
    """An example of a search of all collections goes on working in each of them."""
    if collection and (file := saved_folder(collection) / f"{key}.png").exists():
        return file
    for cache, owner in product(CACHES, {collection, None}):
        with suppress(FileNotFoundError):
            os.utime(file := cache.file(owner, key))
            return file
    raise UserError(GONE)


def example_file(scope: Scope, source: str) -> Path:
    if len(source) == KEY_LENGTH:
        return uploaded_file(scope.collection, source)
    for image in scope.images([int(source)]):
        with suppress(imaging.UnreadableImageError):
            return rendition("preview", image)
    raise UserError(GONE)


def stored_example(scope: Scope, source: str, box: Box, mark: Mark) -> ExamplePicture:
    file = example_file(scope, source)
    return ExamplePicture(lambda generation: generation.example_in(file, box), mark)


def _shrunk(picture: imaging.Picture) -> imaging.Picture:
    height, width = picture.pixels.shape[:2]
    size = reduced((width, height), math.sqrt(MOST_PIXELS / (width * height)))

    def resized(plane: Pixels) -> Pixels:
        return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_AREA), np.uint8)

    opacity = None if picture.opacity is None else resized(picture.opacity)
    return replace(picture, pixels=resized(picture.pixels), opacity=opacity)
