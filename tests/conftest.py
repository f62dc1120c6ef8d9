import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from lookalike.sample import write_sample
from tests.tiny_model import write_tiny_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def datasets():
    folder = os.environ.get("LOOKALIKE_DATASETS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: set LOOKALIKE_DATASETS to its folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return write_tiny_model(tmp_path_factory.mktemp("tiny-model"))


@pytest.fixture(scope="session")
def model_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("model-cache")


@pytest.fixture(scope="session")
def drawn_scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawn")
    write_sample(folder, per_label=5)
    return folder


@pytest.fixture
def scenes(drawn_scenes, tmp_path):
    """A folder of 40 drawn scenes and their metadata.csv, for the test to change as it likes."""
    return shutil.copytree(drawn_scenes, tmp_path / "scenes")
