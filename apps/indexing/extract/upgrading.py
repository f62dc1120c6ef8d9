"""Putting right what an earlier release derived wrongly, without describing every picture again."""

from contextlib import suppress

from PIL import UnidentifiedImageError

from apps.indexing.extract.descriptors import Kind
from apps.indexing.models import Descriptor
from apps.library import changes
from apps.library.batches import batches
from apps.library.files.originals import open_original, open_regular
from apps.library.files.renditions import delete_renditions
from apps.library.models import Collection, Image
from lookalike import imaging
from lookalike.imaging.backdrops import WHITE
from lookalike.imaging.formats import open_header
from lookalike.progress import OnProgress

# A migration marks with this all content that was drawn on white and might be transparent.
ON_WHITE = Kind("on-white", bool)


def forget_invisible(collection: Collection, progress: OnProgress) -> None:
    """Forget what was derived from artwork that does not show on white, so that it is described anew."""
    marked = collection.images.readable().filter(ON_WHITE.stored())
    ids, invisible = list(marked.values_list("pk", flat=True)), set[str]()
    for number, batch in enumerate(batches(ids, 100)):
        progress(100 * number, len(ids))
        visible = set[str]()
        for image in collection.images.filter(pk__in=batch):
            with suppress(OSError, imaging.UnreadableImageError):  # it stays marked, for another time
                (visible if _shows_on_white(image) else invisible).add(image.digest)
        Descriptor.objects.filter(kind=ON_WHITE.name, digest__in=visible).delete()
    for digest in invisible:
        delete_renditions(digest)
        Descriptor.objects.filter(digest=digest).delete()
        changes.log(collection, list(collection.images.filter(digest=digest).values_list("pk", flat=True)))


def _shows_on_white(image: Image) -> bool:
    with open_regular(image.file) as file:
        try:
            if not open_header(file).has_transparency_data:
                return True
        except UnidentifiedImageError:  # a TIFF of floating-point numbers
            return True
    with open_original(image) as file:
        return imaging.decode(file).backdrop == WHITE
