import json
import os
import signal
import subprocess
import time
import urllib.request

import pytest

from lookalike.sample import write_sample


def test_add_then_search_agrees_with_the_api(lookalike, scenes):
    (scenes / "broken.jpg").write_bytes(b"words")
    added = lookalike.attempt(
        "add", scenes, "--name", "scenes", "--metadata", scenes / "metadata.csv", "--public"
    )
    assert added.returncode == 0
    assert "Failed: broken.jpg: Not a picture" in added.stdout
    assert "40 added, 0 duplicate, 0 skipped, 1 failed, 1 sidecar" in added.stdout
    assert "%" in added.stderr

    marks = ["--like", "scene-001.jpg", "--unlike", scenes / "scene-002.jpg"]
    printed = lookalike.run("search", "scenes", "a boat", *marks, "--lambda", 0.3, "--top", 5, "--json")
    with lookalike.serve() as site:
        assert urllib.request.urlopen(f"{site.url}/healthz").status == 200
        ids = {result["path"]: result["id"] for result in site.search("scenes", {})["results"]}
        rounds = [{"marks": {ids["scene-001.jpg"]: "like", ids["scene-002.jpg"]: "unlike"}}]
        body = {"text": "a boat", "lambda": 0.3, "limit": 5, "rounds": rounds}
        assert site.search("scenes", body) == json.loads(printed)
        assert "--port" in lookalike.attempt("serve", "--port", site.url.rpartition(":")[2]).stderr
    assert "scene-009.jpg" in lookalike.run(
        "search", "scenes", "--image", scenes / "scene-009.jpg", "--top", 1
    )


def test_the_overview_names_each_command(lookalike):
    names = {line.split()[0] for line in lookalike.run("--help").splitlines()[2:]}
    assert names >= {"add", "duplicates", "search", "serve"}


@pytest.mark.usefixtures("migrated")
def test_failures_are_one_clear_line(lookalike, scenes, tmp_path):
    lookalike.run("add", scenes, "--name", "scenes")
    (tmp_path / "empty").mkdir()
    for arguments, words in [
        (["add", tmp_path / "absent", "--name", "x"], "does not exist"),
        (["add", tmp_path / "empty", "--name", "x"], "No pictures"),
        (["add", scenes / "scene-001.jpg", "--name", "x"], "not a folder"),
        (["add", scenes, "--name", "a/b"], "slash"),
        (["add", scenes, "--name", "x", "--metadata", scenes / "scene-001.jpg"], "metadata file"),
        (["search", "absent"], "There are: scenes"),
        (["search", "scenes", "--lambda", 2], "--lambda"),
        (["search", "scenes", "--like", "absent.jpg"], "absent.jpg"),
        (["search", "scenes", "--image", "absent.jpg"], "absent.jpg"),
    ]:
        finished = lookalike.attempt(*arguments)
        assert finished.returncode == 1
        assert words in finished.stderr.splitlines()[-1]
        assert "Traceback" not in finished.stderr


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.usefixtures("migrated")
@pytest.mark.slow
def test_add_finishes_an_interrupted_run(lookalike, tmp_path, how):
    write_sample(tmp_path / "scenes", per_label=25)
    command = ["add", tmp_path / "scenes", "--name", "scenes"]
    with lookalike.start(*command, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        while process.poll() is None and not any(lookalike.data.glob("derived/thumbnails/*")):
            time.sleep(0.01)
        os.killpg(process.pid, how)
    assert process.returncode != 0
    assert "200 added, 0 duplicate, 1 skipped, 0 failed" in lookalike.run(*command)
