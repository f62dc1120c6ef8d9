import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def datasets():
    folder = os.environ.get("LOOKALIKE_DATASETS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: set LOOKALIKE_DATASETS to its folder")
    return Path(folder).resolve()
