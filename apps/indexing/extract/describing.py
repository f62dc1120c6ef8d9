"""Decoding each file once, and keeping all that its pixels give."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from django.db import transaction
from django.db.models import Q

from apps.indexing.extract.descriptors import (
    COLOURS,
    Kind,
    embeddings_by,
    forget,
    kinds_for,
    looked_closely_by,
    regions_by,
)
from apps.indexing.extract.threads import picture_threads
from apps.indexing.models import Descriptor
from apps.library.files.decoding import CRASHED, HUNG, read_for_index
from apps.library.files.renditions import save_renditions
from apps.library.ingest.listing import Stamp, file_digest
from apps.library.ingest.pairing import pair
from apps.library.metadata.precedence import embedded_layer, recombine, set_layers
from apps.library.models import Collection, Image, ImageQuerySet, Looked, Presence
from lookalike import colour, imaging
from lookalike.arrays import Pixels
from lookalike.encoder import Encoder
from lookalike.metadata import Embedded, read_embedded
from lookalike.progress import OnProgress
from lookalike.regions import looks

UNSTEADY = "It changed while it was being read."
SAVED_EVERY = 15  # seconds, however slow the files
BLAMES = (CRASHED, HUNG)  # errors that cost too much to meet again at every edit

Result = TypeVar("Result")


@dataclass(frozen=True)
class Reading:
    """What one file gave: a digest, its size and any new descriptors, or an error."""

    digest: str = ""
    width: int = 0
    height: int = 0
    monochrome: bool = False
    error: str = ""
    descriptors: Sequence[Descriptor] = ()
    embedded: Embedded | None = None
    stamp: Stamp | None = None  # of the file before it was hashed


def kinds_of(encoder: Encoder | None) -> list[Kind]:
    return list(kinds_for(encoder.identity if encoder else "").values())


def first_look(digest: str, pixels: Pixels, encoder: Encoder) -> list[Descriptor]:
    return _rows_of(looks.first_look(encoder, pixels), digest, encoder.identity)


def closer_look(digest: str, pixels: Pixels, encoder: Encoder) -> list[Descriptor]:
    """What takes the place of `first_look`'s rows, and the mark that says so."""
    mark = looked_closely_by(encoder.identity).row(digest, np.empty(0))
    return [*_rows_of(looks.closer_look(encoder, pixels), digest, encoder.identity), mark]


def _rows_of(look: looks.Look, digest: str, identity: str) -> list[Descriptor]:
    """Without a row of regions, the picture stays due for them."""
    regions = [regions_by(identity).row(digest, look.regions)] if len(look.regions) else []
    return [embeddings_by(identity).row(digest, look.embedding), *regions]


def undescribed(collection: Collection, encoder: Encoder | None) -> ImageQuerySet:
    """Images that are new, changed or short of a descriptor. Unreadable ones get another try.

    Those that crashed or hung get theirs once a scan has flagged them as changed.
    """
    lacking = Q()
    for kind in kinds_of(encoder):
        lacking |= ~Q(kind.stored())
    lacking = Q(lacking, presence=Presence.PRESENT) | Q(changed=True) | Q(digest="")  # a partner needs none
    return collection.images.with_partners().filter(lacking).exclude(error__in=BLAMES, changed=False)


def describe(
    images: Sequence[Image],
    encoder: Encoder | None,
    progress: OnProgress,
    on_saved: Callable[[], object] = tuple,
    gives_way: Callable[[], bool] = bool,
) -> list[int]:
    """`on_saved` is called whenever some are saved before the end.

    Returns the ids of those that it leaves when it `gives_way`, and of RAW files that prove to stand alone.
    """
    if not images:
        return []
    collection, hashed, unpaired = images[0].collection, [], []
    try:
        with picture_threads() as pool:
            hashed = list(pool.map(_identify, images))
            changed, outcomes, holders = {}, {}, defaultdict(list)
            for image, identity in zip(images, hashed, strict=True):
                if (
                    identity.embedded is not None
                    and (layer := embedded_layer(identity.embedded)) != image.embedded
                ):
                    changed[image.pk] = layer
                if identity.digest and image.presence == Presence.PARTNER:
                    outcomes[image] = identity
                elif identity.digest:
                    holders[identity.digest].append((image, identity))
                elif (
                    identity.error in BLAMES or not image.digest
                ):  # else it is out of reach, and stays as it is
                    outcomes[image] = identity
            set_layers(collection, "embedded", changed)
            saved, contents = time.monotonic(), {digest: own[0] for digest, own in holders.items()}
            for done, (digest, reading) in enumerate(_read_all(pool, contents, encoder), 1):
                outcomes |= {image: reading for image, _ in holders.pop(digest)}
                progress(done, len(images))
                if gives_way():
                    break
                if time.monotonic() > saved + SAVED_EVERY:
                    unpaired += save_readings(outcomes)
                    on_saved()
                    saved, outcomes = time.monotonic(), {}
        unpaired += save_readings(outcomes)
        return sorted({*unpaired, *(image.pk for own in holders.values() for image, _ in own)})
    finally:
        # Deleting a collection cannot find the renditions of content that no row names yet.
        if not Collection.objects.filter(pk=collection.pk).exists():
            forget(each.digest for each in hashed)


