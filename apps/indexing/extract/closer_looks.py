"""Decoding a searchable picture once more, for what the first look has no time for."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import transaction

from apps.indexing.extract import backlog
from apps.indexing.extract.describing import UNSTEADY, closer_look, first_look, read_unchanged
from apps.indexing.extract.descriptors import forget, looked_closely_by, regions_by
from apps.indexing.extract.threads import picture_threads
from apps.indexing.extract.writing import WRITING, read_writing
from apps.indexing.models import Descriptor
from apps.library.ingest.listing import Stamp, file_digest
from apps.library.models import Change, Collection, Image
from lookalike import imaging
from lookalike.arrays import Pixels
from lookalike.encoder import Encoder
from lookalike.errors import UserError
from lookalike.progress import OnProgress
from lookalike.writing.reading import reading_size

UNEXPECTED = "It failed unexpectedly. The worker’s output says why."
NOT_THE_PICTURES_FAULT = (UserError, OSError, ImportError, MemoryError)

decode_large = partial(imaging.decode, kept=reading_size)

Look = Callable[[str, Pixels], list[Descriptor]]

logger = logging.getLogger(__name__)


def look_at(
    collection: Collection,
    images: Sequence[Image],
    encoder: Encoder | None,
    progress: OnProgress,
    gives_way: Callable[[], bool],
) -> tuple[list[int], set[int]]:
    """Each is saved as it is done. Once it `gives_way`, it finishes the pictures that it has begun.

    Returns the ids of those that it leaves, and of the collections whose indexes have to read some again.
    """
    closely, copies = collection.looks_closer, defaultdict(list)
    for image in images:
        copies[image.digest].append(image)
    looks, decode = _looks_for(list(copies), encoder, closely), decode_large if closely else imaging.decode
    waiting, done, changed, away = iter(list(copies)), 0, set[int](), list[Image]()
    with picture_threads() as pool:

        def begin(count: int) -> dict[Future, str]:
            return {
                pool.submit(_read, copies[each], decode, looks[each]): each for each in islice(waiting, count)
            }

        pending = begin(settings.THREADS)
        while pending:
            ended = wait(pending, return_when=FIRST_COMPLETED).done
            pending |= begin(0 if gives_way() else settings.THREADS + len(ended) - len(pending))
            for future in ended:
                own = copies.pop(digest := pending.pop(future))
                if (rows := future.result()) is None:
                    away += own
                else:
                    changed |= save(collection, digest, rows, encoder, replaces=closely)
                progress(done := done + len(own), len(images))
    backlog.postpone(away)
    return sorted(image.pk for own in copies.values() for image in own), changed


def save(
    collection: Collection, digest: str, rows: list[Descriptor], encoder: Encoder | None, *, replaces: bool
) -> set[int]:
    """Returns the collections whose indexes have to read it again."""
    holders = Image.objects.readable().filter(digest=digest, collection__deleted=False)
    with transaction.atomic():
        if replaces:  # by new rows, because `verify` takes the order of their ids for that of their making
            Descriptor.objects.filter(digest=digest, kind__in=[row.kind for row in rows]).delete()
        Descriptor.objects.bulk_create(rows, ignore_conflicts=True)
        backlog.take_stock(collection.images.filter(digest=digest), backlog.identity_of(encoder))
        changed = list(holders.values_list("collection", "pk"))
        Change.objects.bulk_create([Change(collection_id=own, image=pk) for own, pk in changed], 300)
    forget([digest])  # if its last picture was deleted meanwhile
    return {own for own, _ in changed}


def failure(digest: str, reason: str) -> Descriptor:
    return backlog.FAILURE.row(digest, np.frombuffer(reason.encode(errors="replace"), np.uint8))


def _looks_for(digests: list[str], encoder: Encoder | None, closely: bool) -> dict[str, list[Look]]:
    """What each content lacks. Another collection, or another encoder's turn, may have read its text."""
    looks: list[tuple[Look, set[str]]] = []
    if encoder:
        held = regions_by(encoder.identity).held(digests)
        held &= looked_closely_by(encoder.identity).held(digests) if closely else held
        looks.append((partial(closer_look if closely else first_look, encoder=encoder), held))
    if closely:
        looks.append((lambda digest, pixels: [read_writing(digest, pixels)], WRITING.held(digests)))
    return {digest: [look for look, held in looks if digest not in held] for digest in digests}


def _read(
    copies: list[Image], decode: Callable[[Path], imaging.Picture], looks: list[Look]
) -> list[Descriptor] | None:
    """None if no copy is within reach as it was indexed."""
    digest, rows = copies[0].digest, list[Descriptor]()
    try:
        if (picture := next(_decoded(copies, decode), None)) is None:
            return None
        for look in looks:
            rows += _blaming(look, copies[0], picture.pixels)
    except imaging.UnreadableImageError as error:
        rows.append(failure(digest, str(error)))
    return rows


def _decoded(copies: list[Image], decode: Callable[[Path], imaging.Picture]) -> Iterator[imaging.Picture]:
    for image in copies:
        if stamp := _stamp_as_indexed(image):
            try:
                yield read_unchanged(decode, image, stamp)
            except imaging.UnreadableImageError as error:
                # A file that is rewritten or unplugged under the decoder is not to blame.
                if str(error) != UNSTEADY and _stamp_as_indexed(image) == stamp:
                    raise


def _stamp_as_indexed(image: Image) -> Stamp | None:
    try:
        stamp = Stamp.of(image.file.stat())
        return stamp if file_digest(image.file) == image.digest else None
    except OSError:
        return None


def _blaming(look: Look, image: Image, pixels: Pixels) -> list[Descriptor]:
    """One odd picture must not stop the look at all that follow it."""
    try:
        return look(image.digest, pixels)
    except (imaging.UnreadableImageError, *NOT_THE_PICTURES_FAULT):
        raise
    except Exception as error:
        logger.exception("The closer look at %s failed", image.file)
        raise imaging.UnreadableImageError(UNEXPECTED) from error
