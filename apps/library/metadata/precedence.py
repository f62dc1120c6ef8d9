"""What is said of an image: inside its file, in metadata beside it, and by an admin. Later layers win."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import reduce
from typing import Any

from django.db import transaction

from apps.library.batches import batches
from apps.library.models import Collection, Image, fetch_files
from lookalike.metadata.details import Details
from lookalike.metadata.moments import moment_in_name
from lookalike.metadata.placing import names_at, placed
from lookalike.metadata.properties import Dating, Embedded

Layer = dict[str, Any]  # as stored: any of COMBINED, with dates as ISO text
COMBINED = ["labels", "caption", "keywords", "date", "split", "fields", "details"]
DROPPED = "dropped"  # in `edits`: each case-folded label that is hidden, with its DroppedLabel's id
RETYPED = "retyped"  # in an inherited layer: the keys for which an edit stands
SIDECARS, NAMED = "sidecars", "named"  # in `given`: a layer for each sidecar, and one for the file's name
DATING, STANDS_IN = "dating", "stands_in"  # as `Embedded` has them
LOCATED = "located"  # the names of the layer's position
OTHER_DATE = "Date of a copy"
FARTHEST_ZONE = 14  # hours from UTC
_TRUST = {dating: rank for rank, dating in enumerate(Dating)}


def layer(**said: Any) -> Layer:
    """The storable form of what is `said`, without its blanks."""
    stored = {key: list(value) if isinstance(value, tuple) else value for key, value in said.items() if value}
    return stored | ({"date": said["date"].isoformat()} if "date" in stored else {})


def embedded_layer(embedded: Embedded) -> Layer:
    return located(
        layer(**vars(embedded) | {"details": embedded.details.stored, DATING: embedded.dating.value})
    )


def name_layer(path: str) -> Layer:
    if not (moment := moment_in_name(path)):
        return {}
    return embedded_layer(Embedded(date=moment.date, details=Details(time=moment.time), dating=Dating.NAME))


def located(said: Layer) -> Layer:
    """With the names of its position, if it has one, so that combining layers needs no map."""
    position = said.get("details", {}).get("position")
    return said | {LOCATED: names_at(position)} if position else said


def overlaid(below: Layer, above: Layer) -> Layer:
    """What a table or an admin says replaces what is below it."""
    merged = _merged(below, above, _closer(below, above) if "date" in above else below)
    if people := above.get("details", {}).get("people"):
        merged["details"] |= {"people": people}
    fields = below.get("fields", {}) | above.get("fields", {})
    return merged | ({"fields": fields} if fields else {})


def supplemented(below: Layer, above: Layer) -> Layer:
    """A sidecar adds to what is below it, and corrects it, but displaces nothing better."""
    is_worse = "caption" not in above or (
        above.get(STANDS_IN) and "caption" in below and not below.get(STANDS_IN)
    )
    merged = _merged(below, above, _better_dated(below, above))
    if is_worse:
        merged = _without(merged, "caption", STANDS_IN) | _only(below, "caption", STANDS_IN)
    details = _details(merged)
    notes = dict.fromkeys((below.get("caption", ""), above.get("caption", ""), *details.notes))
    shown = ("", merged.get("caption"), details.title)
    details = replace(details, notes=tuple(note for note in notes if note not in shown))
    keywords = [*dict.fromkeys(below.get("keywords", []) + above.get("keywords", []))]
    return (
        _without(merged, "details")
        | layer(details=details.stored)
        | ({"keywords": keywords} if keywords else {})
    )


def joined(own: Layer, copys: Layer) -> Layer:
    """All that is said of two copies of one picture. Where they disagree, both are kept."""

    def both(first: str, second: str, gap: str) -> str:
        return first if second in first.split(gap) or second == first else f"{first}{gap}{second}".strip(gap)

    fields, more = dict(own.get("fields", {})), dict(copys.get("fields", {}))
    is_own_sure, is_copys_sure = (_trust(each) > _TRUST[Dating.NAME] for each in (own, copys))
    if is_own_sure and is_copys_sure and copys["date"] != own["date"]:
        more[OTHER_DATE] = copys["date"]
    fields |= {name: both(fields.get(name, ""), text, "; ") for name, text in more.items()}
    lists = {key: [*dict.fromkeys(own.get(key, []) + copys.get(key, []))] for key in ("labels", "keywords")}
    caption = both(own.get("caption", ""), copys.get("caption", ""), "\n")
    merged = _merged(
        copys, own, _closer(copys, own) if is_own_sure or _trust(own) >= _trust(copys) else copys
    )
    if stars := _details(own).rating or _details(copys).rating:  # no stars is no verdict
        merged["details"] |= {"rating": stars}
    return merged | lists | {"caption": caption, "fields": fields}


def given_together(own: Layer, partners: Layer) -> Layer:
    """What is given for a picture's own file, with what is given for its RAW."""
    lists = {
        key: [*(each for each in partners.get(key, []) if each not in own.get(key, [])), *own.get(key, [])]
        for key in ("labels", "keywords", SIDECARS)
    }
    return overlaid(partners, own) | layer(**lists)


