"""Looking up a position or a name in the gazetteer."""

from dataclasses import dataclass

import numpy as np

from lookalike.places.gazetteer import Gazetteer, gazetteer, key_of, plain_name, point_at, zone_key

OUTSKIRTS = 12.0  # km beyond a town's edge that still go by its name
NEARBY = 30.0  # km: the largest town's radius, and its outskirts
FARTHEST_REGION = 600.0  # km from a town. Farther than that, it says nothing of the region.
CORE = 2.0  # km around a town's centre, at most, that are surely in its region
ANTARCTIC = -60.0  # degrees of latitude
_ONLY_IN_CAPITALS = {"us", "la"}


@dataclass(frozen=True)
class Place:
    """In English. The town and the region may be empty."""

    town: str
    region: str
    country: str


def locate(latitude: float, longitude: float) -> Place | None:
    """The place at a position. None on the open sea, and for what is no position."""
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        return None
    import tzfpy  # 35 MB, which a process that only looks up names is spared

    zone = tzfpy.get_tz(longitude, latitude)
    if not zone or zone.startswith("Etc/"):
        return Place("", "", "Antarctica") if latitude < -78 else None
    if latitude < ANTARCTIC:
        return Place("", "", "Antarctica")
    world, point = gazetteer(), point_at(latitude, longitude)
    countries = world.meant_by(zone_key(zone))
    for reach in (NEARBY, FARTHEST_REGION):
        rows = _towns_level_with(world, countries, point[2], reach)
        distances = np.sqrt(np.square(world.points[:, rows] - point[:, None]).sum(axis=0))
        if (near := distances < reach).any():
            return _place_among(world, rows[near], distances[near])
    return Place("", "", world.text(countries[0])) if countries else None


def names_for(text: str) -> set[str]:
    """The names, as `locate` gives them, that `text` may mean: "USA", "München", or "Asia" for its countries.

    Two ways to write a place, such as a typed one and a sidecar's, have a name in common.
    """
    plain = plain_name(text)
    if plain in _ONLY_IN_CAPITALS and text != text.upper():
        return set()
    world = gazetteer()
    return set(map(world.text, world.meant_by(key_of(plain.removeprefix("the ")))))


def _towns_level_with(world: Gazetteer, countries: list[int], height: float, reach: float) -> np.ndarray:
    rows = [np.arange(0)]
    for country in countries:
        first, last = world.countries.searchsorted(np.array((country, country + 1), world.countries.dtype))
        rows.append(
            np.arange(*first + world.points[2, first:last].searchsorted((height - reach, height + reach)))
        )
    return np.concatenate(rows)


def _place_among(world: Gazetteer, rows: np.ndarray, distances: np.ndarray) -> Place:
    """A town is a disc. The region is settled first, so that New York's disc does not take in Hoboken."""
    radii, regions = world.radii[rows], world.regions[rows]
    region = regions[np.argmin(distances - np.minimum(radii, CORE))]
    beyond = np.where(regions == region, distances - radii, np.inf)
    row = rows[best := beyond.argmin()]
    town = world.text(world.towns[row]) if beyond[best] < OUTSKIRTS else ""
    return Place(town, world.text(region), world.text(world.countries[row]))
