"""Giving a collection's images their labels, captions and fields."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import IO

from django.db import transaction

from apps.library.batches import batches
from apps.library.matching import match_paths
from apps.library.models import HELD_OUT, Collection, Notice
from apps.library.notices import Problem, replace_notices
from apps.library.tables import MAX_BYTES, Row, read_table
from lookalike.errors import UserError

COLUMNS = ("labels", "caption", "split", "fields")


def checked_metadata(stream: IO[bytes]) -> bytes:
    """The bytes of a metadata file, if they can be read as one."""
    if stream.seek(0, 2) > MAX_BYTES:
        raise UserError(f"The metadata file is larger than {MAX_BYTES // 10**6:,} MB.")
    stream.seek(0)
    data = stream.read()
    read_table(data)
    return data


def apply_metadata(collection: Collection) -> None:
    current = {
        path: (pk, values) for path, pk, *values in collection.images.values_list("path", "pk", *COLUMNS)
    }
    rows, problems = _rows_by_file(collection, list(current))
    labels = {path: [label for row in rows[path] for label in row.labels] for path in current}
    if collection.labels_from_folders:
        for path, given in labels.items():
            given += PurePosixPath(path).parent.parts[-1:]
    spellings = _usual_spellings(label for given in labels.values() for label in given)

    changes = []
    for path, (pk, values) in current.items():
        splits = [row.split for row in rows[path] if row.split]
        wanted = [
            sorted({spellings[label.casefold()] for label in labels[path]}),
            " ".join(dict.fromkeys(row.caption for row in rows[path] if row.caption)),
            HELD_OUT if HELD_OUT in splits else "".join(splits[:1]),
            {name: value for row in rows[path] for name, value in row.fields.items()},
        ]
        if wanted != values:
            changes.append((pk, dict(zip(COLUMNS, wanted, strict=True))))
    for batch in batches(changes):
        with transaction.atomic():
            for pk, columns in batch:
                collection.images.filter(pk=pk).update(**columns)
    replace_notices(collection, Notice.Origin.METADATA, problems)


def _rows_by_file(collection: Collection, files: list[str]) -> tuple[dict[str, list[Row]], list[Problem]]:
    stored = [file for file in (collection.metadata_file, collection.archived_metadata_file) if file.exists()]
    table = read_table(stored[0].read_bytes()) if stored else []
    matches = match_paths((row.path for row in table), files, collection.root.name) if table else {}
    rows, problems = defaultdict(list), []
    for row in table:
        if len(found := matches[row.path]) == 1:
            rows[found[0]].append(row)
        else:
            fault = f"fits {len(found)} files; give its folder too" if found else "matches no file"
            problems.append((row.path or "(no path)", f"Line {row.line} of the metadata {fault}."))
    return rows, problems


def _usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Labels that differ only in letter case are one label, spelled as most rows spell it."""
    return {label.casefold(): label for label, _ in reversed(Counter(labels).most_common())}
