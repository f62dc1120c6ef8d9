import threading

import numpy as np
import pytest

from lookalike.parallel import in_parallel, product
from lookalike.visual_words.ditc import ProductWords, compress
from lookalike.visual_words.kmeans import learn_centres


@pytest.fixture
def budget(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    return lambda threads: monkeypatch.setenv("OMP_NUM_THREADS", str(threads))


def test_pieces_run_side_by_side_and_come_back_in_order(budget):
    budget(3)
    meeting = threading.Barrier(3, timeout=60)
    assert list(in_parallel(lambda piece: (meeting.wait(), piece)[1], "abc")) == ["a", "b", "c"]


def test_results_do_not_depend_on_the_number_of_threads(budget):
    random = np.random.default_rng(0)
    left, right = random.random((9000, 100), np.float32), random.random((100, 50), np.float32)
    words = ProductWords(random.random((200, 5)), random.random((100, 5)))
    outcomes = []
    for threads in (1, 3):
        budget(threads)
        outcomes.append([product(left, right), learn_centres(left, 20), compress(words, words.mass, 20)])
    np.testing.assert_allclose(outcomes[0][0], left @ right, rtol=1e-5)
    assert all(map(np.array_equal, *outcomes))
