"""Keeping a collection's rows in step with its folder, which is only ever read."""

from collections.abc import Iterable
from contextlib import closing

from apps.library import changes
from apps.library.batches import by_pages
from apps.library.files.outlines import outline_removed
from apps.library.ingest import uploads
from apps.library.ingest.exclusions import Exclusions
from apps.library.ingest.listing import READABLE, Listing, has_pictures, is_raw
from apps.library.ingest.moves import match_rows
from apps.library.ingest.notices import note_disks, noted_disks, printable
from apps.library.ingest.pairing import pair
from apps.library.ingest.survey import Survey
from apps.library.metadata.applying import apply_metadata
from apps.library.models import HELD_OUT, Collection
from lookalike.errors import UserError


def scan(collection: Collection, paths: Iterable[str] | None = None) -> None:
    """Bring rows and their metadata up to date: those of `paths` and of new uploads, or failing both, all.

    `paths` are files or folders below the root. The work then follows their number, not the collection's.
    """
    row = Collection.objects.filter(pk=collection.pk)
    is_due = row.filter(needs_full_scan=True).exists()
    named = {path.strip("/") for path in (*(paths or ()), *uploads.delivered_paths(collection))}
    is_whole = is_due or "" in named or (paths is None and not (named and collection.images.exists()))
    # Nobody has asked for a look at the other folders, so one that is unmounted must lose nothing by it.
    is_wary, disks = is_due and paths is not None, noted_disks(collection)
    listing = Listing(
        collection.root,
        doubts_empty_folders=is_wary,
        disks=disks if is_wary else (),
        exclusions=Exclusions(collection.exclusions),
    )
    survey = Survey(collection, listing, is_whole=is_whole)
    with closing(survey.database):
        survey.look_at(None if is_whole else sorted(path for path in named if printable(path) == path))
        if not (survey.has_met_pictures or has_pictures(collection.root)):
            uploads.forget_delivered(collection)
            if paths is None or not collection.folder:
                raise _no_pictures(collection, listing)
            return
        collection.ask_for_full_scan()  # a second attempt could not tell what the first had changed
        note_disks(collection, listing.disks if is_whole and not is_wary else listing.disks | disks)
        match_rows(survey)
        _pair(survey, is_due=is_due)
        if is_whole:
            outline_removed(collection)
        apply_metadata(survey, rereads_tables=is_due)
        if is_due:  # whether a test row's folder is a hidden label depends on the collection's settings
            changes.log_all(collection.images.readable().filter(split=HELD_OUT))
    uploads.forget_delivered(collection)
    row.update(needs_full_scan=False)


def _pair(survey: Survey, *, is_due: bool) -> None:
    paths = survey.stirred()
    if is_due:  # an earlier scan may have stopped short of this
        rows = by_pages(survey.collection.images.with_partners(), "path", "picture")
        paths = (path for _, path, picture in rows if picture or is_raw(path))
    for row in pair(survey.collection, paths):
        if not survey.is_whole:
            survey.ids.add(row.pk)
            survey.pictures.add(row.path)


def distrust_stamps(collection: Collection) -> None:
    """Make the next import read every file, whatever its size and times."""
    collection.images.update(touched=-1)
    collection.images.with_partners().update(changed=True)
    collection.ask_for_full_scan()


def _no_pictures(collection: Collection, listing: Listing) -> UserError:
    where, failures = collection.folder or "what was uploaded", list(listing.failures.values())
    cause = failures[0] if failures and collection.folder else f"Lookalike reads {READABLE}."
    return UserError(f"No pictures were found in {where}, so nothing was changed. {cause}")
