"""Giving a collection's images what its sidecars, tables and folder names say."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import PurePosixPath

from apps.library.batches import batches, by_pages
from apps.library.files.decoding import read_sheet_safely
from apps.library.files.writing import write_whole
from apps.library.ingest.listing import NOT_A_PICTURE, Listing
from apps.library.ingest.notices import Outcome, Remark, replace_notices
from apps.library.metadata import tables
from apps.library.metadata.precedence import Layer, inherit, overlaid, set_layers
from apps.library.metadata.row_matching import Files, Fit, NamesNoFileError, fit, fit_after
from apps.library.metadata.sidecars import SidecarReading, read_sidecars, said_by
from apps.library.metadata.tables import State
from apps.library.models import Collection, Image, MetadataTable
from lookalike.errors import UserError

FOUND_TABLE = "It may be a table of metadata. An admin can put it to use on the collection's Metadata page."


def apply_metadata(collection: Collection, listing: Listing) -> None:
    """What cannot be read just now takes nothing away."""
    present = collection.images.present()
    ids = {path: pk for pk, path in by_pages(present, "path")}
    sidecars = _sidecars(collection, ids, listing)
    remarks = [] if collection.folder else _offer_bundled_tables(collection, listing.others)
    fits, is_whole = _fits(collection, remarks)

    layers, described = {pk: said_by(each) for pk, each in sidecars.by_image.items()}, set[int]()
    for each, pks in _in_force(fits):
        described.update(pks)
        for pk in pks:
            layers[pk] = overlaid(layers.get(pk, {}), each.layers[pk])
    if collection.labels_from_folders:
        for path, pk in ids.items():
            if folder := PurePosixPath(path).parent.name:
                layers[pk] = (said := layers.get(pk, {})) | {"labels": [*said.get("labels", []), folder]}
    _unify_spellings(layers)

    changes = {pk: layers[pk] for pk in ids.values() if layers.get(pk)}
    for pk, given in by_pages(present.exclude(given={}), "given"):
        if pk in sidecars.unknown or not is_whole:
            layers[pk] = changes[pk] = overlaid(given, changes.get(pk, {}))
        if changes.setdefault(pk, {}) == given:
            del changes[pk]
    set_layers(collection, "given", changes)
    _follow_merged_copies(collection, {pk: layers[pk] for pk in described.difference(ids.values())})
    _name_fields(collection, {pk: layers[pk] for pk in ids.values() if pk in layers})
    replace_notices(collection, "metadata", remarks + _on_others(collection, listing.others, sidecars))


def offer_found_table(collection: Collection, path: str, state: State) -> MetadataTable:
    """Take up a table that lies among the collection's files."""
    # A table called "metadata" describes its own folder. Others often sit apart, as COCO's do.
    base = path[: path.rfind("/") + 1] if _is_bundled(path) else ""
    data = tables.read_again(collection, path)
    return tables.add_table(collection, path, data, state, source=path, base=base)


def _sidecars(collection: Collection, ids: dict[str, int], listing: Listing) -> SidecarReading:
    earlier = dict(by_pages(collection.images.filter(sidecars__isnull=False), "sidecars"))
    reading = read_sidecars(collection.root, ids, listing, earlier)
    now, present = reading.by_image, set(ids.values()) if earlier or reading.by_image else set()
    changed = [
        Image(pk=pk, sidecars=now.get(pk))
        for pk in {*now, *earlier} & present
        if now.get(pk) != earlier.get(pk)
    ]
    for images in batches(changed):
        Image.objects.bulk_update(images, ["sidecars"])
    return reading


def _in_force(fits: list[Fit]) -> list[tuple[Fit, list[int]]]:
    """Each table with its pictures, less those of its later versions, so that a blank cell erases."""
    later: dict[object, set[int]] = defaultdict(set)
    in_force = []
    for each in reversed(fits):
        taken = later[each.name, each.columns]
        in_force.append((each, [pk for pk in each.layers if pk not in taken]))
        taken.update(each.layers)
    return in_force[::-1]


def _follow_merged_copies(collection: Collection, layers: dict[int, Layer]) -> None:
    """A copy's corrected row corrects its keeper. A row that is deleted, as the copy was, does not."""
    keepers = collection.images.filter(inherited__isnull=False)
    for keeper, inherited in by_pages(keepers, "inherited") if layers else ():
        for copy in collection.images.filter(pk__in=layers.keys() & map(int, inherited)):
            said = overlaid(said_by(copy.sidecars or {}), layers[copy.pk])
            if said != copy.given:
                set_layers(collection, "given", {copy.pk: said})
                inherit(collection.images.get(pk=keeper), collection.images.get(pk=copy.pk), anew=False)


def _name_fields(collection: Collection, layers: dict[int, Layer]) -> None:
    keepers = by_pages(collection.images.present().filter(inherited__isnull=False), "fields")
    names = [name for said in layers.values() for name in said.get("fields", {})]
    collection.field_names = list(dict.fromkeys(names + [name for _, fields in keepers for name in fields]))
    collection.save(update_fields=["field_names"])


