"""Decoding each file once, and keeping all that its pixels give."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from apps.indexing.descriptors import COLOURS, Kind, embeddings_by, forget
from apps.indexing.models import Descriptor
from apps.indexing.threads import picture_threads
from apps.library.decoding import CRASHED
from apps.library.descriptions import embedded_layer, set_layers
from apps.library.listing import file_digest
from apps.library.models import Collection, Image, ImageQuerySet
from apps.library.renditions import save_renditions
from lookalike import colour, imaging
from lookalike.encoder import Encoder
from lookalike.metadata import read_embedded
from lookalike.progress import OnProgress


@dataclass(frozen=True)
class Reading:
    """What one file gave: a digest, its size and any new descriptors, or an error."""

    digest: str = ""
    width: int = 0
    height: int = 0
    monochrome: bool = False
    error: str = ""
    descriptors: Sequence[Descriptor] = ()


def kinds_for(encoder: Encoder | None) -> list[Kind]:
    return [COLOURS, embeddings_by(encoder.identity)] if encoder else [COLOURS]


def undescribed(collection: Collection, encoder: Encoder | None) -> ImageQuerySet:
    """Images that are new, changed or short of a descriptor. Unreadable ones get another try."""
    lacking = Q(changed=True)
    for kind in kinds_for(encoder):
        lacking |= ~Q(kind.stored())
    return collection.images.present().filter(lacking).exclude(error=CRASHED)


def describe(images: Sequence[Image], encoder: Encoder | None, progress: OnProgress) -> None:
    with picture_threads() as pool:
        hashed = list(pool.map(_identify, images))
    try:
        _describe(images, list(hashed), encoder, progress)
    finally:
        # Deleting a collection cannot find the renditions of content that no row names yet.
        if images and not Collection.objects.filter(pk=images[0].collection_id).exists():
            forget(reading.digest for reading in hashed)


def _describe(
    images: Sequence[Image], readings: list[Reading], encoder: Encoder | None, progress: OnProgress
) -> None:
    with picture_threads() as pool:
        reachable = [bool(reading.digest) for reading in readings]
        known = _known([reading.digest for reading in readings], encoder)
        fresh = {
            reading.digest: image for image, reading in zip(images, readings, strict=True) if reading.digest
        }
        futures = {
            digest: pool.submit(_read, image, digest, encoder)
            for digest, image in fresh.items()
            if digest not in known
        }
        for position, reading in enumerate(readings):
            if reading.digest:
                readings[position] = known.get(reading.digest) or futures[reading.digest].result()
            progress(position + 1, len(images))
        embedded = {
            image.pk: embedded_layer(each)
            for image, each in zip(
                images, pool.map(read_embedded, (image.file for image in images)), strict=True
            )
        }
    if changed := {
        image.pk: embedded[image.pk]
        for image in images
        if embedded[image.pk] != image.embedded and image.file.exists()
    }:
        set_layers(images[0].collection, "embedded", changed)
    # A file that is out of reach for now keeps what is known of it.
    reached = [
        (image, reading)
        for image, reading, opened in zip(images, readings, reachable, strict=True)
        if opened or not image.digest
    ]
    save_readings([image for image, _ in reached], [reading for _, reading in reached])


@transaction.atomic
def save_readings(images: Sequence[Image], readings: Sequence[Reading]) -> None:
    rows = [row for reading in readings for row in reading.descriptors]
    Descriptor.objects.bulk_create(rows, ignore_conflicts=True)
    for image, reading in zip(images, readings, strict=True):
        Image.objects.present().filter(pk=image.pk).update(
            changed=False,
            digest=reading.digest,
            width=reading.width,
            height=reading.height,
            monochrome=reading.monochrome,
            error=reading.error,
        )


def _identify(image: Image) -> Reading:
    try:
        return Reading(file_digest(image.file))
    except OSError as error:
        return Reading(error=f"It cannot be opened: {error.strerror}.")


def _known(digests: list[str], encoder: Encoder | None) -> dict[str, Reading]:
    """Readings of content that has been described before, under any name."""
    held = set.intersection(*(kind.held(digests) for kind in kinds_for(encoder)))
    twins = Image.objects.filter(digest__in=held).values_list("digest", "width", "height", "monochrome")
    return {twin[0]: Reading(*twin) for twin in twins.distinct()}


def _read(image: Image, digest: str, encoder: Encoder | None) -> Reading:
    try:
        picture = imaging.decode(image.file)
    except imaging.UnreadableImageError as error:
        return Reading(error=str(error))
    save_renditions(digest, picture)
    descriptors = [COLOURS.row(digest, colour.layout(picture.pixels, picture.opacity))]
    if encoder:
        descriptors.append(embeddings_by(encoder.identity).row(digest, encoder.embed_image(picture.pixels)))
    return Reading(
        digest, picture.width, picture.height, colour.is_monochrome(picture.pixels), descriptors=descriptors
    )
