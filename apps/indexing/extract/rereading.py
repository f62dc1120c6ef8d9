"""Reading again the headers of files that an earlier release read, which found less in them."""

from collections.abc import Sequence

from apps.indexing.extract.threads import picture_threads
from apps.library.files.decoding import read_for_index
from apps.library.files.originals import any_within_reach, open_regular
from apps.library.metadata.precedence import Layer, embedded_layer, revise
from apps.library.models import Collection, Image, ImageQuerySet
from apps.library.models.images import READ_EARLIER, READING_VERSION
from lookalike.imaging import UnreadableImageError
from lookalike.metadata.embedded.reading import read_within_reach
from lookalike.progress import OnProgress


def outdated(collection: Collection) -> ImageQuerySet:
    return collection.images.readable().filter(READ_EARLIER).order_by("pk")


def can_go_on(collection: Collection) -> bool:
    return any_within_reach(outdated(collection), lambda image: open_regular(image.file))


def reread(collection: Collection, images: Sequence[Image], progress: OnProgress) -> None:
    """A file that is out of reach stays as it is, and outdated."""
    layers: dict[int, Layer] = {}
    with picture_threads() as pool:
        for done, (image, layer) in enumerate(zip(images, pool.map(_layer_of, images), strict=True), 1):
            progress(done, len(images))
            layers |= {} if layer is None else {image.pk: layer}

    before = {image.pk: (image.digest, image.embedded) for image in images}

    def change(image: Image) -> None:
        if (image.digest, image.embedded) == before[image.pk]:  # or an import has read it since
            image.embedded = layers[image.pk]

    differing = [image.pk for image in images if layers.get(image.pk, image.embedded) != image.embedded]
    revise(collection, differing, ["embedded"], change)
    collection.images.filter(pk__in=layers).update(reading_version=READING_VERSION)


def _layer_of(image: Image) -> Layer | None:
    try:
        embedded = read_for_index(read_within_reach, image.file)
    except UnreadableImageError:  # it crashes or hangs the reader, and would again
        return image.embedded
    return embedded_layer(embedded) if embedded else None
