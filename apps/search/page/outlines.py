"""What is drawn over a picture: where the search matched it, the part that is picked, and matching words."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from apps.indexing.extract.writing import lines_in
from apps.library.models import Image
from apps.search.page.specimens import Specimen, enclosing
from apps.search.page.state import State
from apps.search.query.finding import Hit
from apps.search.query.parser import wanted_words
from lookalike.imaging.cropping import WHOLE, Box
from lookalike.writing.highlights import Highlighted, highlighted
from lookalike.writing.terms import terms_of

WORDS_MARGIN = 0.005  # so that the outline does not run through the letters


@dataclass(frozen=True)
class Outlines:
    """Both are whole per cents, so what is drawn is exactly what picking it sends."""

    matched: Specimen | None
    picked: Specimen | None
    lines: Sequence[Highlighted] = ()
    is_written: bool = False  # whether `matched` is around words
    is_faint: bool = False  # a weak match's outline is mostly around something else

    @property
    def words(self) -> list[Box]:
        return [box for line in self.lines for box in line.matches]


def outlines_of_hit(hit: Hit, picked: Specimen | None) -> Outlines:
    box = enclosing(hit.box, WORDS_MARGIN if hit.written else 0) if hit.box else WHOLE
    matched = None if box == WHOLE else Specimen(str(hit.image.pk), box)
    return Outlines(matched, picked, (), bool(hit.written), is_faint=hit.strong is False and not hit.written)


def outlines_of_image(image: Image, state: State, told: str, *, with_location: bool) -> Outlines:
    """Its tile has `told` where it matched, which spares ranking everything again for each picture opened."""
    matched = None
    with suppress(ValueError):
        if (given := Specimen.parse(told)).pk == image.pk and given.box != WHOLE:
            matched = Specimen(given.source, given.box)
    lines = lines_in(image.digest, with_location=with_location)
    sought = terms_of(wanted_words(state.text).strip()) if lines and state.text else ()
    return Outlines(matched, state.parts.get(image.pk), highlighted(lines, sought))
