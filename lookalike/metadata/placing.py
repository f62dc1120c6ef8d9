"""Naming a picture's place from its position, beside the names that someone has written."""

from collections.abc import Sequence
from dataclasses import astuple, replace

from lookalike.metadata.details import Details
from lookalike.places import locate, names_for

_LEVELS = ("town", "region", "country")


def names_at(position: Sequence[float]) -> list[str]:
    """Its town, region and country, or nothing on the open sea."""
    place = locate(*position)
    return list(astuple(place)) if place else []


def placed(details: Details, located: Sequence[str]) -> Details:
    """Written names win. Those `located` fill their gaps unless one disagrees, and are found in any case."""
    names = dict(zip(_LEVELS, located, strict=False))
    written = {level: getattr(details, level) for level in names if getattr(details, level)}
    if all(_agree(name, names[level]) for level, name in written.items() if not _is_hamlet(level, name)):
        details = replace(details, **(names | written))  # type: ignore[arg-type]
    others = dict.fromkeys(filter(None, (*details.other_places, *located)))
    return replace(details, other_places=tuple(name for name in others if name not in details.shown_places))


def _is_hamlet(level: str, name: str) -> bool:
    """A town too small for the gazetteer contradicts no position."""
    return level == "town" and not names_for(name)


def _agree(written: str, located: str) -> bool:
    return not located or written.casefold() == located.casefold() or located in names_for(written)