def said_of(image: Image) -> Layer:
    """Its labels are as they were given: neither renamed nor dropped."""
    embedded, given = image.embedded, image.given
    for partner in image.files[1:]:
        embedded, given = supplemented(partner.embedded, embedded), given_together(given, partner.given)
    additions = [given.get(NAMED, {}), *given.get(SIDECARS, ())]
    of_files = reduce(supplemented, filter(None, additions), embedded)
    own = overlaid(overlaid(of_files, given), image.edits)
    details = placed(_details(own), own.get(LOCATED, ()))
    if own.get(DATING) in (Dating.UTC, Dating.UPLOAD):
        details = replace(details, time="")
    return reduce(joined, (image.inherited or {}).values(), own | {"details": details.stored})


def _details(said: Layer) -> Details:
    return Details.of(said.get("details", {}))


def _only(said: Layer, *keys: str) -> Layer:
    return {key: said[key] for key in keys if key in said}


def _without(said: Layer, *keys: str) -> Layer:
    return {key: each for key, each in said.items() if key not in keys}


def _merged(below: Layer, above: Layer, dated: Layer) -> Layer:
    """Key by key. The date, its time and its precision all come from `dated`, which is one of the two."""
    merged = (_without(below, STANDS_IN) if "caption" in above else below) | above
    merged = _without(merged, "date", DATING, "details") | _only(dated, "date", DATING)
    if "details" not in below and "details" not in above:
        return merged
    when = _details(dated if "date" in dated else {})
    details = replace(_details(below).overlaid(_details(above)), time=when.time, precision=when.precision)
    return merged | layer(details=details.stored)


def _trust(said: Layer) -> int:
    return _TRUST[said.get(DATING, Dating.TAKEN)] if "date" in said else -1


def _closer(below: Layer, above: Layer) -> Layer:
    """`above`, unless it only repeats a date of which `below` knows more."""
    is_bare = not _only(above.get("details", {}), "time", "precision")
    return below if is_bare and above.get("date") == below.get("date") and DATING not in below else above


def _better_dated(below: Layer, above: Layer) -> Layer:
    if "date" not in above or "date" not in below:
        return above if "date" in above else below
    if above.get(DATING) == Dating.UTC and below.get(DATING) != Dating.UPLOAD:
        clock = _details(below).time
        local = datetime.fromisoformat(f"{below['date']}T{clock or '12:00'}")
        gap = abs(datetime.fromisoformat(f"{above['date']}T{_details(above).time}") - local)
        return below if gap <= timedelta(hours=FARTHEST_ZONE + (0 if clock else 12), minutes=1) else above
    if DATING not in above:
        return _closer(below, above)
    return above if _trust(above) > _trust(below) else below


