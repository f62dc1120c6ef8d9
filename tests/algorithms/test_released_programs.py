"""The programs that an earlier manual showed run unchanged."""

import re
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "stored" / "programs-0.1.0.txt"
RANKING, EMBEDDING = re.findall(r"```python\n(.*?)```", STORED.read_text(), re.S)


@pytest.fixture(autouse=True)
def _tiny_default_model(tiny_model, model_cache, monkeypatch, tmp_path):
    for package in ("lookalike", "lookalike.encoder"):
        monkeypatch.setattr(f"{package}.DEFAULT_MODEL", str(tiny_model))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: model_cache)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def test_the_program_that_ranks():
    exec(RANKING, names := {})
    assert len({names["files"][names["boat"]], *names["similar"]}) == 3


def test_the_program_that_embeds(drawn_scenes, capsys):
    shutil.copy(drawn_scenes / "scene-001.jpg", "photo.jpg")
    exec(EMBEDDING, {})
    assert 0 < abs(float(capsys.readouterr().out.strip("[]\n"))) < 1
