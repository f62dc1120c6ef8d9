"""Collections: making, filling, following and searching them."""

from typing import Annotated, Literal

from django.http import HttpRequest
from ninja import File, Router, Status, UploadedFile
from pydantic import BaseModel, Field

from apps.indexing import closer_look, pipeline, trash
from apps.indexing.status import CloserLook, file_counts, status_of
from apps.library.access import visible_collection
from apps.library.files.decoding import read_sheet_safely
from apps.library.ingest import report, uploads
from apps.library.ingest.exclusions import checked_patterns
from apps.library.ingest.sources import named_collection
from apps.library.metadata import tables
from apps.library.models import Collection
from apps.search.api.access import require_admin
from apps.search.browsing import duplicate_paths
from apps.search.query.schema import Answer, Question, answer, searchable
from apps.search.query.scope import requested_scope
from apps.search.query.values import MAX_LIMIT, Id, Name, Strict
from lookalike.errors import UserError

router = Router(tags=["Collections"])


Outcome = Literal[
    "added", "duplicate", "skipped", "failed", "partner", "sidecar", "waiting", "left out", "missing", "note"
]
Offset = Annotated[int, Field(ge=0, le=10**9)]
CLOSER_LOOK = "Whether workers read written words and look for small things, unless the site turns that off"


class NewCollection(Strict):
    name: Name
    public: bool = False
    labels_from_folders: bool = False
    features: Literal["auto", "portmanteau"] = "auto"
    exclude: list[Name] = Field(default=[], max_length=1000, description="Patterns, as in a .gitignore")
    closer_look: bool = Field(default=True, description=CLOSER_LOOK)


class CollectionChanges(Strict):
    closer_look: bool = Field(description=CLOSER_LOOK)


class CollectionOut(BaseModel):
    name: str
    public: bool
    features: str
    pictures: int = Field(description="That can be searched now")
    concepts: list[str]
    closer_look: bool = Field(description=CLOSER_LOOK)


class CloserLookOut(BaseModel):
    state: Literal["waiting", "running", "done", "stopped", "off"]
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    error: str = ""
    postponed: int = Field(description="Pictures whose files are out of reach, which it takes up later")
    failed: int = Field(description="Pictures on which it has given up")


class JobOut(BaseModel):
    state: Literal["running", "done", "failed"]
    activity: str = ""
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    error: str = ""
    files: dict[str, int] = Field(description="How many were added, duplicate, skipped, failed and so on")
    closer_look: CloserLookOut = Field(description="It goes on after `state` says that all can be searched")


class Entry(BaseModel):
    path: str
    reason: str


class Duplicates(BaseModel):
    groups: list[list[str]]


@router.get("", response=list[CollectionOut])
def list_collections(request: HttpRequest) -> list[CollectionOut]:
    return [_described(each) for each in Collection.objects.visible_to(request.user).order_by("name")]


@router.post("", response={201: CollectionOut})
def create_collection(request: HttpRequest, details: NewCollection) -> Status:
    require_admin(request)
    if (collection := named_collection(details.name)).pk:
        raise UserError(f"The name “{collection}” is taken.")
    collection.public, collection.features = details.public, details.features
    collection.labels_from_folders = details.labels_from_folders
    collection.closer_look = details.closer_look
    collection.exclusions = checked_patterns(details.exclude)
    collection.save()
    return Status(201, _described(collection))


@router.get("/{name}", response=CollectionOut)
def get_collection(request: HttpRequest, name: Name) -> CollectionOut:
    return _described(visible_collection(request, name))


@router.patch("/{name}", response=CollectionOut)
def change_collection(request: HttpRequest, name: Name, changes: CollectionChanges) -> CollectionOut:
    """Turning the closer look off keeps what it has found."""
    require_admin(request)
    closer_look.turn(collection := visible_collection(request, name), on=changes.closer_look)
    return _described(collection)


@router.delete("/{name}", response={204: None})
def delete_collection(request: HttpRequest, name: Name, for_good: bool = False) -> Status:
    """Put it in the trash, or with `for_good`, have a worker delete it now."""
    require_admin(request)
    trash.trash_collection(collection := visible_collection(request, name))
    if for_good:
        trash.expire(Collection.with_trashed.filter(pk=collection.pk))
    return Status(204, None)


