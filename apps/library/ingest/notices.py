"""Keeping a collection's notices."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction

from apps.library.batches import batches
from apps.library.models import Collection, Notice

Outcome = Notice.Outcome


class Remark(NamedTuple):
    outcome: str
    path: str
    reason: str


def replace_notices(collection: Collection, origin: str, remarks: Iterable[Remark]) -> None:
    rows = [Remark(outcome, printable(path), reason) for outcome, path, reason in remarks]
    stored = collection.notices.filter(origin=origin)
    if sorted(stored.values_list("outcome", "path", "reason")) == sorted(rows):
        return
    with transaction.atomic():
        stored.delete()
        for batch in batches(rows):
            Notice.objects.bulk_create(
                Notice(collection=collection, origin=origin, **row._asdict()) for row in batch
            )


def printable(text: str) -> str:
    """`text` with what no database stores, NUL and bytes that are not UTF-8, as question marks."""
    return text.encode(errors="replace").decode().replace("\0", "?")
