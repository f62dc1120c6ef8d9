"""Thumbnails and previews on disk, filed by content."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from django.conf import settings

from apps.library.files.decoding import decode_safely
from apps.library.files.originals import copy_of_original
from apps.library.files.writing import write_whole
from apps.library.models import Image
from lookalike import imaging
from lookalike.arrays import Pixels
from lookalike.errors import UserError

MAKERS = {"thumbnail": imaging.thumbnail, "preview": imaging.preview}

Source = TypeVar("Source")


def rendition_path(kind: str, digest: str) -> Path:
    return settings.DATA_FOLDER / "derived" / f"{kind}s" / digest[:2] / f"{digest}.jpg"


def save_renditions(digest: str, picture: imaging.Picture) -> None:
    for kind, make in MAKERS.items():
        write_whole(rendition_path(kind, digest), make(picture))


def rendition(kind: str, image: Image) -> Path:
    """The file to serve, made again from the original if it has been deleted."""
    path = rendition_path(kind, image.digest)
    if not path.exists():
        try:
            with copy_of_original(image) as copy:
                picture = decode_safely(copy)
        except OSError as error:
            raise imaging.UnreadableImageError(f"{error.strerror}.") from error
        save_renditions(image.digest, picture)
    return path


def pixels_of(image: Image, kind: str = "preview") -> Pixels:
    try:
        return imaging.decode(rendition(kind, image)).pixels
    except imaging.UnreadableImageError as error:
        raise UserError(f"{image.path} has lost its {kind} and cannot be read. {error}") from error


class Pictures(Sequence[Pixels], Generic[Source]):
    """Pictures that are `read` from their `sources` as they are asked for."""

    def __init__(self, sources: Sequence[Source], read: Callable[[Source], Pixels]) -> None:
        self.sources, self.read = sources, read

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, row: Any) -> Any:
        return self.read(self.sources[row])


def delete_renditions(digest: str) -> None:
    for kind in MAKERS:
        rendition_path(kind, digest).unlink(missing_ok=True)
