"""Who may know where a collection's pictures were taken, and what the others get."""

import errno
import tempfile
import threading
from collections.abc import Iterable, Mapping
from mimetypes import guess_type, types_map
from pathlib import Path
from typing import BinaryIO

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User

from apps.isolation import CrashError, Isolated
from apps.library.files.originals import copy_of_original, open_original
from apps.library.models import Collection, Image
from apps.waiting import standing_aside
from lookalike import location
from lookalike.imaging import UnreadableImageError

_ENCODER = Isolated()
_ENCODING = threading.Lock()  # so that waiting requests make no copies yet


def is_member(user: User | AnonymousUser, collection: Collection) -> bool:
    """Admins count as members of every collection."""
    return user.is_staff or (user.is_authenticated and collection.members.filter(pk=user.pk).exists())


def sees_location(user: User | AnonymousUser, collection: Collection) -> bool:
    return collection.shows_location or is_member(user, collection)


def shown_fields(fields: Mapping[str, str], *, with_location: bool) -> dict[str, str]:
    return {
        name: text for name, text in fields.items() if with_location or not location.is_location(name, text)
    }


def shown_field_names(names: Iterable[str], *, with_location: bool) -> list[str]:
    return [name for name in names if with_location or not location.is_location_name(name)]


def shown_keywords(keywords: Iterable[str], *, with_location: bool) -> list[str]:
    return [keyword for keyword in keywords if with_location or not location.is_geotag(keyword)]


def open_download(image: Image, *, with_location: bool) -> tuple[BinaryIO, str]:
    """The file to hand out, and its path, which gains a suffix if the format had to change."""
    _ = image.collection  # fetched now, because standing aside gives up the database
    with standing_aside():  # checking a large file takes a while
        original = open_original(image)
        if with_location:
            return original, image.path
        try:
            return location.without_location(original), image.path
        except location.UncertainError:
            original.close()
        with _ENCODING:
            return _reencoded(image)


def _reencoded(image: Image) -> tuple[BinaryIO, str]:
    with copy_of_original(image) as copy, tempfile.NamedTemporaryFile(dir=settings.SCRATCH_FOLDER) as new:
        try:
            suffix = _ENCODER.call(location.reencode, copy, Path(new.name))
        except (CrashError, UnreadableImageError) as error:
            raise OSError(errno.EPERM, "The file cannot be freed of where it was taken") from error
        is_same_format = guess_type(image.path)[0] == types_map[suffix]
        return Path(new.name).open("rb"), image.path + ("" if is_same_format else suffix)
