"""What became of each file that a collection was given. Every file has exactly one outcome."""

from typing import Any

from django.db.models import Count, F, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Concat

from apps.library.ingest.uploads import unindexed
from apps.library.models import Collection, Presence

UPLOADED = "Its upload has begun. The Add tab can finish it."
ALWAYS_TOLD = ("added", "duplicate", "skipped", "failed")
OUTCOMES = (*ALWAYS_TOLD, "partner", "sidecar", "waiting")
OTHER_LISTS = ("left out", "missing", "note")  # what is left out has a line for each folder
_NOUNS = {"partner": "RAW partner{}", "sidecar": "sidecar{}", "note": "note{} on metadata"}


def counted(outcome: str, count: int) -> str:
    return f"{count:,} {_NOUNS.get(outcome, outcome).format('' if count == 1 else 's')}"


def entries(collection: Collection, outcome: str) -> QuerySet:
    """Pairs of a path and a reason, by path."""
    images = collection.images.order_by()
    earlier = images.readable().filter(digest=OuterRef("digest"), pk__lt=OuterRef("pk")).order_by("pk")
    readable = images.readable().annotate(original=Subquery(earlier.values("path")[:1]))
    contents = images.readable().values("digest").annotate(copies=Count("*"))
    repeated = contents.filter(copies__gt=1).values("digest")  # which spares pairing all the other rows
    lists: dict[str, tuple[QuerySet, Any]] = {
        "added": (readable.filter(original=None), Value("")),
        "duplicate": (
            readable.filter(digest__in=repeated).exclude(original=None),
            Concat(Value("The same file as "), "original", output_field=TextField()),
        ),
        "skipped": (
            images.filter(presence=Presence.REMOVED),
            Value("An admin removed it from the collection."),
        ),
        "failed": (images.unreadable(), F("error")),
        "partner": (
            images.partners(),
            Concat(Value("One picture with "), "picture__path", output_field=TextField()),
        ),
        "waiting": (images.with_partners().filter(digest="", error=""), Value("")),
        "missing": (images.missing(), Value("The file has gone.")),
    }
    rows, reason = lists.get(outcome, (images.none(), Value("")))
    notices = collection.notices.filter(outcome=outcome).values_list("path", "reason")
    parts = [rows.annotate(reason=reason).values_list("path", "reason")]
    if outcome == "waiting":
        parts.append(unindexed(collection).annotate(reason=Value(UPLOADED)).values_list("path", "reason"))
    return notices.union(*parts, all=True).order_by("path")


def tally(collection: Collection) -> dict[str, int]:
    """The length of each list of `entries`. The two long ones are counted without pairing their rows."""
    images = collection.images.readable()
    added = images.values("digest").distinct().count()
    known = {"added": added, "duplicate": images.count() - added}
    return {
        outcome: known[outcome] + collection.notices.filter(outcome=outcome).count()
        if outcome in known
        else entries(collection, outcome).count()
        for outcome in (*OUTCOMES, *OTHER_LISTS)
    }