def combine(image: Image) -> None:
    """Set the columns that search reads from the image's layers."""
    said, renames = said_of(image), image.collection.renames
    kept = (label for label in said.get("labels", []) if label.casefold() not in said.get(DROPPED, ()))
    labels = (renames.get(label.casefold(), label) for label in kept)
    image.labels = sorted({label.casefold(): label for label in labels}.values())
    image.caption, image.split = said.get("caption", ""), said.get("split", "")
    image.keywords, image.fields = said.get("keywords", []), said.get("fields", {})
    image.date, image.details = said.get("date"), said.get("details", {})


def revise(
    collection: Collection, ids: Sequence[int], layers: list[str], change: Callable[[Image], object]
) -> None:
    """Let `change` alter the named `layers` of each image, which nobody else can write meanwhile."""
    for pks in batches(ids):
        with transaction.atomic():
            fetch_files(images := list(collection.images.select_for_update().filter(pk__in=pks)))
            for image in images:
                change(image)
                combine(image)
                image.save(update_fields=[*layers, *COMBINED])
            recombine(collection, [each.picture_id for each in images if layers and each.picture_id])


def recombine(collection: Collection, ids: Sequence[int]) -> None:
    """For pictures whose partners have changed."""
    revise(collection, ids, [], lambda image: None)


def set_layers(collection: Collection, name: str, layers: dict[int, Layer]) -> None:
    """Replace one layer of the images with these ids."""
    revise(collection, list(layers), [name], lambda image: setattr(image, name, layers[image.pk]))


def edit(image: Image, labels: Iterable[str] | None = None, caption: str | None = None) -> None:
    """Only what differs becomes an edit, so a later metadata file can still correct the rest."""

    def change(row: Image) -> None:
        changes: Layer = {} if caption in (None, row.caption) else {"caption": caption}
        if labels is not None and (typed := sorted(labels)) != row.labels:
            reveal(row, typed)
            # Dropped labels stay, out of sight, for the trash to bring back.
            given, dropped = said_of(row).get("labels", []), row.edits.get(DROPPED, ())
            changes["labels"] = typed + [label for label in given if label.casefold() in dropped]
        row.edits |= changes
        for taken in (row.inherited or {}).values():  # what was typed stands for that too
            for key in changes:
                taken.pop(key, None)
            taken[RETYPED] = sorted({*taken.get(RETYPED, ()), *changes})

    revise(image.collection, [image.pk], ["edits", "inherited"], change)


def reveal(image: Image, labels: Iterable[str]) -> None:
    """Let `labels` show on an image from which they were dropped."""
    for label in labels:
        image.edits.get(DROPPED, {}).pop(label.casefold(), None)


def inherit(keeper: Image, copy: Image, *, anew: bool = True) -> None:
    """Let `keeper` take over all that is said of `copy`. If not `anew`, later edits of the keeper stand."""

    def change(row: Image) -> None:
        retyped = [] if anew else (row.inherited or {}).get(str(copy.pk), {}).get(RETYPED, [])
        said = layer(**{key: getattr(copy, key) for key in COMBINED if key not in retyped}, retyped=retyped)
        said |= _only(said_of(copy), DATING)
        row.inherited = (row.inherited or {}) | {str(copy.pk): said}
        reveal(row, copy.labels if anew else ())

    revise(keeper.collection, [keeper.pk], ["edits", "inherited"], change)
    note_fields(keeper.collection, keeper.collection.images.get(pk=keeper.pk).fields)


def disinherit(keeper: Image, copy: Image) -> None:
    revise(
        keeper.collection, [keeper.pk], ["inherited"], lambda row: (row.inherited or {}).pop(str(copy.pk), 0)
    )


def note_fields(collection: Collection, names: Iterable[str]) -> None:
    set_field_names(collection, [*collection.field_names, *names])


def set_field_names(collection: Collection, names: Iterable[str]) -> None:
    if (unique := list(dict.fromkeys(names))) != collection.field_names:
        collection.field_names = unique
        collection.save(update_fields=["field_names"])
