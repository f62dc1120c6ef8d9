import numpy as np
import pytest

from lookalike import colour
from lookalike.ranking.calibration import measure
from lookalike.ranking.index import Cue, Index
from lookalike.ranking.query import Method, Query
from lookalike.ranking.rank import rank
from lookalike.ranking.sketch import sketch_match
from lookalike.ranking.sketch_parser import sketch_from_words

PAINT = dict(zip("kbn-gopvrwy", colour.SWATCHES, strict=True)) | {"k": (0, 0, 0), ".": None}
PICTURES = ["bbbbbbbbb", "ggg---bbb", "bbb---ggg", "--r--r--r", "r--r--r--", "kkkkkkkkk", "ggggggggg"]
METHODS = [Method.ADAPTIVE, Method.CLASSIC]


def canvas(cells):
    return [PAINT[cell] for cell in cells]


def painted_index():
    grids = np.array([colour.layout(np.array(canvas(each), np.uint8).reshape(3, 3, 3)) for each in PICTURES])
    layouts, cues = (
        grids.reshape(len(grids), -1).T,
        (Cue(np.empty((0, len(grids)))), Cue(colour.bands(grids).T)),
    )
    return Index(np.arange(len(grids)), *cues, layouts=layouts, calibration=measure(None, layouts))


INDEX = painted_index()


def best(**fields):
    return PICTURES[rank(INDEX, Query(**fields)).ids[0]]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("Blue on top, green below", "bbb...ggg"),
        ("red on the left", "r..r..r.."),
        ("top right: yellow; bottom: gray", "..y...---"),
        ("white at the top and bottom with red in the centre", "www.r.www"),
        ("blue above and red in the top middle", "brb......"),
    ],
)
def test_phrases_paint_their_places(text, cells):
    assert sketch_from_words(text) == canvas(cells)


@pytest.mark.parametrize(
    "text", ["", "red", "on the left", "red car on the left", "red on top, blue", "红 top"]
)
def test_other_text_is_no_sketch(text):
    assert sketch_from_words(text) is None


@pytest.mark.parametrize("row", range(len(PICTURES)))
def test_a_picture_matches_its_own_canvas_fully_although_names_are_soft(row):
    matches = sketch_match(INDEX, Query(canvas=canvas(PICTURES[row])))
    assert matches[row] == pytest.approx(1, abs=1e-3)
    assert matches.argmax() == row


def test_no_colours_are_no_term():
    assert sketch_match(INDEX, Query(canvas=[None] * 9, palette=[(PAINT["r"], 0)])) is None


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("weight", [0, 0.5, 1])
def test_alone_they_rank_at_any_lambda(method, weight):
    assert best(canvas=canvas("bbb...ggg"), method=method, weight=weight) == "bbb---ggg"
    assert best(canvas=canvas("r..r..r.."), method=method, weight=weight) == "r--r--r--"
    assert best(palette=[(PAINT["k"], 1)], method=method, weight=weight) == "kkkkkkkkk"


@pytest.mark.parametrize("unit", [1e-3, 1, 1e308])
def test_a_palette_wants_every_colour_in_its_share(unit):
    even, bluish = (
        sketch_match(INDEX, Query(palette=[(PAINT["b"], unit), (PAINT["g"], unit * green)]))
        for green in (1, 1e-3)
    )
    assert even[1] > 2 * max(even[0], even[6])
    assert bluish.argmax() == 0


@pytest.mark.parametrize("method", METHODS)
def test_with_text_the_slider_chooses_between_subject_and_colour(method):
    asked = {"phrase": np.array([0.01, 0, 0.8, 0, 0, 0.9, 0]), "palette": [(PAINT["b"], 1)], "method": method}
    assert [best(weight=weight, **asked) for weight in (0, 0.5, 1)] == ["bbbbbbbbb", "bbb---ggg", "kkkkkkkkk"]
