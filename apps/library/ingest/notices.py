"""Keeping a collection's notices."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db import transaction

from apps.library.batches import batches
from apps.library.models import Collection, Notice
from apps.library.name_keys import stem_key

Outcome = Notice.Outcome


class Remark(NamedTuple):
    outcome: str
    path: str
    reason: str
    stamp: int | None = None


def replace_notices(
    collection: Collection, origin: str, remarks: Iterable[Remark], paths: Sequence[str] | None = None
) -> None:
    """All those of `origin`, or only those on `paths`."""
    rows = Counter(remark._replace(path=printable(remark.path)) for remark in remarks)
    stored = collection.notices.filter(origin=origin)
    if paths is not None:
        stored = stored.filter(stem_key__in=map(stem_key, paths), path__in=paths)
    outdated = []
    for pk, *fields in stored.values_list("pk", *Remark._fields):
        if rows[row := Remark(*fields)]:
            rows[row] -= 1
        else:
            outdated.append(pk)
    if outdated or rows.total():
        with transaction.atomic():
            for pks in batches(outdated):
                Notice.objects.filter(pk__in=pks).delete()
            for batch in batches(rows.elements()):
                Notice.objects.bulk_create(
                    Notice(collection=collection, origin=origin, **row._asdict()) for row in batch
                )


def printable(text: str) -> str:
    """`text` with what no database stores, NUL and bytes that are not UTF-8, as question marks."""
    return text.encode(errors="replace").decode().replace("\0", "?")
