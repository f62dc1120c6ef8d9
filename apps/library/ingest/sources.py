"""Making a collection from a folder or an archive on the server."""

from itertools import count
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError

from apps.library.ingest.archives import check_archive
from apps.library.ingest.listing import has_pictures
from apps.library.ingest.notices import printable
from apps.library.models import Collection
from lookalike.errors import UserError


def named_collection(name: str) -> Collection:
    """The collection called `name`, unsaved if it is new."""
    name = printable(name)
    collection = Collection.objects.filter(name=name).first() or Collection(name=name)
    try:
        collection.clean_fields()
    except ValidationError as error:
        raise UserError(f"“{name}” will not do as a name. {error.messages[0]}") from error
    return collection


def existing_collection(name: str) -> Collection:
    if (collection := Collection.objects.filter(name=printable(name)).first()) is None:
        names = ", ".join(Collection.objects.order_by("name").values_list("name", flat=True))
        raise UserError(f"There is no collection “{printable(name)}”. There are: {names or 'none'}.")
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
    return collection


def point_at(collection: Collection, source: Path) -> None:
    """Make `source`, a folder or an archive, where the collection's pictures come from, and save it."""
    source = source.expanduser().resolve()
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    _check_place(source)
    if not source.is_dir():
        check_archive(source)

    if collection.pk and not can_move_to(collection, source):
        origin = collection.folder or "an archive"
        raise UserError(f"“{collection}” already holds the pictures of {origin}. Choose another name.")
    collection.folder = str(source) if source.is_dir() else ""
    collection.save()
    if not source.is_dir():
        collection.uploads.update_or_create(
            source=str(source), defaults={"path": source.name, "waiting": True}
        )


def can_move_to(collection: Collection, source: Path) -> bool:
    """Another source would empty the collection, so only a folder that has moved may take its place.

    It may have left an empty mount point behind.
    """
    has_moved = not collection.folder or collection.root == source or not has_pictures(collection.root)
    return (source.is_dir() == bool(collection.folder) and has_moved) or not collection.images.exists()


def allowed_folder(text: str) -> Path:
    """A server folder that an admin has named in the browser, which must lie under one of the roots."""
    folder = Path(printable(text)).resolve()
    if not any(folder.is_relative_to(root) for root in settings.ROOTS):
        raise UserError(f"The folder must be inside {' or '.join(map(str, settings.ROOTS))}.")
    if not folder.is_dir():
        raise UserError("There is no such folder on the server.")
    _check_place(folder)
    return folder


def _check_place(source: Path) -> None:
    if printable(str(source)) != str(source):
        raise UserError(f"The path {printable(str(source))} is not valid UTF-8. Rename it.")
    if source.is_relative_to(settings.DATA_FOLDER):
        raise UserError(
            f"{source} is inside Lookalike's own data folder. Move it out, or set LOOKALIKE_DATA."
        )
