"""Keeping Lookalike's own copies of a collection's metadata tables."""

import os
from pathlib import Path
from typing import IO

from django.db import transaction

from apps.library.files.locks import originals_lock
from apps.library.files.writing import drafted
from apps.library.ingest.listing import open_within, suffix_of
from apps.library.ingest.notices import printable
from apps.library.models import Collection, MetadataTable
from lookalike.errors import UserError
from lookalike.metadata import MAX_BYTES, TABLE_SUFFIXES, voc_folder_as_json_lines
from lookalike.metadata.tables.sheet import check_bytes

State = MetadataTable.State


def is_table(path: str) -> bool:
    return suffix_of(path) in TABLE_SUFFIXES - {".txt", ".xml"}


def read_source(source: Path) -> bytes:
    """A table that an admin has named, which may be a pipe."""
    if source.is_dir():
        return voc_folder_as_json_lines(source)
    with source.open("rb") as stream:
        return read_stream(stream)


def read_again(collection: Collection, source: str) -> bytes:
    """A table among the collection's files, or one at an absolute path that was given before."""
    file = collection.root / source
    if file.is_dir() and Path(source).is_absolute():
        return voc_folder_as_json_lines(file)
    root = collection.root if file.is_relative_to(collection.root) else file.parent
    with open_within(root, file.relative_to(root).as_posix()) as stream:
        return read_stream(stream)


def read_stream(stream: IO[bytes]) -> bytes:
    if stream.seekable():
        check_bytes(stream.seek(0, os.SEEK_END))
        stream.seek(0)
    return stream.read(MAX_BYTES + 1)  # enough for the reader to refuse it


def read_copy(table: MetadataTable) -> bytes:
    try:
        return table.file.read_bytes()
    except OSError as error:
        raise UserError(f"Lookalike's copy of it cannot be read: {error.strerror}. Give it again.") from error


def add_table(
    collection: Collection, name: str, data: bytes, state: State, **fields: object
) -> MetadataTable:
    """The row and the copy appear together or not at all."""
    try:
        with drafted(collection.storage / "metadata") as draft:
            draft.write_bytes(data)
            with transaction.atomic():
                table = collection.tables.create(name=printable(name), state=state, **fields)
                draft.replace(table.file)
    except OSError as error:
        raise UserError(f"{printable(name)} cannot be stored: {error.strerror}.") from error
    return table


def set_aside(table: MetadataTable, problem: str = "") -> None:
    MetadataTable.objects.filter(pk=table.pk).update(state=State.UNUSED, problem=problem)
    table.collection.ask_for_full_scan()


def delete_table(table: MetadataTable) -> None:
    with originals_lock():
        file = table.file
        table.delete()
        file.unlink(missing_ok=True)
