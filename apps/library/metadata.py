"""Giving a collection's images what its sidecars, tables and folder names say."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from apps.library import tables
from apps.library.batches import by_pages
from apps.library.descriptions import Layer, overlaid, set_layers
from apps.library.listing import NOT_A_PICTURE
from apps.library.models import Collection, MetadataTable
from apps.library.notices import Outcome, Remark, replace_notices
from apps.library.sidecars import read_sidecars
from apps.library.tables import Fit, State
from apps.library.writing import write_whole
from lookalike.errors import UserError
from lookalike.metadata import read_sheet

FOUND_TABLE = "It may be a table of metadata. An admin can put it to use on the collection's Metadata page."


def apply_metadata(collection: Collection, others: list[str]) -> None:
    """`others` are the paths of the folder's files that are not pictures."""
    present = collection.images.present()
    ids = {path: pk for pk, path in by_pages(present, "path")}
    layers, sidecars = read_sidecars(collection.root, ids, others)
    if not collection.folder:
        _offer_bundled_tables(collection, others)
    remarks: list[Remark] = []
    for fit in _fits(collection, remarks):
        layers |= {path: overlaid(layers.get(path, {}), said) for path, said in fit.layers.items()}
    if collection.labels_from_folders:
        for path in ids:
            if folder := PurePosixPath(path).parent.name:
                layers[path] = (said := layers.get(path, {})) | {"labels": [*said.get("labels", []), folder]}
    _unify_spellings(layers)
    collection.field_names = list(
        dict.fromkeys(name for said in layers.values() for name in said.get("fields", {}))
    )
    collection.save(update_fields=["field_names"])
    changes = {ids[path]: said for path, said in layers.items() if said and path in ids}
    for pk, given in by_pages(present.exclude(given={}), "given"):
        if changes.setdefault(pk, {}) == given:
            del changes[pk]
    set_layers(collection, "given", changes)

    sources = {str(collection.root / table.source) for table in collection.tables.filter(state=State.ACTIVE)}
    for path in others:
        is_table = tables.is_table(path)
        used = path in sidecars or (is_table and str(collection.root / path) in sources)
        remarks.append(
            Remark(
                Outcome.SKIPPED,
                path,
                "Read as metadata." if used else FOUND_TABLE if is_table else NOT_A_PICTURE,
            )
        )
    replace_notices(collection, "metadata", remarks)


def offer_found_table(collection: Collection, path: str, state: State) -> MetadataTable:
    """Take up a table that lies among the collection's files."""
    source = collection.root / path
    # A table called "metadata" describes its own folder. Others often sit apart, as COCO's do.
    base = path[: path.rfind("/") + 1] if _is_bundled(path) else ""
    return tables.add_table(collection, path, tables.read_source(source), state, source=path, base=base)


def _is_bundled(path: str) -> bool:
    return tables.is_table(path) and bool(
        re.fullmatch(r"metadata( \(\d+\))?", PurePosixPath(path).stem.lower())
    )


def _offer_bundled_tables(collection: Collection, others: list[str]) -> None:
    known = set(collection.tables.values_list("name", flat=True))
    for path in others:
        if _is_bundled(path) and path not in known:
            offer_found_table(collection, path, State.OFFERED)


def _fits(collection: Collection, remarks: list[Remark]) -> Iterator[Fit]:
    """The tables in use, those that came with the pictures first so that the admin's own override them."""
    wanted = list(collection.tables.exclude(state=State.UNUSED).order_by("pk"))
    names = tables.names_of(collection) if wanted else {}
    fits = {table: fit for table in wanted if (fit := _checked(table, names, remarks))}
    if replacement := max((table.pk for table in fits if table.replaces_others), default=None):
        for table in [table for table in fits if table.replaces_others and table.pk < replacement]:
            del fits[table]
            tables.delete_table(table)
    for table in sorted(fits, key=lambda table: not (table.source == table.name and _is_bundled(table.name))):
        remarks += [Remark(Outcome.NOTE, table.name, note) for note in fits[table].sheet.notes]
        remarks += [Remark(Outcome.NOTE, *row) for row in fits[table].unmatched]
        yield fits[table]


def _checked(table: MetadataTable, names: Mapping[str, str], remarks: list[Remark]) -> Fit | None:
    kept = table.file.read_bytes()
    if table.source and table.state == State.ACTIVE:
        try:
            with suppress(OSError):  # the source has gone, and the copy serves
                if (latest := tables.read_source(table.collection.root / table.source)) != kept:
                    fit = tables.fit(table, read_sheet(latest, table.name), names)
                    write_whole(table.file, latest)
                    return fit
        except UserError as error:
            remarks.append(Remark(Outcome.NOTE, table.name, f"Its earlier version stays in use. {error}"))
    row = MetadataTable.objects.filter(pk=table.pk)
    try:
        fit = tables.fit(table, read_sheet(kept, table.name), names)
    except UserError as error:
        remarks.append(Remark(Outcome.NOTE, table.name, f"It is not in use. {error}"))
        row.update(state=State.UNUSED, problem=str(error))
        return None
    row.update(state=State.ACTIVE, problem="")
    return fit


def _unify_spellings(layers: dict[str, Layer]) -> None:
    """Labels that differ only in letter case are one label, spelled as most images spell it."""
    counts = Counter(label for said in layers.values() for label in said.get("labels", []))
    usual = {label.casefold(): label for label, _ in reversed(counts.most_common())}
    for said in layers.values():
        if "labels" in said:
            said["labels"] = sorted({usual[label.casefold()] for label in said["labels"]})
