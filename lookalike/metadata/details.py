"""What a file says of its picture, beyond the caption, the keywords and the day."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

REJECTED = -1  # a rating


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
        """From the smallest to the largest."""
        return list(dict.fromkeys(filter(None, (self.spot, self.town, self.region, self.country))))

    @property
    def place(self) -> str:
        return ", ".join(self.places)

    def shown(self, *, with_location: bool) -> "Details":
        if with_location:
            return self
        return replace(self, spot="", town="", region="", country="", position=None)
