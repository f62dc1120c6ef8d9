"""Giving a collection's images what its sidecars, tables and folder names say, a batch at a time."""

from collections.abc import Iterable, Iterator, Set
from itertools import chain

from apps.library.batches import batches, by_pages
from apps.library.ingest.listing import NOT_A_PICTURE, is_raw, suffix_of
from apps.library.ingest.notices import Outcome, Remark, printable, replace_notices
from apps.library.ingest.stale_paths import mark_of
from apps.library.ingest.survey import Survey
from apps.library.metadata.fitting import ON_TABLES, in_use, is_bundled, is_outdated, refit
from apps.library.metadata.precedence import (
    NAMED,
    Layer,
    inherit,
    located,
    name_layer,
    overlaid,
    set_field_names,
    set_layers,
)
from apps.library.metadata.sidecars import (
    EDITORS_SUFFIXES,
    is_sidecar,
    is_takeout,
    read_sidecars,
    said_by_sidecars,
    sidecars_near,
)
from apps.library.metadata.spellings import Spellings
from apps.library.metadata.table_rows import match_waiting_rows, said_by_tables
from apps.library.metadata.tables import State, is_table
from apps.library.models import FOLDER, Collection, Presence, TableRow
from apps.library.shots import is_in_format_folder
from lookalike.metadata.charsets import composed
from lookalike.metadata.moments import moment_in_name

FOUND_TABLE = "It may be a table of metadata. An admin can put it to use on the collection's Metadata page."


def apply_metadata(survey: Survey, *, rereads_tables: bool) -> None:
    """For the files that `survey` has looked at, and those that they bear on.

    What cannot be read just now takes nothing away.
    """
    collection = survey.collection
    by_tables, has_refitted = _follow_tables(survey, rereads_tables)
    if not survey.is_whole:
        near = list(sidecars_near(collection, survey.pictures, survey.ids))
        survey.look_at_others(near + (_sources(collection, State.values) if has_refitted else []))
    by_sidecars, unknown = _follow_others(survey)
    ids = None if survey.is_whole else survey.ids | by_tables | by_sidecars
    while not _give_layers(survey, ids, unknown):
        ids = None
    if survey.is_whole or has_refitted:
        _follow_merged_copies(collection)


def _follow_tables(survey: Survey, rereads: bool) -> tuple[set[int], bool]:
    """The images of which tables may now say something else, and whether the tables were read."""
    collection, tables = survey.collection, in_use(survey.collection)
    bundled = [] if collection.folder else list(filter(is_bundled, survey.others()))
    bundled = [path for path in bundled if not is_takeout(collection.root, path)]  # an album's
    if survey.is_whole:
        rereads |= any(map(is_outdated, tables)) or collection.notices.filter(origin=ON_TABLES).exists()
    else:
        rereads |= any(survey.stamps_of(_sources(collection, [State.ACTIVE])).values())
    if not (rereads or bundled or collection.tables.filter(state=State.OFFERED).exists()):
        matched = match_waiting_rows(collection, tables, None if survey.is_whole else survey.pictures)
        if matched is not None:
            return matched, False

    def described() -> set[int]:
        rows = TableRow.objects.filter(table__in=[] if survey.is_whole else in_use(collection))
        return set(filter(None, rows.values_list("image_id", flat=True)))

    before = described()
    refit(collection, bundled)
    return before | described(), True


def _sources(collection: Collection, states: list[str]) -> list[str]:
    """The paths of the tables that lie among the collection's files."""
    root = collection.root
    files = (root / table.source for table in collection.tables.filter(state__in=states) if table.source)
    return [file.relative_to(root).as_posix() for file in files if root in file.parents]


def _follow_others(survey: Survey) -> tuple[set[int], set[int]]:
    """Read the sidecars, and note what became of each file that is no picture.

    Returns the images that they describe or did, and those with a sidecar that cannot be read.
    """
    collection, described, unknown = survey.collection, set[int](), set[int]()
    sources = _sources(collection, [State.ACTIVE])
    left_out = survey.listing.left_out
    failures = {printable(path): reason for path, reason in survey.listing.failures.items()}
    for paths in batches(chain(survey.others(), survey.others_gone())):
        stamps = survey.stamps_of(paths := [path for path in paths if path not in failures])
        sidecars = list(filter(is_sidecar, paths))
        gone = [path for path in sidecars if not stamps[path]]
        reading = read_sidecars(collection, [path for path in sidecars if stamps[path]], gone)
        described |= set() if survey.is_whole else reading.images
        unknown |= reading.unknown
        remarks = []
        for path in filter(stamps.get, paths):
            if path in reading.failures:
                outcome, reason = Outcome.FAILED, reading.failures[path]
            elif path in reading.used or (is_table(path) and path in sources):
                outcome, reason = Outcome.SIDECAR, "Read as metadata."
            elif suffix_of(path) == ".xmp":
                outcome, reason = Outcome.SIDECAR, "It says nothing of any picture that is here."
            elif suffix_of(path) in EDITORS_SUFFIXES:
                outcome, reason = (
                    Outcome.SIDECAR,
                    "An editor's settings, which go into the picture's zip.",
                )
            else:
                outcome, reason = Outcome.SKIPPED, FOUND_TABLE if is_table(path) else NOT_A_PICTURE
            remarks.append(Remark(outcome, path, reason))
        marks = {path: mark_of(path, stamp) for path, stamp in stamps.items()}
        replace_notices(collection, FOLDER, remarks, [path for path in paths if path not in left_out], marks)
    for paths in batches(left_out):
        replace_notices(
            collection, FOLDER, (Remark(Outcome.LEFT_OUT, path, left_out[path]) for path in paths), paths
        )
    for paths in batches(failures):
        replace_notices(
            collection, FOLDER, (Remark(Outcome.FAILED, path, failures[path]) for path in paths), paths
        )
    return described, unknown


