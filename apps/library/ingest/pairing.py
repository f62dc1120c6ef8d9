"""Making one picture of a RAW file and its JPEG.

Every file has a row. Of those of one shot, the JPEG's is the picture, or failing that a RAW's. The other
RAW files are its partners, which are hashed and read for their metadata but never decoded. Names make the
match, until the metadata has been read and says otherwise.

A picture keeps its id, and so its labels, stars and marks: when another file comes to stand for it, the two
rows exchange their files.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Set
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet

from apps.library.batches import batches
from apps.library.ingest.listing import is_raw, suffix_of
from apps.library.metadata.precedence import DATING, given_together, joined, recombine, said_of
from apps.library.models import Collection, Image, Presence, Removal, Sidecar, TableRow, merging
from apps.library.shots import shot_key, shot_of

DEVELOPED = (".jpg", ".jpeg", ".jpe", ".heic", ".heif", ".hif")  # a TIFF or PSD beside a RAW is an edit
SAME_MOMENT = timedelta(minutes=1)  # a phone stamps each file as it finishes it
_OF_THE_FILE = (
    *("path", "former_paths", "size", "modified", "touched", "changed", "digest"),
    *("width", "height", "monochrome", "error", "embedded", "reading_version", "given", "looked"),
)


def pair(collection: Collection, paths: Iterable[str], newcomers: Set[int] = frozenset()) -> list[Image]:
    """Settle the shots that these paths belong to, or did, and return the rows that this alters.

    `newcomers` are the ids of rows that have just been decoded, and were no pictures before.
    """
    altered: dict[int, Image] = {}
    for batch in batches(paths):
        for pks in batches(_shots_with_raw(collection, batch), 50):
            with transaction.atomic():
                ids = [pk for shot in pks for pk in shot]
                rows = collection.images.select_for_update().order_by("pk").in_bulk(ids)
                shots = [_Shot([rows[pk] for pk in shot if pk in rows], newcomers) for shot in pks]
                now = {row.pk: row for shot in shots for row in shot.settle()}
                recombine(collection, list(now))
            altered |= now
    return list(altered.values())


def are_one_photo(first: Image, second: Image) -> bool:
    """Unless the files themselves name different cameras or moments."""
    cameras = [re.sub(r"\W", "", _detail(row, "camera").casefold()) for row in (first, second)]
    if not (cameras[0] in cameras[1] or cameras[1] in cameras[0]):
        return False
    if any("date" not in row.embedded or DATING in row.embedded for row in (first, second)):
        return True
    if not (_detail(first, "time") and _detail(second, "time")):
        letters = min({"year": 4, "month": 7}.get(_detail(row, "precision"), 10) for row in (first, second))
        return first.embedded["date"][:letters] == second.embedded["date"][:letters]
    return abs(_moment(first) - _moment(second)) <= SAME_MOMENT


def _detail(row: Image, name: str) -> str:
    return row.embedded.get("details", {}).get(name, "")


def _moment(row: Image) -> datetime:
    return datetime.fromisoformat(f"{row.embedded['date']}T{_detail(row, 'time')}")


def _shots_with_raw(collection: Collection, paths: list[str]) -> list[list[int]]:
    """The ids of the rows of each, if there is anything to settle."""
    keys, rows = set(map(shot_key, paths)), collection.images.values_list("pk", "path", "picture")
    shots = defaultdict(list)
    for row in sorted({*rows.filter(stem_key__in=keys, shot_key=None), *rows.filter(shot_key__in=keys)}):
        shots[shot_of(row[1])].append(row)
    return [
        [pk for pk, *_ in shot]
        for shot in shots.values()
        if any(picture or (is_raw(path) and len(shot) > 1) for _, path, picture in shot)
    ]


class _Shot:
    def __init__(self, rows: list[Image], newcomers: Set[int]) -> None:
        self._rows, self._newcomers = rows, newcomers
        self._altered: dict[int, Image] = {}

    def settle(self) -> Iterable[Image]:
        for row in self._rows:
            if row.presence == Presence.PARTNER and not is_raw(row.path):  # a JPEG that is back
                row.presence, row.digest = Presence.PRESENT, ""
                self._save(row)
        leaders = [row for row in self._rows if _can_lead(row)]
        raws = [row for row in self._rows if is_raw(row.path) and row.presence in Presence.of_files()]
        for raw in sorted(raws, key=lambda row: (not _is_shown(row), row.presence != Presence.PRESENT)):
            if leader := _likeliest(raw, leaders):
                leaders[leaders.index(leader)] = self._join(leader, raw)
            elif standing := self._stand_alone(raw):
                leaders.append(standing)
        for row in self._rows:
            if row.picture_id and _is_shown(row) and not is_raw(row.path):  # it is back, without its RAW
                self._stand_alone(row)
        return self._altered.values()

    def _join(self, leader: Image, raw: Image) -> Image:
        """Returns the picture's row."""
        if raw.presence == Presence.PARTNER and raw.picture_id == leader.pk:
            return leader
        if raw.presence == Presence.PARTNER:
            self._former_picture(raw)
        elif raw.digest or raw.error or raw.edits:
            if raw.digest and leader.pk in self._newcomers:
                _exchange_files(leader, raw)
                leader, raw = raw, leader
            self._merge(leader, raw)
        raw.presence, raw.picture, raw.error = Presence.PARTNER, leader, ""
        raw.changed |= not raw.digest
        self._save(leader, raw)
        return leader

    def _stand_alone(self, raw: Image) -> Image | None:
        """Returns its row, unless that is no picture."""
        if raw.presence == Presence.PARTNER or raw.picture_id:
            former = self._former_picture(raw)
            former = former if former and are_one_photo(former, raw) else None
            if raw.presence == Presence.PARTNER:
                if former and former.presence == Presence.REMOVED:
                    return None
                raw.presence, raw.changed, raw.error = Presence.PRESENT, True, ""
                raw.digest = raw.digest if raw.width else ""  # until it has been decoded
            if former is None or not _is_vacant(former):
                raw.picture, raw.edits = None, raw.edits or (dict(former.edits) if former else {})
            elif raw.digest:
                raw = self._succeed(former, raw)
            self._save(raw)
        return None if _has_failed(raw) else raw

    def _succeed(self, picture: Image, raw: Image) -> Image:
        """Let the RAW stand for a picture whose own file has gone, with all that was said of that."""
        _exchange_files(picture, raw)
        picture.presence, raw.presence = raw.presence, picture.presence
        self._merge(picture, raw)
        picture.given, raw.given = given_together(picture.given, raw.given), {}
        Sidecar.objects.filter(image=raw).exclude(path__in=picture.sidecars.values("path")).update(
            image=picture
        )
        TableRow.objects.filter(image_id=raw.pk).update(image_id=picture.pk)
        self._save(raw)
        return picture

    def _merge(self, keeper: Image, other: Image) -> None:
        """`keeper` gets what people have done with `other`."""
        if other.edits:
            both = joined(said_of(keeper), other.edits)
            keeper.edits = other.edits | keeper.edits | {key: both[key] for key in both.keys() & other.edits}
        keeper.inherited = (other.inherited or {}) | (keeper.inherited or {}) or None
        other.edits, other.inherited, keeper.picture = {}, None, None
        Removal.with_trashed.filter(keeper=other).update(keeper=keeper)
        other.partners.exclude(pk=keeper.pk).update(picture=keeper)
        for row in self._rows:
            if row.picture_id == other.pk:
                row.picture = keeper
        merging.send(Image, collection=keeper.collection, keeper=keeper.pk, other=other.pk)

    def _former_picture(self, raw: Image) -> Image | None:
        """Which loses what the RAW said of it, wherever it lies by now."""
        former = next((row for row in self._rows if row.pk == raw.picture_id), None)
        former = former or raw.collection.images.select_for_update().filter(pk=raw.picture_id or 0).first()
        if former and former.presence != Presence.REMOVED:
            self._altered[former.pk] = former
        return former

    def _save(self, *rows: Image) -> None:
        for row in rows:
            row.save(
                update_fields=[
                    "presence",
                    "picture",
                    "changed",
                    "digest",
                    "error",
                    "given",
                    "edits",
                    "inherited",
                ]
            )
            self._altered[row.pk] = row


