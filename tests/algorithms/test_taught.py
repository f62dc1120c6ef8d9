import numpy as np
import pytest

from lookalike.semantics.labellers.taught import BOUNDARY, learn_from_marks


def test_the_boundary_lies_its_share_of_the_way_to_the_positives():
    vectors = np.array([[1.0, 0], [1, 0], [-1, 0], [-1, 0], [0, 1], [0, -1]])
    labeller = learn_from_marks(vectors, [(np.arange(6) < 2, np.zeros(6, bool))])
    assert labeller.probabilities(np.array([[BOUNDARY, 0.3], [1, 0]]))[0] == pytest.approx(
        [0.5, 0.953], abs=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_few_marks_find_their_cluster(seed):
    rng = np.random.default_rng(seed)
    kinds = np.arange(300) % 10
    vectors = rng.normal(size=(10, 64))[kinds] + 0.5 * rng.normal(size=(300, 64))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    early = np.arange(300) < 40
    marks = [(early & (kinds == 3), early & (kinds == 4)), (np.arange(300) == 0, np.zeros(300, bool))]
    taught, too_few = learn_from_marks(vectors, marks).probabilities(vectors) > 0.5
    assert (taught == (kinds == 3)).all()
    assert not too_few.any()
