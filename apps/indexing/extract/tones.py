"""Judging again, from their thumbnails, the pictures that an earlier test called colour or monochrome."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from apps.indexing.extract.descriptors import Kind
from apps.indexing.models import Descriptor
from apps.library.files.renditions import pixels_of
from apps.library.models import Collection, Image, ImageQuerySet
from lookalike import colour
from lookalike.errors import UserError
from lookalike.progress import OnProgress

IN_DOUBT = Kind("tone-in-doubt", bool)  # a mark that a migration sets


def in_doubt(collection: Collection) -> ImageQuerySet:
    return collection.images.readable().filter(IN_DOUBT.stored())


def judge(images: Sequence[Image], progress: OnProgress) -> dict[str, bool]:
    """Whether each content is monochrome, by its digest."""
    verdicts = {}
    for number, image in enumerate(images):
        progress(number, len(images))
        with suppress(UserError):  # it has neither thumbnail nor original, and stays in doubt
            verdicts[image.digest] = colour.is_monochrome(pixels_of(image, "thumbnail"))
    return verdicts


def save(verdicts: Mapping[str, bool]) -> set[int]:
    """Give every copy its verdict, in whichever collection. Returns the collections that have changed."""
    changed = set[int]()
    for verdict in (True, False):
        digests = [digest for digest in verdicts if verdicts[digest] == verdict]
        wrong = Image.objects.filter(digest__in=digests, monochrome=not verdict)
        changed.update(wrong.values_list("collection", flat=True))
        wrong.update(monochrome=verdict)
    Descriptor.objects.filter(kind=IN_DOUBT.name, digest__in=list(verdicts)).delete()
    return changed