def _on_others(collection: Collection, others: list[str], sidecars: SidecarReading) -> list[Remark]:
    """What became of the files that are not pictures."""
    used = {path for each in sidecars.by_image.values() for path in each}
    sources = {collection.root / table.source for table in collection.tables.filter(state=State.ACTIVE)}

    def remark(path: str) -> Remark:
        if path in sidecars.failures:
            return Remark(Outcome.FAILED, path, sidecars.failures[path])
        is_table = tables.is_table(path)
        if path in used or (is_table and collection.root / path in sources):
            return Remark(Outcome.SKIPPED, path, "Read as metadata.")
        return Remark(Outcome.SKIPPED, path, FOUND_TABLE if is_table else NOT_A_PICTURE)

    return list(map(remark, others))


def _is_bundled(path: str) -> bool:
    return tables.is_table(path) and bool(
        re.fullmatch(r"metadata( \(\d+\))?", PurePosixPath(path).stem.lower())
    )


def _offer_bundled_tables(collection: Collection, others: list[str]) -> list[Remark]:
    known, remarks = {table.name: table for table in collection.tables.all()}, []
    for path in filter(_is_bundled, others):
        try:
            if (table := known.get(path)) is None:
                offer_found_table(collection, path, State.OFFERED)
            elif table.problem and table.source == path and not _is_as_stored(table):  # since mended
                write_whole(table.file, tables.read_again(collection, path))
                collection.tables.filter(pk=table.pk).update(state=State.OFFERED)
        except UserError as error:
            remarks.append(Remark(Outcome.NOTE, path, f"It is not in use. {error}"))
    return remarks


def _is_as_stored(table: MetadataTable) -> bool:
    return table.file.exists() and table.file.read_bytes() == tables.read_again(
        table.collection, table.source
    )


def _fits(collection: Collection, remarks: list[Remark]) -> tuple[list[Fit], bool]:
    """The tables in use, and whether all could be read.

    Those that came with the pictures are first, so that the admin's own override them.
    """
    files, fits, is_whole = Files(collection), list[Fit](), True
    for table in collection.tables.exclude(state=State.UNUSED).order_by("pk"):
        try:
            if table.state == State.ACTIVE:
                fits.append(_renewed(table, files, remarks))
            else:
                fits = _adopted(table, files, fits)
        except UserError as error:
            if table.state == State.ACTIVE and not isinstance(error, NamesNoFileError):
                remarks.append(Remark(Outcome.NOTE, table.name, f"What it said before is kept. {error}"))
                is_whole = False
            else:
                remarks.append(Remark(Outcome.NOTE, table.name, f"It is not in use. {error}"))
                tables.set_aside(table, str(error))
    fits.sort(key=lambda each: not (each.table.source == each.table.name and _is_bundled(each.table.name)))
    for each in fits:
        remarks += [Remark(Outcome.NOTE, each.table.name, note) for note in each.sheet.notes]
        remarks += [Remark(Outcome.NOTE, *row) for row in each.unmatched]
    return fits, is_whole


def _adopted(table: MetadataTable, files: Files, others: list[Fit]) -> list[Fit]:
    """The tables in use once an offered one has joined them, and taken the place of its earlier versions."""
    new = fit_after(table, read_sheet_safely(tables.read_copy(table), table.name), files, others)
    kept = []
    for older in others:
        if table.replaces_others and older.table.replaces_others:
            tables.delete_table(older.table)
        elif new.name == older.name and new.covers(older) and table.source != table.name:
            tables.set_aside(older.table)
        else:
            kept.append(older)
    row = table.collection.tables.filter(pk=table.pk)
    row.update(state=State.ACTIVE, problem="", matches=new.matches)
    return [*kept, new]


def _renewed(table: MetadataTable, files: Files, remarks: list[Remark]) -> Fit:
    """A table in use, as its source now has it if that version works."""
    try:
        with suppress(OSError):  # the source has gone, and the copy serves
            if table.source and not _is_as_stored(table):
                latest = tables.read_again(table.collection, table.source)
                renewed = _saved(
                    fit(table, read_sheet_safely(latest, table.name), files, table.matches, revised=True)
                )
                write_whole(table.file, latest)
                return renewed
    except UserError as error:
        remarks.append(Remark(Outcome.NOTE, table.name, f"Its earlier version stays in use. {error}"))
    return _saved(fit(table, read_sheet_safely(tables.read_copy(table), table.name), files, table.matches))


def _saved(found: Fit) -> Fit:
    if found.matches != found.table.matches:
        MetadataTable.objects.filter(pk=found.table.pk).update(matches=found.matches)
    return found


def _unify_spellings(layers: dict[int, Layer]) -> None:
    """Labels that differ only in letter case are one label, spelled as most images spell it."""
    counts = Counter(label for said in layers.values() for label in said.get("labels", []))
    usual = {label.casefold(): label for label, _ in reversed(counts.most_common())}
    for pk, said in layers.items():
        if "labels" in said:
            layers[pk] = said | {"labels": sorted({usual[label.casefold()] for label in said["labels"]})}
