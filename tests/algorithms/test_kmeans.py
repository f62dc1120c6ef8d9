import os
import subprocess
import sys

import numpy as np
import pytest

from lookalike.visual_words.kmeans import learn_centres

FORKING = """
import os, signal, sys
import numpy as np
import lookalike.semantics.labellers.linear, lookalike.visual_words.portmanteau
from lookalike.visual_words.kmeans import learn_centres
assert "sklearn" not in sys.modules
points = np.random.default_rng(0).random((5000, 8), np.float32)
centres = learn_centres(points, 20)
if not os.fork():
    signal.alarm(30)
    os._exit(not np.array_equal(learn_centres(points, 20), centres))
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_scikit_learn_loads_only_to_train_and_hangs_no_forked_child():
    subprocess.run([sys.executable, "-c", FORKING], env=os.environ | {"OMP_NUM_THREADS": "3"}, check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_points_that_differ_only_by_rounding_are_no_cause_for_a_warning(dtype):
    points = np.eye(3, dtype=dtype).repeat(40, axis=0)
    points += np.random.default_rng(0).random(points.shape).astype(dtype) * 1e-7
    centres = learn_centres(points, 30)
    assert centres.dtype == np.float32
    assert np.unique(centres.round(4), axis=0).tolist() == [[0, 0, 1], [0, 1, 0], [1, 0, 0]]


def test_one_point_is_its_own_centre():
    assert learn_centres(np.array([[0.5, 2]]), 10).tolist() == [[0.5, 2]]