def _is_shown(row: Image) -> bool:
    return row.presence == Presence.PRESENT and bool(row.digest)


def _has_failed(row: Image) -> bool:
    return row.presence == Presence.PRESENT and not row.digest and bool(row.error)


def _is_vacant(picture: Image) -> bool:
    if picture.presence in Presence.of_gone_files():
        return not Removal.with_trashed.filter(image=picture).exists()
    return _has_failed(picture)


def _can_lead(row: Image) -> bool:
    """A removed picture does, so that its RAW does not come in its place, until an upload's is erased."""
    is_developed = suffix_of(row.path) in DEVELOPED
    if row.presence == Presence.REMOVED and (is_developed or is_raw(row.path)):
        return bool(row.collection.folder) or Removal.with_trashed.filter(image=row).exists()
    return is_developed and row.presence == Presence.PRESENT and not _has_failed(row)


def _likeliest(raw: Image, leaders: list[Image]) -> Image | None:
    def distance(row: Image) -> tuple[bool, ...]:
        is_elsewhere = row.path.rpartition("/")[0] != raw.path.rpartition("/")[0]
        return row.presence != Presence.PRESENT, is_raw(row.path), row.pk != raw.picture_id, is_elsewhere

    if _is_shown(raw) or _has_failed(raw):  # it gives way only to a picture that is known to be the same
        leaders = [row for row in leaders if _is_shown(row) and not (row.changed or raw.changed)]
    return min((row for row in leaders if are_one_photo(raw, row)), key=distance, default=None)


def _exchange_files(first: Image, second: Image) -> None:
    for name in _OF_THE_FILE:
        vars(first)[name], vars(second)[name] = getattr(second, name), getattr(first, name)
    Image.objects.filter(pk=second.pk).update(
        path=f"/{second.pk}"
    )  # each path is given up before it is taken
    for row in (first, second):
        row.save(update_fields=[*_OF_THE_FILE, *Image.PATH_KEYS])
    said: QuerySet
    for said in (Sidecar.objects.all(), TableRow.objects.all()):
        firsts = list(said.filter(image_id=first.pk).values_list("pk", flat=True))
        said.filter(image_id=second.pk).update(image_id=first.pk)
        said.filter(pk__in=firsts).update(image_id=second.pk)
