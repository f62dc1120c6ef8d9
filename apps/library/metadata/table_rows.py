"""Tables' rows in the database, where a picture finds its own without any table being read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef

from apps.library.batches import batches
from apps.library.ingest.notices import Outcome, Remark, replace_notices
from apps.library.metadata.path_matching import match_paths, shift_of
from apps.library.metadata.precedence import Layer, overlaid
from apps.library.metadata.row_matching import Files, Fit, checksum_of, edition, fault_of
from apps.library.models import Collection, Image, MetadataTable, TableRow
from apps.library.name_keys import name_key
from lookalike.errors import UserError

UNMATCHED = "rows"  # the origin of the notices on rows that name no picture
_STORED = ("image_id", "checksum", "lines", "said")


def save_rows(found: Fit) -> None:
    def values(path: str) -> list:
        pk, checksum = found.matches.get(path) or (None, checksum_of(found.said[path]))
        return [pk, checksum, found.lines[path], found.layers.get(pk or 0, found.said[path])]

    table, unsaved, outdated, changed = found.table, dict.fromkeys(found.said), [], {}
    for pk, path, *stored in table.rows.values_list("pk", "path", *_STORED).iterator():
        if path not in unsaved:
            outdated.append(pk)
            continue
        del unsaved[path]
        if stored != values(path):
            changed[path] = pk
    for pks in batches(outdated):
        TableRow.objects.filter(pk__in=pks).delete()
    for paths in batches([*changed, *unsaved]):
        with transaction.atomic():
            TableRow.objects.filter(pk__in=[changed[path] for path in paths if path in changed]).delete()
            TableRow.objects.bulk_create(
                TableRow(table=table, path=path, **dict(zip(_STORED, values(path), strict=True)))
                for path in paths
            )
    MetadataTable.objects.filter(pk=table.pk).update(columns=list(found.sheet.columns), shift=found.shift)


def said_by_tables(tables: Sequence[MetadataTable], ids: Sequence[int]) -> dict[int, Layer]:
    """Later tables override earlier ones. A later version stands alone, so that a blank cell erases."""
    by_table: dict[int, list[tuple]] = defaultdict(list)
    for table, pk, said in TableRow.objects.filter(image_id__in=ids).values_list("table", "image_id", "said"):
        by_table[table].append((pk, said))
    layers: dict[int, Layer] = {}
    taken: dict[object, set[int]] = defaultdict(set)
    for each in reversed(tables):
        described = taken[edition(each.name, each.columns or ())]
        for pk, said in by_table[each.pk]:
            if pk not in described:
                layers[pk] = overlaid(said, layers.get(pk, {}))
        described.update(pk for pk, _ in by_table[each.pk])
    return layers


def match_waiting_rows(
    collection: Collection, tables: Sequence[MetadataTable], pictures: Iterable[str] | None
) -> set[int] | None:
    """Match the rows that describe no picture and have the name of one of `pictures`, or all such rows.

    Returns the ids of their new pictures, or None if a table has to be fitted afresh to tell.
    """
    matched = set()
    for rows in _waiting(tables, pictures) if tables else ():
        remarks = []
        for table in tables:
            own = {row.path: row for row in rows if row.table_id == table.pk}
            if not own:
                continue
            files = Files(collection, own, ())
            found = files.candidates(table.base, {path: row.said for path, row in own.items()}, table.shift)
            if _fit_otherwise([path for path in own if not found[path]], files.below(table.base)):
                return None
            for path, row in own.items():
                # A picture that has been forgotten leaves its row only to one that has the very same path.
                if len(pks := found[path]) == 1 and (
                    row.image_id is None or files.ids.get(table.base + path) in pks
                ):
                    if table.pk in TableRow.objects.filter(image_id=min(pks)).values_list("table", flat=True):
                        return None  # a moved picture has brought a row, and the two must be joined
                    TableRow.objects.filter(pk=row.pk).update(image_id=min(pks))
                    matched |= pks
                else:
                    remarks += [
                        Remark(Outcome.NOTE, *fault_of(table, path, line, len(pks))) for line in row.lines
                    ]
        replace_notices(collection, UNMATCHED, remarks, [row.path or "(no path)" for row in rows])
    return matched


def _waiting(tables: Sequence[MetadataTable], pictures: Iterable[str] | None) -> Iterator[list[TableRow]]:
    """In batches, of which each has all the waiting rows of its names."""
    rows = TableRow.objects.filter(~Exists(Image.objects.filter(pk=OuterRef("image_id"))), table__in=tables)
    stored = rows.values_list("name_key", flat=True)
    keys = np.fromiter(stored.iterator() if pictures is None else map(name_key, pictures), np.int64)
    for batch in batches(map(int, np.unique(keys))):
        if found := list(rows.filter(name_key__in=batch)):
            yield found


def _fit_otherwise(written: list[str], files: list[str]) -> bool:
    """Whether paths that name no file would, if they were counted from another folder."""
    try:
        return any(match_paths(written, files, shift_of(written, files, "")).values())
    except UserError:
        return True
