import re
from pathlib import Path

from benchmarks.datasets import metadata_rows

EXAMPLE = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/api.md").read_text(), re.S)[1]


def run(code, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    exec(code, names := {})
    return names


def test_the_example_runs_on_any_model(tiny_model, model_cache, monkeypatch, tmp_path):
    own = f"prepare({str(tiny_model)!r}, Path({str(model_cache)!r}))"
    code = EXAMPLE.replace('prepare(DEFAULT_MODEL, user_cache_path("lookalike"))', own)
    assert own in code
    names = run(code, monkeypatch, tmp_path)
    assert len({names["files"][names["boat"]], *names["similar"]}) == 3


def test_the_example_finds_the_other_boats(datasets, monkeypatch, tmp_path):
    names = run(EXAMPLE, monkeypatch, tmp_path)
    labels = {row["path"]: row["label"] for row in metadata_rows(names["folder"])}
    assert [labels[file.name] for file in names["similar"]] == ["sailboat"] * 2
