"""Positions become places, and typed names become the names of those places."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

from lookalike.places import Place, building, locate, names_for
from lookalike.places.gazetteer import gazetteer, kept_in

PLACES = {
    "the Eiffel Tower, nearer to a suburb's centre": (48.8578, 2.297, "Paris", "Île-de-France", "France"),
    "a town beside a city": (48.8049, 2.1204, "Versailles", "Île-de-France", "France"),
    "Times Square": (40.758, -73.985, "New York", "New York", "United States"),
    "the far end of Manhattan": (40.87, -73.92, "New York", "New York", "United States"),
    "across the Hudson": (40.744, -74.03, "Hoboken", "New Jersey", "United States"),
    "Shibuya": (35.66, 139.70, "Tokyo", "Tokyo", "Japan"),
    "an English name": (50.941, 6.958, "Cologne", "North Rhine-Westphalia", "Germany"),
    "the French bank, nearer to Kehl": (48.573, 7.795, "Strasbourg", "Grand Est", "France"),
    "the German bank": (48.573, 7.815, "Kehl", "Baden-Württemberg", "Germany"),
    "in a neighbour's time zone": (21.03, 105.85, "Hanoi", "Hanoi", "Vietnam"),
    "the Sahara": (23, 12, "", "Agadez", "Niger"),
    "west of the date line": (-16.8, 179.99, "", "Northern", "Fiji"),
    "east of the date line": (-16.8, -179.95, "", "Northern", "Fiji"),
    "McMurdo": (-77.85, 166.67, "", "", "Antarctica"),
    "the South Pole": (-90, 0, "", "", "Antarctica"),
}
NAMES = {
    "United States": ["USA", "U.S.A.", "the US", "US", "the united states", "United States of America"],
    "United Kingdom": ["UK", "the uk", "Great Britain", "Europe"],
    "England": ["england"],
    "Netherlands": ["Holland", "the Netherlands", "Nederland"],
    "Czechia": ["Czech Republic", "Česko"],
    "Germany": ["Deutschland", "Allemagne"],
    "Munich": ["München", "Muenchen", "munchen", "Мюнхен"],
    "New York": ["NYC", "New York City"],
    "Tokyo": ["東京"],
    "Tuscany": ["Toscana"],
    "Catalonia": ["Catalunya", "Cataluña"],
    "Saint Petersburg": ["St. Petersburg", "st petersburg"],
    "Nice": ["nice", "Nizza"],
}


@pytest.mark.parametrize("where", PLACES)
def test_a_position_becomes_a_place(where):
    latitude, longitude, *names = PLACES[where]
    assert locate(latitude, longitude) == Place(*names)


@pytest.mark.parametrize("position", [(30, -30), (0, 0), (90, 0), (91, 0), (0, 181), (float("nan"), 2)])
def test_the_open_sea_and_nonsense_are_nowhere(position):
    assert locate(*position) is None


@pytest.mark.parametrize("name", NAMES)
def test_a_place_is_known_by_its_other_names(name):
    assert [typed for typed in NAMES[name] if name not in names_for(typed)] == []


def test_codes_nicknames_and_ordinary_words_are_no_places():
    words = ["us", "the", "", "MUC", "sea", "big apple", "island", "lion", "cars", "chair", "north", "\ud800"]
    assert [word for word in words if names_for(word)] == []


@pytest.fixture
def build(monkeypatch):
    monkeypatch.setattr(building, "build", build := Mock(return_value=gazetteer()))
    return build


def test_the_gazetteer_is_built_once_however_many_ask_and_again_if_damaged(tmp_path, build):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(kept_in, [tmp_path / "places"] * 4))
    assert build.call_count == 1
    (tmp_path / "places" / "points.npy").write_bytes(b"")
    assert np.array_equal(kept_in(tmp_path / "places").points, gazetteer().points)
    kept_in(tmp_path / "places")
    assert build.call_count == 2


def test_places_are_known_without_a_cache(tmp_path, build):
    (tmp_path / "file").touch()
    assert kept_in(tmp_path / "file" / "places") is gazetteer()
