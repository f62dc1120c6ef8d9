"""A snapshot's columns, as the `Index` that ranking reads."""

from dataclasses import replace
from typing import Any

from apps.indexing.derive.geometry import Geometry
from apps.indexing.derive.layers import models_of
from apps.indexing.derive.pairwise import CUES
from apps.indexing.store.reader import Snapshot
from lookalike.arrays import Integers
from lookalike.ranking.ann.codes import Codes
from lookalike.ranking.ann.screen import Screen
from lookalike.ranking.index import Cue, Index, PartialTable
from lookalike.regions.cells import CellScan
from lookalike.regions.codes import Regions
from lookalike.rows import EVERY


def index_of(snapshot: Snapshot) -> Index:
    """A large collection's columns stay in their segments. A small one's are copied into plain arrays."""
    geometry: Geometry = models_of(snapshot)["geometry"]
    screen = _screen(snapshot, geometry)

    def regions(rows: Integers) -> Regions:
        found = snapshot.ragged("regions", rows)
        return Regions(found.values, found.ends)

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
        regions=regions if "regions" in snapshot else None,
    )


def _screen(snapshot: Snapshot, geometry: Geometry) -> Screen | None:
    if geometry.colour_quantiser is None:
        return None
    content, layer = geometry.content_quantiser, models_of(snapshot).get("cells")
    numbers = [each.mapped("cells") for each in snapshot.segments] if layer else []
    return Screen(
        content_codes=Codes(content, snapshot.bins("content-codes")) if content else None,
        colour_codes=Codes(geometry.colour_quantiser, snapshot.bins("colour-codes")),
        concept_levels=snapshot.bins("content-levels"),
        band_levels=snapshot.bins("colour-levels"),
        name_levels=snapshot.bins("layouts-levels"),
        layouts=snapshot.column("layouts"),
        cells=layer and CellScan(layer.cells, snapshot.order, numbers),
    )
