"""Finding embeddings that a damaged model has stored, by making some of them again."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from django.conf import settings
from django.db.models import QuerySet

from apps.indexing.derive.checkpoints import checkpoint_folder
from apps.indexing.extract import backlog
from apps.indexing.extract.closer_looks import decode_large
from apps.indexing.extract.describing import closer_look, first_look
from apps.indexing.extract.descriptors import COLOURS, Kind, embeddings_by, looked_closely_by, regions_by
from apps.indexing.extract.encoders import search_encoder
from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor, index_folder
from apps.library.batches import batches
from apps.library.files.decoding import read_for_index
from apps.library.files.originals import copy_of_original
from apps.library.models import Collection
from lookalike import encoder, imaging
from lookalike.imaging import UnreadableImageError

LEAST_COSINE = 0.95  # between two embeddings of one picture, made on any two machines


def collapsed(collection: Collection) -> list[str]:
    """The digests of different pictures that share an embedding, unless the model does give them that."""
    if is_ready := encoder.prepared(collection.model_name, settings.MODEL_CACHE):
        kind = embeddings_by(search_encoder(collection.model_name).identity)
    elif generation := live_generation(collection):
        kind = embeddings_by(generation.manifest.encoder)
    else:
        return []
    false = []
    for digests in _sharing(collection, kind):
        # Files that differ only in their metadata have the same colours too.
        layouts = Descriptor.objects.filter(kind=COLOURS.name, digest__in=digests[:100])
        if len(set(map(bytes, layouts.values_list("values", flat=True)))) > 1:
            verdicts = (_is_true(collection, kind, digest) for digest in digests[:2])
            if not (is_ready and all(verdicts)):
                false += digests
    return false


def forget_false(collection: Collection) -> None:
    """Mend the model, and delete what it made while it was damaged."""
    if encoder.damaged_files(collection.model_name, settings.MODEL_CACHE):
        encoder.discard(collection.model_name, settings.MODEL_CACHE)
    encoder.prepare(collection.model_name, settings.MODEL_CACHE)
    identity = search_encoder(collection.model_name).identity
    kind, regions, mark = embeddings_by(identity), regions_by(identity), looked_closely_by(identity)
    rows, made = (
        _rows(collection, kind),
        Descriptor.objects.filter(kind__in=[kind.name, regions.name, mark.name]),
    )
    for digests in batches(collapsed(collection)):
        made.filter(digest__in=digests).delete()
    # Slight damage leaves embeddings distinct. They are the newest, back to the first that is true.
    readable = rows.filter(digest__in=collection.images.readable().values("digest")).order_by("pk")
    while (newest := readable.last()) and not _is_true(collection, kind, newest.digest):
        made.filter(digest=newest.digest).delete()
    if newest:  # since when it may have given regions to older pictures
        _rows(collection, regions).filter(pk__gt=newest.pk).exclude(digest=newest.digest).delete()
    backlog.reconsider(collection, identity)
    for folder in (index_folder(collection.pk), checkpoint_folder(collection)):
        shutil.rmtree(folder, ignore_errors=True)


def _rows(collection: Collection, kind: Kind) -> QuerySet[Descriptor]:
    return Descriptor.objects.filter(kind=kind.name, digest__in=collection.images.values("digest"))


def _sharing(collection: Collection, kind: Kind) -> Iterator[list[str]]:
    """Each group of digests that have one embedding."""
    groups = defaultdict(list)
    for digest, values in _rows(collection, kind).values_list("digest", "values").iterator():
        groups[hash(bytes(values))].append(digest)
    return (digests for digests in groups.values() if len(digests) > 1)


def _is_true(collection: Collection, kind: Kind, digest: str) -> bool:
    """One that cannot be made again counts as true, since deleting it would lose the picture."""
    model = search_encoder(collection.model_name)
    # The two looks give embeddings that can differ by more than two machines do.
    is_close = looked_closely_by(model.identity).held([digest])
    look, decode = (closer_look, decode_large) if is_close else (first_look, imaging.decode)
    if image := collection.images.readable().filter(digest=digest).first():
        with suppress(OSError, UnreadableImageError), copy_of_original(image) as file:
            rows = look(digest, read_for_index(decode, file).pixels, model)
            [fresh] = (np.frombuffer(row.values, kind.dtype) for row in rows if row.kind == kind.name)
            [stored] = kind.read([digest])
            return bool(fresh.astype(np.float32) @ stored >= LEAST_COSINE)
    return True
