"""A snapshot's columns, as the `Index` that ranking reads."""

from dataclasses import replace
from typing import Any

from apps.indexing.derive.geometry import Geometry
from apps.indexing.derive.pairwise import CUES
from apps.indexing.store.reader import Snapshot
from lookalike.ranking.ann.codes import Codes
from lookalike.ranking.ann.screen import Screen
from lookalike.ranking.index import Cue, Index, PartialTable
from lookalike.rows import EVERY


def index_of(snapshot: Snapshot, geometry: Geometry) -> Index:
    """A large collection's columns stay in their segments. A small one's are copied into plain arrays."""
    screen = _screen(snapshot, geometry)

    def column(name: str) -> Any:
        if name not in snapshot:
            return None
        return snapshot.column(name) if screen else snapshot.column(name)[EVERY]

    def cue(name: str) -> Cue:
        plain = Cue(snapshot.bins(name), None, column(name)) if screen else Cue(column(name).T.copy())
        if (table := snapshot.links.get(f"{name}-table")) is None:
            return plain
        places = snapshot.places_in(f"{name}-tabled", CUES[name])
        return replace(plain, table=PartialTable(table, places, plain))

    names = [name for name in ("content-radii", "colour-radii") if name in snapshot]
    radii = {name.replace("-", "_"): snapshot.column(name, mapped=True)[EVERY] for name in names}
    return Index(
        snapshot.order.ids,
        cue("content"),
        cue("colour"),
        column("posteriors"),
        column("regularised"),
        vectors=column(geometry.basis),
        layouts=None if screen else column("layouts").T.copy(),
        calibration=replace(geometry.calibration, **radii),
        screen=screen,
    )


def _screen(snapshot: Snapshot, geometry: Geometry) -> Screen | None:
    if geometry.colour_quantiser is None:
        return None
    content = geometry.content_quantiser
    return Screen(
        content_codes=Codes(content, snapshot.bins("content-codes")) if content else None,
        colour_codes=Codes(geometry.colour_quantiser, snapshot.bins("colour-codes")),
        concept_levels=snapshot.bins("content-levels"),
        band_levels=snapshot.bins("colour-levels"),
        name_levels=snapshot.bins("layouts-levels"),
        layouts=snapshot.column("layouts"),
    )
