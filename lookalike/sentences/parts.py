"""The parts of a sentence, and what each may ask for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum, StrEnum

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
        return self.rpartition("_")[2].capitalize()


@dataclass(frozen=True)
class Term:
    kind: Kind
    title: str  # as it is shown
    names: tuple[str, ...] = ()  # as the collection spells them, of which a picture needs one
    spans: tuple[Span, ...] = ()  # of a date, or the time within which a name counts
    southern: tuple[Span, ...] = ()  # instead of `spans` south of the equator, if they differ
    stars: range = range(0)
    mentions: tuple[str, ...] = ()  # words that say the same in a path or a caption


class Certainty(IntEnum):
    """That some words are a filter, and not a description."""

    UNLIKELY = 0
    EVEN = 1
    LIKELY = 2
    SURE = 3


@dataclass(frozen=True)
class Part:
    start: int  # among the sentence's words
    stop: int
    terms: tuple[Term, ...]  # of which a picture needs one
    certainty: Certainty = Certainty.SURE
    is_negated: bool = False
    is_nested: bool = False  # "Paris, France": the terms may lie within each other
    words: str = ""  # as they were typed
    is_plain: bool = False  # turned back into plain words by the searcher

    @property
    def span(self) -> range:
        return range(self.start, self.stop)

    @property
    def kind(self) -> Kind:
        return self.terms[0].kind

    @property
    def is_doubtful(self) -> bool:
        return self.certainty < Certainty.SURE

    @property
    def title(self) -> str:
        titles = (", " if self.is_nested else " or ").join(dict.fromkeys(term.title for term in self.terms))
        return f"not {titles}" if self.is_negated else titles


@dataclass(frozen=True)
class Heading:
    """A folder's name, or a title."""

    text: str
    is_title: bool = False


@dataclass(frozen=True)
class Vocabulary:
    """What the collections that are searched know."""

    meant_by: Callable[[str], list[Term]]
    is_written: Callable[[str], bool]  # in a path, a title, a caption or the like
    is_visible: Callable[[str], bool]  # in the pictures that have the word: "beach" is, and "holiday" is not
    headings_with: Callable[[Sequence[str]], Iterable[Heading]]  # any of these words
    tells_apart: Callable[[str], bool]  # which a label's folder does not, nor one that holds nearly all