def _give_layers(survey: Survey, ids: Set[int] | None, unknown: Set[int]) -> bool:
    """Set `given` for the images with these ids, or for all. Returns False if all need it done again."""
    collection, tables = survey.collection, in_use(survey.collection)
    spellings, names, former_names = Spellings(collection), dict[str, None](), set[str]()
    are_tables_known = all(table.columns is not None for table in tables)
    has_sidecars = ids is not None or any(map(is_sidecar, survey.others())) or bool(survey.listing.failures)
    for rows in batches(_rows(collection, ids, has_sidecars or bool(tables))):
        pks = [pk for pk, *_ in rows]
        from_sidecars, from_tables = said_by_sidecars(pks), said_by_tables(tables, pks if tables else [])
        layers = {pk: overlaid(from_sidecars.get(pk, {}), located(from_tables.get(pk, {}))) for pk in pks}
        for pk, path, _ in rows if collection.labels_from_folders else ():
            is_sorted_away = is_raw(path) and is_in_format_folder(path)
            if not is_sorted_away and (folder := path.rpartition("/")[0].rpartition("/")[2]):
                layers[pk] |= {"labels": [*layers[pk].get("labels", []), composed(folder)]}
        spellings.unify(layers)
        for pk, path, given in rows:
            is_in_doubt = pk not in from_sidecars and (pk in unknown or survey.listing.is_out_of_reach(path))
            if is_in_doubt or not are_tables_known:
                layers[pk] = overlaid(given, layers[pk])
            layers[pk] = _with_name(layers[pk], path)
            names |= dict.fromkeys(layers[pk].get("fields", ()))
            former_names.update(given.get("fields", ()))
        set_layers(collection, "given", {pk: layers[pk] for pk, _, given in rows if layers[pk] != given})
    columns = [column for table in tables for column in table.columns or ()]
    in_order = [*(column for column in columns if column in names), *names]
    _name_fields(collection, in_order, None if ids is None else former_names - names.keys())
    return spellings.save(is_of_all=ids is None)


def _with_name(given: Layer, path: str) -> Layer:
    rest = {key: said for key, said in given.items() if key != NAMED}
    return rest | {NAMED: named} if (named := name_layer(path)) else rest


def _rows(collection: Collection, ids: Set[int] | None, has_metadata: bool) -> Iterator[tuple]:
    present = collection.images.with_partners()
    if ids is None:
        is_any = has_metadata or collection.labels_from_folders
        rows = by_pages(present, "path", "given")
        yield from (row for row in rows if is_any or row[2] or moment_in_name(row[1]))
    for pks in batches(sorted(ids or ())):
        yield from sorted(present.filter(pk__in=pks).values_list("pk", "path", "given"))


def _name_fields(collection: Collection, names: Iterable[str], lost: Set[str] | None) -> None:
    """`lost` are the names that some pictures no longer have, or None if `names` are those of all."""
    present = collection.images.with_partners()
    if lost is not None:
        gone = {name for name in lost if not present.filter(given__fields__has_key=name).exists()}
        names = [*(name for name in collection.field_names if name not in gone), *names]
    if lost is None or lost:
        keepers = present.filter(inherited__isnull=False).values_list("fields", flat=True)
        names = chain(names, *keepers)
    set_field_names(collection, names)


def _follow_merged_copies(collection: Collection) -> None:
    """A copy's corrected row corrects its keeper. A row that is deleted, as the copy was, does not."""
    tables, spellings = in_use(collection), Spellings(collection)
    keepers = collection.images.filter(inherited__isnull=False).values_list("pk", "inherited")
    for batch in batches(list(keepers) if tables else ()):
        keeper_of = {int(copy): keeper for keeper, inherited in batch for copy in inherited or ()}
        from_sidecars, layers = said_by_sidecars(list(keeper_of)), said_by_tables(tables, list(keeper_of))
        spellings.unify(layers)
        for copy in collection.images.filter(pk__in=layers).exclude(presence=Presence.PRESENT):
            said = _with_name(overlaid(from_sidecars.get(copy.pk, {}), located(layers[copy.pk])), copy.path)
            if said != copy.given:
                set_layers(collection, "given", {copy.pk: said})
                keeper = collection.images.get(pk=keeper_of[copy.pk])
                inherit(keeper, collection.images.get(pk=copy.pk), anew=False)
