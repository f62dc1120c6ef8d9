import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.programs.trapping import Traps


def kill_at_trap(traps, *command):
    with traps.lookalike.start(*command, start_new_session=True) as process, traps.sprung(process):
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def drafts(*folders):
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    return [file for file in files if file.name.startswith(".") or file.name == "database.sqlite3"]


@pytest.mark.usefixtures("migrated")
@pytest.mark.slow
def test_killed_backups_and_restores_run_again_and_leave_no_drafts(lookalike, scenes, tmp_path):
    for file in sorted(scenes.iterdir())[5:]:
        file.unlink()
    lookalike.run("add", shutil.make_archive(tmp_path / "up", "zip", scenes), "--name", "up")
    points = {
        "copying": ("open */data/originals/*/scene-002.jpg", 1),
        "unpacking": ("open */new/originals/*/scene-002.jpg", 1),
        "indexing": ("os.rename */new/derived/indexes/*.safetensors", 1),
    }
    traps, backups = Traps(lookalike, points), tmp_path / "backups"
    kill_at_trap(traps, "backup", backups / "killed.tar")
    assert drafts(backups)
    lookalike.run("backup", backup := backups / "whole.tar")
    assert drafts(backups, lookalike.data) == []

    new = replace(lookalike, data=tmp_path / "new")
    traps.lookalike = replace(traps.lookalike, data=new.data)
    kill_at_trap(traps, "restore", backup)
    assert "has not finished" in new.attempt("link").stderr
    kill_at_trap(traps, "restore", backup)
    assert new.run("restore", backup) == "Restored: up.\n"
    assert new.run("search", "up", "a boat").count("scene-00") == 4
    assert drafts(new.data) == []


def test_processes_that_start_together_after_a_killed_one_agree(lookalike):
    kill_at_trap(Traps(lookalike, {"pairing": ("os.rename */format-version", 1)}), "link")
    for process in [lookalike.start("verify") for _ in range(2)]:
        assert process.communicate()[0] == "Everything is in order.\n"

    (sqlite := lookalike.data / "lookalike.sqlite3").unlink()
    for command in ("worker", "migrate"):
        assert "put its own lookalike.sqlite3 back" in lookalike.attempt(command).stderr
    environment = os.environ | {"LOOKALIKE_DATA": str(lookalike.data), "DATABASE_URL": ""}
    wsgi = subprocess.run([sys.executable, "-m", "retrieval_site.wsgi"], env=environment, capture_output=True)
    assert b"do not belong together" in wsgi.stderr
    assert not sqlite.exists()
