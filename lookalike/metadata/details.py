"""What a file says of its picture, beyond the caption, the keywords and the day."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from lookalike.location.fields import is_geotag

REJECTED = -1  # a rating
PLACE_NAMES = ("spot", "town", "region", "country")
MOST_NOTES, MOST_NAMES = 30, 200


@dataclass(frozen=True)
class Details:
    title: str = ""
    notes: tuple[str, ...] = ()  # every other describing text, such as headlines and comments
    people: tuple[str, ...] = ()
    creators: tuple[str, ...] = ()
    camera: str = ""  # make and model, the make said once
    lens: str = ""
    exposure: str = ""  # as it is shown: "1/250 s, f/2.8, ISO 200, 35 mm"
    rating: int | None = None  # REJECTED, or 0 to 5 stars
    colour_label: str = ""
    time: str = ""  # "16:28:39", by the clock where it was taken
    precision: Literal["day", "month", "year"] = "day"  # of the date, which is that period's first day
    spot: str = ""  # a place within or near the town
    town: str = ""
    region: str = ""
    country: str = ""
    other_places: tuple[str, ...] = ()  # not shown, but found: what the position or another source calls it
    position: tuple[float, float] | None = None  # latitude and longitude

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Details":
        return cls(**{key: tuple(each) if isinstance(each, list) else each for key, each in stored.items()})  # type: ignore[arg-type]

    @property
    def stored(self) -> dict[str, Any]:
        """For JSON, without what is unknown."""
        known = {key: each for key, each in vars(self).items() if each != getattr(Details, key)}
        return {key: list(each) if isinstance(each, tuple) else each for key, each in known.items()}

    @property
    def places(self) -> list[str]:
        """Every name that finds it."""
        return list(dict.fromkeys((*self.shown_places, *self.other_places)))

    @property
    def shown_places(self) -> list[str]:
        """From the smallest to the largest."""
        return list(dict.fromkeys(filter(None, (self.spot, self.town, self.region, self.country))))

    @property
    def place(self) -> str:
        return ", ".join(self.shown_places)

    def shown(self, *, with_location: bool) -> "Details":
        if with_location:
            return self
        notes = tuple(note for note in self.notes if not is_geotag(note))
        return replace(self._nameless(), notes=notes, other_places=(), position=None)

    def overlaid(self, above: "Details") -> "Details":
        """With what `above` knows. People are united, and a text or a place that gives way is still found.

        The time and the precision are for the caller to settle, since they belong to a date.
        """
        names = ((getattr(self, name), getattr(above, name)) for name in PLACE_NAMES)
        is_elsewhere = any(own and other and own.casefold() != other.casefold() for own, other in names)
        both = Details.of((self._nameless() if is_elsewhere else self).stored | above.stored)
        notes = dict.fromkeys((*above.notes, *self.notes, self.title, *self.creators))
        places = dict.fromkeys((*above.other_places, *self.places))
        return replace(
            both,
            notes=tuple(note for note in notes if note not in ("", both.title, *both.creators))[:MOST_NOTES],
            people=tuple(dict.fromkeys(self.people + above.people))[:MOST_NAMES],
            other_places=tuple(name for name in places if name not in both.shown_places)[:MOST_NAMES],
        )

    def _nameless(self) -> "Details":
        return replace(self, spot="", town="", region="", country="")
