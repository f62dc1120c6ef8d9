"""What a part of a sentence may ask for."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

Span = tuple[date, date]  # the first day and the last


class Kind(StrEnum):
    DATE = "date"
    RATING = "rating"
    COLOUR_LABEL = "colour_label"
    PLACE = "place"
    CAMERA = "camera"
    LENS = "lens"
    PERSON = "person"
    CREATOR = "creator"
    KEYWORD = "keyword"
    NAME = "name"  # found only in a path, title, caption or the like
    CONTENT = "content"  # which is a part only when it is negated

    @property
    def label(self) -> str:
        return "Shows" if self == Kind.CONTENT else self.rpartition("_")[2].capitalize()


@dataclass(frozen=True)
class Term:
    kind: Kind
    title: str  # as it is shown
    names: tuple[str, ...] = ()  # as the collection spells them, of which a picture needs one
    spans: tuple[Span, ...] = ()
    southern: tuple[Span, ...] = ()  # instead of `spans` south of the equator, if they differ
    stars: range = range(0)
    mentions: tuple[str, ...] = ()  # words that say the same in a path or a caption
