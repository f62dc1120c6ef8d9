from contextlib import ExitStack

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.rows import EVERY
from lookalike.stacks import Bins, Order, Stack, places_among
from tests.segments import Cut


def integers(*rows):
    return [np.array(row, np.int64) for row in rows]


@pytest.fixture
def order():
    """Image 5 was edited twice, 2 was deleted, and the second segment is empty."""
    return Order.of(integers([2, 5, 9], [], [1, 5, 7], [5]), integers([0, 1], [], [1], []))


def test_live_images_are_numbered_by_id_wherever_they_lie(order):
    assert order.ids.tolist() == [1, 5, 7, 9]
    assert order.places.tolist() == [3, 6, 5, 2]
    assert order.starts.tolist() == [0, 3, 3, 6, 7]


def test_a_stack_and_its_bins_give_the_live_values(order):
    parts = [np.c_[row, -row] for row in integers([20, 50, 90], [], [10, 51, 70], [52])]
    stack, bins = Stack(order, parts), Bins(order, [part.T for part in parts])
    assert np.asarray(stack).tolist() == [[10, -10], [52, -52], [70, -70], [90, -90]]
    assert (len(stack), stack.shape, stack[1].tolist(), stack[-1].tolist()) == (
        4,
        (4, 2),
        [52, -52],
        [90, -90],
    )
    assert (stack @ np.array([2, 1])).tolist() == [10, 52, 70, 90]
    assert (len(bins), bins[0].tolist()) == (2, [10, 52, 70, 90])
    assert bins[1, np.array([3, 1])].tolist() == [-90, -52]


@pytest.mark.parametrize(
    ("last", "complaint"),
    [
        (np.zeros((2, 2)), "do not fit"),
        (np.zeros((1, 3)), "differ"),
        (np.zeros((1, 2), np.float32), "differ"),
    ],
)
def test_parts_that_would_be_misread_are_refused(order, last, complaint):
    with pytest.raises(ValueError, match=complaint):
        Stack(order, [np.zeros((3, 2)), np.zeros((0, 2)), np.zeros((3, 2)), last])


def test_a_file_that_is_cut_short_is_an_error(tmp_path):
    (file := tmp_path / "column").write_bytes(bytes([1, 2, 3]))
    with file.open("rb") as stream:
        stack = Stack(Order.plain(2), [np.zeros((2, 2), np.uint8)], [(stream.fileno(), 0)])
        assert stack[0].tolist() == [1, 2]
        with pytest.raises(OSError, match="Cannot read"):
            stack[1]


@st.composite
def histories(draw):
    """Each segment's ids and deleted positions. An id is live in one segment at most."""
    ids = draw(st.lists(st.sets(st.integers(0, 24)).map(sorted), min_size=1, max_size=6))
    homes = {
        pk: draw(st.sampled_from([*(part for part, own in enumerate(ids) if pk in own), None]))
        for pk in sorted(set().union(*ids))
    }
    deleted = [[at for at, pk in enumerate(own) if homes[pk] != part] for part, own in enumerate(ids)]
    return integers(*ids), integers(*deleted)


@given(histories(), st.sampled_from([(), (0,), (3,), (2, 5)]), st.sampled_from("?Bfq"), st.booleans())
def test_a_stack_is_its_parts_joined_and_sorted(tmp_path_factory, history, shape, dtype, is_in_files):
    (ids, deleted), random = history, np.random.default_rng(0)
    parts = [
        random.integers(2 if dtype == "?" else 256, size=(len(own), *shape)).astype(dtype) for own in ids
    ]
    live_ids, live = (
        np.concatenate([np.delete(part, gone, axis=0) for part, gone in zip(each, deleted, strict=True)])
        for each in (ids, parts)
    )
    order, plain = Order.of(ids, deleted), live[np.argsort(live_ids)]
    assert order.ids.tolist() == sorted(live_ids)
    with ExitStack() as streams:
        files, folder = [], tmp_path_factory.mktemp("parts")
        for offset, part in enumerate(parts if is_in_files else []):
            (file := folder / str(offset)).write_bytes(bytes(offset) + part.tobytes())
            files.append((streams.enter_context(file.open("rb")).fileno(), offset))
        stack = Stack(order, [np.zeros_like(part) for part in parts] if is_in_files else parts, files)
        picks = random.integers(len(plain) or 1, size=(2, 150 if len(plain) else 0))  # enough for two threads
        for rows in (EVERY, slice(2, 7), slice(99, None), picks, picks[0], picks[0, :0], *range(len(plain))):
            np.testing.assert_array_equal(stack[rows], plain[rows], strict=True)


@pytest.mark.parametrize(
    "sizes",
    [[1], [0, 3, 0, 4, 0], [70_001], [35_000, 35_000], [35_000, 0, 35_000, 0], [1, 69_999, 3], [3, 70_000]],
)
def test_a_scan_fills_each_segment_once_wherever_its_halves_meet(sizes):
    order, visits = Cut(np.arange(sum(sizes)), sizes).order, []
    values = order.scan(lambda segment, values: visits.append(segment) or values.fill(segment), np.int8)
    assert np.array_equal(values, np.repeat(np.arange(len(sizes)), sizes))
    assert sorted(segment for segment in visits if sizes[segment]) == np.flatnonzero(sizes).tolist()


@given(st.lists(st.integers(-9, 9), unique=True), st.lists(st.integers(-12, 12)))
def test_places_are_those_that_a_list_gives(known, wanted):
    expected = [known.index(each) if each in known else -1 for each in wanted]
    assert places_among(*integers(known, wanted)).tolist() == expected
