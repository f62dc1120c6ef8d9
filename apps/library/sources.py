"""Making a collection from a folder, an archive or an upload."""

from itertools import count
from pathlib import Path
from typing import cast

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.move import file_move_safe
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile

from apps.jobs.models import Report
from apps.library.archives import check_archive, unpack
from apps.library.metadata import checked_metadata
from apps.library.models import Collection, Notice
from apps.library.notices import printable, replace_notices
from apps.library.writing import write_whole
from lookalike.errors import UserError
from lookalike.sample import write_sample


def named_collection(name: str) -> Collection:
    """The collection called `name`, unsaved if it is new."""
    collection = Collection.objects.filter(name=name).first() or Collection(name=name)
    try:
        collection.clean_fields()
    except ValidationError as error:
        raise UserError(f"“{name}” will not do as a name. {error.messages[0]}") from error
    return collection


def free_name(wish: str) -> str:
    wish = printable(wish).replace("\\", " ").strip(". ")[:90] or "Pictures"
    names = (wish if number == 1 else f"{wish} {number}" for number in count(1))
    return next(name for name in names if not Collection.objects.filter(name=name).exists())


def collection_for_folder(folder: Path) -> Collection:
    """The collection that indexes `folder`, made and named after it if there is none."""
    folder = folder.expanduser().resolve()
    collection = Collection.objects.filter(folder=printable(str(folder))).first()
    collection = collection or named_collection(free_name(folder.name))
    point_at(collection, folder)
    collection.save()
    return collection


def point_at(collection: Collection, source: Path) -> None:
    """Make `source`, a folder or an archive, where the collection's pictures come from."""
    source = source.expanduser().resolve()
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    if printable(str(source)) != str(source):
        raise UserError(f"The path {printable(str(source))} is not valid UTF-8. Rename it.")
    if source.is_relative_to(settings.DATA_FOLDER):
        raise UserError(
            f"{source} is inside Lookalike's own data folder. Move it out, or set LOOKALIKE_DATA."
        )
    if not source.is_dir():
        check_archive(source)

    # Another source would empty the collection, so only a folder that has moved may take its place.
    same_kind = source.is_dir() == bool(collection.folder)
    moved = not collection.folder or collection.root == source or not collection.root.exists()
    if collection.pk and collection.images.exists() and not (same_kind and moved):
        origin = collection.folder or "an archive"
        raise UserError(f"“{collection}” already holds the pictures of {origin}. Choose another name.")
    collection.folder, collection.archive = (str(source), "") if source.is_dir() else ("", str(source))


def keep_upload(collection: Collection, upload: UploadedFile) -> None:
    """Take over an uploaded archive, to be unpacked by a worker."""
    collection.storage.mkdir(parents=True, exist_ok=True)
    collection.archive = str(collection.storage / "upload")
    file_move_safe(uploaded_path(upload), collection.archive, allow_overwrite=True)
    collection.save(update_fields=["archive"])


def uploaded_path(upload: UploadedFile) -> str:
    return cast(TemporaryUploadedFile, upload).temporary_file_path()


def unpack_archive(collection: Collection, progress: Report) -> None:
    archive = Path(collection.archive)
    unpacked = unpack(archive, collection.root, progress)
    problems = unpacked.problems
    if unpacked.metadata:
        try:
            with unpacked.metadata.open("rb") as stream:
                write_whole(collection.archived_metadata_file, checked_metadata(stream))
        except UserError as error:
            problems.append((unpacked.metadata.name, str(error)))
    replace_notices(collection, Notice.Origin.ARCHIVE, problems)
    Collection.objects.filter(pk=collection.pk, archive=collection.archive).update(archive="")
    if archive.is_relative_to(collection.storage) and not problems:
        archive.unlink()


def draw_sample(collection: Collection) -> None:
    write_sample(collection.root).replace(collection.archived_metadata_file)
