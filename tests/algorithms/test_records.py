import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.array_files import ArrayFile

SHAPE = (7, 9)


def runs(length):
    return st.builds(slice, st.none() | st.integers(0, length), st.none() | st.integers(0, length + 2))


def picks(length):
    return st.lists(st.integers(0, length - 1), unique=True).map(lambda chosen: np.array(chosen, int))


keys = runs(SHAPE[0]) | picks(SHAPE[0])


@given(
    st.lists(st.tuples(keys, keys | st.integers(0, SHAPE[0] - 1)), max_size=5),
    st.sampled_from([np.uint8, np.float32]),
)
def test_records_behave_as_an_array_does(tmp_path_factory, steps, dtype):
    file, random = tmp_path_factory.mktemp("records") / "values.npy", np.random.default_rng(0)
    records, array = ArrayFile.blank(file, SHAPE, dtype), np.zeros(SHAPE, dtype)
    for written, read in steps:
        records[written] = array[written] = random.integers(256, size=array[written].shape)
        np.testing.assert_array_equal(records[read], array[read], strict=True)
    np.testing.assert_array_equal(np.load(file), array)


def test_records_outlive_their_file(tmp_path):
    np.save(file := tmp_path / "values.npy", values := np.arange(12.0).reshape(4, 3))
    records = ArrayFile(file)
    file.unlink()
    for chosen in (np.array([3, 0, 3]), np.array([[0, 1], [2, 2]]), slice(1, 9)):
        assert np.array_equal(records[chosen], values[chosen])
    with pytest.raises(IndexError):
        records[np.array([4])]
