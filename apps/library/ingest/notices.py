"""Keeping a collection's notices."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from django.db import transaction

from apps.library.batches import batches
from apps.library.models import Collection, Notice
from apps.library.name_keys import stem_key

Outcome = Notice.Outcome
_COLUMNS = ("outcome", "path", "reason", "stamp")
_DISKS = "disks"  # an origin


class Remark(NamedTuple):
    outcome: str
    path: str
    reason: str


def replace_notices(
    collection: Collection,
    origin: str,
    remarks: Iterable[Remark],
    paths: Sequence[str] | None = None,
    stamps: Mapping[str, int] = MappingProxyType({}),
) -> None:
    """All those of `origin`, or only those on `paths`."""
    rows = Counter((outcome, printable(path), reason, stamps.get(path)) for outcome, path, reason in remarks)
    stored = collection.notices.filter(origin=origin)
    if paths is not None:
        stored = stored.filter(stem_key__in=map(stem_key, paths), path__in=paths)
    outdated = []
    for pk, *fields in stored.values_list("pk", *_COLUMNS):
        if rows[row := tuple(fields)]:
            rows[row] -= 1
        else:
            outdated.append(pk)
    if outdated or rows.total():
        with transaction.atomic():
            for pks in batches(outdated):
                Notice.objects.filter(pk__in=pks).delete()
            for batch in batches(rows.elements()):
                Notice.objects.bulk_create(
                    Notice(collection=collection, origin=origin, **dict(zip(_COLUMNS, row, strict=True)))
                    for row in batch
                )


def noted_disks(collection: Collection) -> set[str]:
    """Subfolders that are mount points, which many systems remove when the disk is unplugged."""
    return set(collection.notices.filter(origin=_DISKS).values_list("path", flat=True))


def note_disks(collection: Collection, folders: Iterable[str]) -> None:
    reason = "It is on another disk. While that is away its pictures stay, unless an admin rescans."
    replace_notices(collection, _DISKS, (Remark(Outcome.NOTE, folder, reason) for folder in folders))


def printable(text: str) -> str:
    """`text` with what no database stores, NUL and bytes that are not UTF-8, as question marks."""
    return text.encode(errors="replace").decode().replace("\0", "?")
