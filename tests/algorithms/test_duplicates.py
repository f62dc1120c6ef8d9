from collections import Counter
from io import BytesIO
from itertools import combinations
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance

from lookalike.colour import layout
from lookalike.duplicates import candidate_pairs, groups, verify
from lookalike.duplicates.alignment import refine
from lookalike.duplicates.screening import miniature, outlines, place
from lookalike.neighbours import nearest_vectors
from lookalike.sample.scenery import SETTINGS, draw_scene
from lookalike.sample.subjects import SUBJECTS


def texture(seed):
    """Blobs of several sizes, as in a photo."""
    random = np.random.default_rng(seed)
    grids = (
        Image.fromarray(random.integers(256, size=(side, side, 3), dtype=np.uint8)) for side in (6, 14, 40)
    )
    layers = [grid.resize((320, 240), Image.Resampling.BICUBIC) for grid in grids]
    return np.mean(layers, axis=0).astype(np.uint8)


def scene(seed, subject="house", colour="#d03030"):
    return np.asarray(draw_scene(SUBJECTS[subject], colour, SETTINGS[0], (320, 240), Random(seed)))


def altered(pixels, crop=(0, 0, 0, 0), scale=1.0, quality=90, brightness=1.0):
    image = Image.fromarray(pixels)
    left, top, right, bottom = np.multiply(crop, image.size * 2)
    image = image.crop((left, top, image.width - right, image.height - bottom))
    image = ImageEnhance.Brightness(image.resize([round(side * scale) for side in image.size])).enhance(
        brightness
    )
    image.save(file := BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file).convert("RGB"))


def matches(pictures, **options):
    pairs = np.array(list(combinations(range(len(pictures)), 2)))
    return pairs[verify(pairs, pictures, **options)].tolist()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 1000),
    crop=st.tuples(*[st.floats(0, 0.15)] * 4),
    scale=st.floats(0.4, 1.2),
    quality=st.integers(30, 95),
    brightness=st.floats(0.9, 1.1),
)
def test_a_copy_matches_its_original_and_nothing_else(seed, **changes):
    original = texture(seed)
    assert matches([original, texture(seed + 1), altered(original, **changes)]) == [[0, 2]]


def test_crops_of_opposite_edges_match():
    assert matches([texture(0)[:, 25:], texture(0)[20:, :-25]]) == [[0, 1]]


def test_a_crop_is_located_to_within_a_pixel():
    whole = texture(0)
    part = whole[12:210, 48:304]
    rough = place(outlines(miniature(part)[None]), outlines(miniature(whole)[None]))[1][0]
    _, box = refine(part.mean(axis=2, dtype=np.float32), whole.mean(axis=2, dtype=np.float32), rough)
    assert np.abs(box * [[320], [240]] - [[48, 304], [12, 210]]).max() < 1


def test_drawings_on_one_backdrop_stay_apart():
    pictures = [scene(0), scene(0, colour="#3050d0"), scene(0, "tent"), *map(scene, range(1, 8))]
    assert matches([*pictures, altered(pictures[0], (0.1, 0, 0, 0.05), 0.6, 50)]) == [[0, 10]]


def test_a_subject_that_moves_against_its_background_is_another_photo():
    before, after = texture(0), texture(0)
    before[80:160, 100:180] = after[80:160, 112:192] = texture(1)[:80, :80]
    assert matches([before, after]) == []


def test_featureless_pictures_match_only_their_exact_copies():
    shapes = [(1, 1, 3), (1, 500, 3), (500, 2, 3), (16, 16, 3), (200, 300, 3)]
    blanks = [np.full(shape, level, np.uint8) for shape in shapes for level in (0, 250, 255)]
    marked = blanks[-1].copy()
    marked[90:96, 100:106] = 0
    ramp = np.broadcast_to(np.arange(200, dtype=np.uint8)[:, None, None], (200, 300, 3))
    grain = [np.random.default_rng(seed).integers(4, size=(200, 300, 3), dtype=np.uint8) for seed in (0, 1)]
    pictures = [*blanks, marked, ramp, ramp * np.uint8([1, 0, 1]), *grain]
    assert matches([*pictures, blanks[0].copy(), blanks[-1].copy()]) == [[0, 20], [14, 21]]


def test_verdicts_ignore_order_company_and_threads():
    # Crops this deep lie on both sides of the limit.
    pictures = [altered(texture(0), (share, share, 0, 0), 0.5, 30) for share in np.linspace(0, 0.45, 8)]
    pairs = np.array(list(combinations(range(8), 2)))
    verdicts = verify(pairs, pictures).tolist()
    assert set(verdicts) == {False, True}
    assert verify(pairs[::-1, ::-1], pictures, threads=3).tolist() == verdicts[::-1]
    assert [verify(pair[None], pictures)[0] for pair in pairs] == verdicts


def test_unrelated_pictures_are_read_once_and_unpaired_ones_never():
    reads, reports = Counter(), []

    class Lazy:
        def __getitem__(self, row):
            reads[row] += 1
            return texture(row)

    pairs = np.array(list(combinations(range(0, 80, 2), 2)))
    assert not verify(pairs, Lazy(), progress=lambda *report: reports.append(report)).any()
    assert reads == Counter(range(0, 80, 2))
    assert reports == sorted(reports)
    assert reports[-1] == (820, 820)


def test_candidates_are_the_close_entries_at_the_head_of_the_table():
    vectors = np.random.default_rng(0).normal(size=(1100, 16))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    table = nearest_vectors(vectors)
    close = [(i, j) for i, row in enumerate(table) for j in row[:3] if vectors[i] @ vectors[j] >= 0.65]
    assert 0 < len(close) < 3 * 1100
    expected = sorted({(min(pair), max(pair)) for pair in close})
    assert list(map(tuple, candidate_pairs(vectors, table, per_image=3))) == expected


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=30))
def test_every_two_of_a_group_are_copies_and_no_two_groups_could_be_one(pairs):
    alike = {frozenset(pair) for pair in pairs}
    least = groups(np.array(pairs, int), 20, lambda *pair: frozenset(pair) in alike)

    def is_whole(*names):
        return all(
            frozenset(pair) in alike for pair in combinations(np.flatnonzero(np.isin(least, names)), 2)
        )

    assert all(is_whole(name) and name == np.argmax(least == name) for name in set(least))
    assert not any(is_whole(*names) for names in combinations(set(least), 2))


@pytest.mark.parametrize(("count", "expected"), [(0, []), (1, [0]), (5, [0, 1, 2, 1, 1])])
def test_from_colour_layouts_to_groups(count, expected):
    pictures = [*map(texture, range(3)), altered(texture(1), scale=0.5), texture(1)[20:]][:count]
    vectors = np.sqrt([layout(pixels) for pixels in pictures]).reshape(count, 99)
    pairs = candidate_pairs(vectors, nearest_vectors(vectors))
    assert groups(pairs[verify(pairs, pictures)], count, lambda *pair: True).tolist() == expected
