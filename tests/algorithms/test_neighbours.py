import numpy as np
import pytest

from lookalike import neighbours
from lookalike.array_files import ArrayFile
from lookalike.neighbours import Exhaustive, nearest_vectors, neighbourhoods


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def clustered(count, seed=0):
    random = np.random.default_rng(seed)
    return unit(
        random.normal(size=(30, 16))[random.integers(30, size=count)] + random.normal(0, 0.5, (count, 16))
    )


def naive(vectors, count):
    cosines = vectors.astype(float) @ vectors.T
    np.fill_diagonal(cosines, -np.inf)
    return np.argsort(-cosines, axis=1)[:, : min(count, len(vectors) - 1)]


@pytest.fixture
def partitioned(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_ROWS", 100)
    monkeypatch.setattr(neighbours, "_MOST_ROWS", 64)
    monkeypatch.setattr(neighbours, "_MOST_VISITORS", 512)


@pytest.mark.parametrize("total", [1, 2, 5, 300])
def test_small_collections_match_a_full_sort(total, monkeypatch):
    monkeypatch.setattr(neighbours, "_SCORES_AT_ONCE", 2000)
    vectors = clustered(total)
    found, expected = nearest_vectors(vectors), naive(vectors, 24)
    assert (found.dtype, found.shape) == (np.int32, expected.shape)
    cosines = vectors @ vectors.T
    assert np.allclose(
        *(np.take_along_axis(cosines, table, axis=1) for table in (found, expected)), atol=1e-6
    )


def test_an_empty_collection_has_an_empty_table():
    assert nearest_vectors(np.empty((0, 8), np.float32)).shape == (0, 0)


def test_a_small_collection_is_one_neighbourhood():
    ((rows, candidates),) = neighbourhoods(clustered(50))
    assert rows.tolist() == candidates.tolist() == list(range(50))


@pytest.mark.usefixtures("partitioned")
@pytest.mark.parametrize("identical", [0, 1000, 2000])
def test_neighbourhoods_cover_each_row_once_and_stay_small(identical):
    vectors = clustered(2000)
    vectors[:identical] = vectors[0]
    parts = list(neighbourhoods(vectors, at_least=100))
    assert sorted(np.concatenate([rows for rows, _ in parts])) == list(range(2000))
    for rows, candidates in parts:
        assert np.isin(rows, candidates).all()
        assert (np.diff(candidates) > 0).all()
        assert 100 <= len(candidates) <= 3 * 64 + 512


@pytest.mark.usefixtures("partitioned")
@pytest.mark.parametrize("seed", range(3))
def test_cells_keep_near_copies_and_most_neighbours(seed, tmp_path):
    vectors = clustered(2000, seed)
    vectors[1800:] = unit(vectors[:200] + np.random.default_rng(seed).normal(0, 0.02, (200, 16)))
    np.save(tmp_path / "vectors.npy", vectors)
    reports = []
    stored = ArrayFile(tmp_path / "vectors.npy")
    found = nearest_vectors(stored, 10, threads=2, seed=seed, progress=lambda *report: reports.append(report))
    assert found[1800:, 0].tolist() == list(range(200))
    assert (found[:, :, None] == naive(vectors, 10)[:, None]).any(axis=1).mean() > 0.97
    assert (found != np.arange(2000)[:, None]).all()
    assert reports[-1] == (2000, 2000)
    assert np.array_equal(found, nearest_vectors(vectors, 10, seed=seed))


def test_rows_that_are_asked_for_singly_match_a_full_sort():
    vectors, rows = clustered(300), np.array([0, 17, 299])
    assert Exhaustive(vectors, 6)[rows].tolist() == naive(vectors, 6)[rows].tolist()
