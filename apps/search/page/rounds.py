"""Rounds in the page's address, and changes to them. Whatever happens to a mark happens to its box."""

import re
from collections.abc import Callable, Iterable, Mapping

from apps.search.page.specimens import CORNERS, LETTERS, MARKS, Specimen, corners_of, parse_corners
from lookalike.imaging.cropping import WHOLE, Box
from lookalike.ranking.query import Mark, Round

PICTURE = re.compile(f"([0-9]{{1,18}})(?:([lckn])({CORNERS})?)?")

Picks = Mapping[int, tuple[Mark, Box]]


def picks_in(*rounds: Round) -> dict[int, tuple[Mark, Box]]:
    """Each picture's latest mark, and that mark's box."""
    return {pk: (mark, turn.boxes.get(pk, WHOLE)) for turn in rounds for pk, mark in turn.marks.items()}


def round_of(picks: Picks, shown: Iterable[int] = ()) -> Round:
    return Round(
        list(dict.fromkeys(shown)) or (),
        {pk: mark for pk, (mark, _) in picks.items()},
        {pk: box for pk, (_, box) in picks.items() if box != WHOLE},
    )


def only(turn: Round, is_kept: Callable[[int], bool]) -> dict[int, tuple[Mark, Box]]:
    return {pk: pick for pk, pick in picks_in(turn).items() if is_kept(pk)}


def parts_in(*rounds: Round) -> dict[int, Specimen]:
    """The latest marks that have a box."""
    return {pk: Specimen(str(pk), box, mark) for pk, (mark, box) in picks_in(*rounds).items() if box != WHOLE}


def _picture(text: str) -> tuple[int, tuple[Mark, Box] | None]:
    if not (found := PICTURE.fullmatch(text)):
        raise ValueError("a picture is not in the form that the page writes")
    return int(found[1]), (MARKS[found[2]], parse_corners(found[3])) if found[2] else None


def parse_round(text: str) -> Round:
    """For example 7.12l.40n-0-0-50-100: three pictures shown, one picked, and half of one rejected."""
    return read_round(text)[0]


def read_round(text: str) -> tuple[Round, list[str]]:
    """Also returns the pictures that make no sense."""
    found, faults = [], []
    for part in filter(None, text.split(".")):
        try:
            found.append(_picture(part))
        except ValueError:
            faults.append(part)
    return round_of({pk: pick for pk, pick in found if pick}, (pk for pk, _ in found)), faults


def round_text(turn: Round) -> str:
    picks = {pk: LETTERS[mark] + corners_of(box) for pk, (mark, box) in picks_in(turn).items()}
    return ".".join(f"{pk}{picks.get(pk, '')}" for pk in dict.fromkeys([*turn.shown, *turn.marks]))