@router.post("/{name}/search", response=Answer, exclude_none=True, tags=["Search"])
def search(request: HttpRequest, name: Name, question: Question = Question()) -> Answer:  # noqa: B008
    return answer(requested_scope(request, name), question)


@router.post("/{name}/files", response={202: JobOut})
def upload_files(request: HttpRequest, name: Name, files: File[list[UploadedFile]]) -> Status:
    """Add pictures, or zip and tar archives, and index them. For over 100 MB, use the chunked upload."""
    require_admin(request)
    collection = visible_collection(request, name)
    for file in files:
        uploads.keep_whole(collection, file)
    return start_import(request, name)


@router.get("/{name}/files", response=list[Entry])
def list_files(
    request: HttpRequest, name: Name, outcome: Outcome = "failed", offset: Offset = 0
) -> list[Entry]:
    """What became of each file, and notes on the metadata, a thousand at a time."""
    require_admin(request)
    entries = report.entries(visible_collection(request, name), outcome)[offset : offset + MAX_LIMIT]
    return [Entry(path=path, reason=reason) for path, reason in entries]


@router.post("/{name}/metadata", response={202: JobOut})
def upload_metadata(request: HttpRequest, name: Name, file: File[UploadedFile]) -> Status:
    require_admin(request)
    read_sheet_safely(data := tables.read_stream(file), str(file.name))
    tables.add_table(visible_collection(request, name), str(file.name), data, tables.State.OFFERED)
    return start_import(request, name)


@router.post("/{name}/uploads", response=uploads.Begun)
def announce_uploads(request: HttpRequest, name: Name, announcement: uploads.Announcement) -> uploads.Begun:
    """Begin or resume a chunked upload. Send each file from `received` on, and then start an import."""
    require_admin(request)
    return uploads.Begun.of(uploads.announce(visible_collection(request, name), announcement.files))


@router.put("/{name}/uploads/{pk}/{offset}", response=uploads.Arrival)
def upload_chunk(request: HttpRequest, name: Name, pk: Id, offset: Id) -> uploads.Arrival:
    """The request's body is the chunk."""
    require_admin(request)
    return uploads.take_chunk(request, visible_collection(request, name), pk, offset)


@router.post("/{name}/job", response={202: JobOut})
def start_import(request: HttpRequest, name: Name) -> Status:
    """Index finished uploads, or rescan the collection's folder."""
    require_admin(request)
    pipeline.start_import(visible_collection(request, name))
    return Status(202, job_status(request, name))


@router.get("/{name}/job", response=JobOut)
def job_status(request: HttpRequest, name: Name) -> JobOut:
    require_admin(request)
    status = status_of(visible_collection(request, name))
    files, look = (
        file_counts(status.collection),
        _closer_look(status.closer_look, is_indexing=bool(status.progress)),
    )
    if progress := status.progress:
        return JobOut(
            state="running",
            activity=progress.activity,
            done=progress.done,
            total=progress.total,
            seconds_left=progress.seconds_left,
            files=files,
            closer_look=look,
        )
    newest = status.collection.tables.order_by("pk").last()
    error = status.error or (newest.problem if newest else "")
    return JobOut(state="failed" if error else "done", error=error, files=files, closer_look=look)


@router.get("/{name}/duplicates", response=Duplicates)
def duplicates(request: HttpRequest, name: Name) -> Duplicates:
    collection = visible_collection(request, name)
    return Duplicates(groups=duplicate_paths(collection, searchable(collection)))


def _described(collection: Collection) -> CollectionOut:
    status = status_of(collection)
    concepts = status.generation.concepts if status.generation else []
    return CollectionOut(
        name=collection.name,
        public=collection.public,
        features=collection.features,
        pictures=status.searchable,
        concepts=concepts,
        closer_look=collection.closer_look,
    )


def _closer_look(look: CloserLook, *, is_indexing: bool) -> CloserLookOut:
    out = CloserLookOut(state="done", error=look.error, postponed=look.postponed, failed=look.failed)
    if progress := look.progress:
        out.done, out.total, out.seconds_left = progress.done, progress.total, progress.seconds_left
        out.state = "running"
    elif not look.collection.looks_closer:
        out.state = "off"
    elif look.error:
        out.state = "stopped"
    elif is_indexing or look.is_unfinished:
        out.state = "waiting"
    return out