@transaction.atomic
def save_readings(readings: Mapping[Image, Reading]) -> list[int]:
    """Returns the ids of the rows that have to be read now, because of what these say of their shots."""
    if not readings:
        return []
    collection = next(iter(readings)).collection
    # Jobs take turns, since a shot's files may be in several.
    Collection.with_trashed.select_for_update(no_key=True).filter(pk=collection.pk).exists()
    rows = [row for reading in readings.values() for row in reading.descriptors]
    Descriptor.objects.bulk_create(rows, ignore_conflicts=True)
    for image, reading in readings.items():
        Image.objects.filter(pk=image.pk, path=image.path, presence=image.presence).update(
            changed=False,
            looked=Looked.UNKNOWN,
            digest=reading.digest,
            width=reading.width,
            height=reading.height,
            monochrome=reading.monochrome,
            error=reading.error,
        )
    recombine(collection, sorted({image.picture_id for image in readings if image.picture_id}))
    newcomers = {image.pk for image, reading in readings.items() if reading.width and not image.digest}
    paths = [image.path for image in readings]
    return [row.pk for row in pair(collection, paths, newcomers) if row.changed]


def _identify(image: Image) -> Reading:
    try:
        stamp, digest = Stamp.of(image.file.stat()), file_digest(image.file)
    except OSError as error:
        return Reading(error=f"It cannot be opened: {error.strerror}.")
    try:
        return Reading(digest, embedded=read_unchanged(read_embedded, image, stamp), stamp=stamp)
    except imaging.UnreadableImageError as error:
        return Reading(error=str(error))


def _read_all(
    pool: Executor, contents: Mapping[str, tuple[Image, Reading]], encoder: Encoder | None
) -> Iterator[tuple[str, Reading]]:
    """A reading for each digest in `contents`, from the image that has it unless one is known."""
    known = _known(list(contents), encoder)
    fresh = [digest for digest in contents if digest not in known]
    yield from known.items()
    yield from zip(fresh, pool.map(lambda digest: _read(*contents[digest], encoder), fresh), strict=True)


def _known(digests: list[str], encoder: Encoder | None) -> dict[str, Reading]:
    """Readings of content that has been described before, under any name."""
    held = set.intersection(*(kind.held(digests) for kind in kinds_of(encoder)))
    twins = Image.objects.filter(digest__in=held, width__gt=0).values_list(
        "digest", "width", "height", "monochrome"
    )
    return {twin[0]: Reading(*twin) for twin in twins.distinct()}


def read_unchanged(read: Callable[[Path], Result], image: Image, stamp: Stamp | None) -> Result:
    """What is filed under a digest must come from the bytes that gave it."""
    result = read_for_index(read, image.file)
    with suppress(OSError):
        if Stamp.of(image.file.stat()) == stamp:
            return result
    raise imaging.UnreadableImageError(UNSTEADY)


def _read(image: Image, identity: Reading, encoder: Encoder | None) -> Reading:
    digest = identity.digest
    try:
        picture = read_unchanged(imaging.decode, image, identity.stamp)
    except imaging.UnreadableImageError as error:
        return Reading(error=str(error))
    save_renditions(digest, picture)
    descriptors = [COLOURS.row(digest, colour.layout(picture.pixels, picture.opacity))]
    if encoder:
        descriptors += first_look(digest, picture.pixels, encoder)
    return Reading(
        digest, picture.width, picture.height, colour.is_monochrome(picture.pixels), descriptors=descriptors
    )
