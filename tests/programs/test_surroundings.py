"""Homes, installs, locales and Pythons that are not a developer's."""

import os
import shutil
import subprocess
import sys
import urllib.request
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks import installation

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _nothing_inherited(monkeypatch):
    """The tests' own process has imported Lookalike, which set some of these."""
    for name in list(os.environ):
        if name.startswith(("ORT_", "HF_", "XDG_", "NUMBA_", "OPENBLAS_")) or name == "CI":
            monkeypatch.delenv(name)


@pytest.fixture
def photo(drawn_scenes, tmp_path):
    (tmp_path / "Föhr").mkdir()
    return Path(shutil.copy(next(drawn_scenes.glob("*.jpg")), tmp_path / "Föhr" / "Möwe 海.jpg"))


def with_settings(lookalike, **settings):
    return replace(lookalike, environment=lookalike.environment | settings)


def test_a_command_and_a_notebook_write_nothing_in_the_home(
    lookalike, photo, tiny_model, model_cache, tmp_path
):
    (home := tmp_path / "home").mkdir()
    with_settings(lookalike, HOME=str(home)).run("add", photo.parent, "--name", "one")
    notebook = (
        "import pathlib, sys; from lookalike.encoder import Encoder, prepare\n"
        "Encoder(prepare(sys.argv[1], pathlib.Path(sys.argv[2]))).embed_texts(['cat'])"
    )
    command = [sys.executable, "-c", notebook, tiny_model, model_cache]
    subprocess.run(command, env=os.environ | {"HOME": str(home)}, cwd=ROOT, check=True)
    assert list(home.rglob("*")) == []


def test_it_runs_with_no_writable_home_and_a_read_only_install(lookalike, photo, tmp_path, monkeypatch):
    # Files stand where folders would have to be made, which stops root too.
    for package in ("apps", "lookalike", "retrieval_site"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {file.parent for file in (tmp_path / "lookalike").rglob("*.py")}:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    monkeypatch.setattr(installation, "PROGRAM", [sys.executable, shutil.copy(ROOT / "manage.py", tmp_path)])
    homeless = with_settings(lookalike, HOME=str(tmp_path / "home"), LOOKALIKE_CACHE="")
    homeless.run("add", photo.parent, "--name", "one")
    assert photo.name in homeless.run("search", "one", "a gull")
    assert list(lookalike.data.glob("cache/numba/*/*.nbi"))


@pytest.mark.usefixtures("migrated")
def test_an_ascii_locale_reads_and_prints_any_name(lookalike, photo):
    strict = with_settings(lookalike, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    strict.run("add", photo.parent, "--name", "one", "--public")
    assert photo.name in strict.run("search", "one", "Möwe")
    with strict.serve() as site:
        [result] = site.search("one", {"text": "a gull"})["results"]
        assert result["path"] == photo.name
        with urllib.request.urlopen(f"{site.url}/c/one/images/{result['id']}/original") as original:
            assert original.read()[-1000:] == photo.read_bytes()[-1000:]


def test_blas_has_one_thread_whatever_the_budget(lookalike):
    code = "import scipy.linalg, threadpoolctl as t; print({p['num_threads'] for p in t.threadpool_info()})"
    roomy = with_settings(lookalike, LOOKALIKE_THREADS="2", OMP_NUM_THREADS="2")
    assert roomy.run("shell", "-v0", "-c", code) == "{1}\n"


# Stands in for a Python: it makes a venv of itself, and its pip has wheels or not.
PYTHON = """#!/bin/sh
case "$1 $2" in
  "-m venv") for last; do :; done; rm -rf "$last"; mkdir -p "$last/bin"
    cp "$0" "$last/bin/python"; cp "$0" "$last/bin/pip" ;;
  "-m pip") {has_wheels} || {{ echo "No matching distribution found for onnxruntime" >&2; exit 1; }} ;;
  *serve) echo "served by {name}" ;;
esac
"""


@pytest.fixture
def run(tmp_path):
    """Calls ./run in a checkout of its own, where only the Pythons in `suitable` have the wheels."""
    for name in ("run", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (programs := tmp_path / "bin").mkdir()
    for name in ("python3", "python3.14", "python3.13", "python3.12", "python3.11", "python"):
        (programs / name).write_text(PYTHON.format(name=name, has_wheels=f'[ "$SUITABLE" = {name} ]'))
        (programs / name).chmod(0o755)

    def call(suitable):
        settings = {"PATH": f"{programs}:{os.defpath}", "SUITABLE": suitable}
        return subprocess.run([tmp_path / "run"], env=settings, capture_output=True, text=True)

    return call


def test_run_takes_a_python_that_has_the_wheels(run):
    assert run(suitable="python3.12").stdout == "served by python3.12\n"


def test_run_replaces_an_unsuitable_venv_only_with_a_better_one(run, tmp_path):
    subprocess.run([tmp_path / "bin/python3", "-m", "venv", tmp_path / ".venv"], check=True)
    refusal = run(suitable="none")
    assert refusal.returncode == 1
    assert "Install one, or name it in PYTHON" in refusal.stderr
    assert (tmp_path / ".venv/bin/python").exists()
    assert run(suitable="python3.12").stdout == "served by python3.12\n"
