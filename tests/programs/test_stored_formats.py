"""Data folders, without what is derived, as each released format stored them. None is ever regenerated.

`python -m tests.stored.write` adds the present format's.

unfinished-jobs-1.tar.gz is a folder of format 1, with its models, whose workers died. It has four uploads:

    1 Trained     finished, with an evaluation queued
    2 Doomed      deleted, and not yet cleared away
    3 Training    two of Portmanteau's four trials done
    4 Describing  four of ten pictures described
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from lookalike.encoder import prepare
from tests.programs.trapping import Traps
from tests.servers import postgresql, program, wait_until

STORED = Path(__file__).parents[1] / "stored"

# Run by `lookalike shell`.
EXAMINE = """
from django.core.management import call_command
call_command("verify", "--repair")
call_command("search", "Stored", "süden", "--top", "1")
call_command("search", "Stored", "pair", "--top", "2")
shortlist, search = Shortlist.objects.get(), SavedSearch.objects.get()
print([image.path for image in shortlist.images], search.query_string, shortlist.collection.members.get())
"""
LOAD_AS_IT_IS = """
import os
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from apps import snapshots
with snapshots.opened(os.environ["STORED"]):
    MigrationExecutor(connection).migrate(snapshots._applied(snapshots.COPY))
    snapshots.copy_rows(snapshots.COPY, "default")
"""
UPGRADE = """
import io, json
from django.core.management import call_command
for _ in range(2):
    call_command("link", stdout=io.StringIO())
print(json.dumps([run.title for run in Run.objects.filter(state="running")]))
"""


def unpack(stored, folder):
    with tarfile.open(stored) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (file := folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(archive.extractfile(member).read())
    return folder


def assert_whole(lookalike):
    *_, verdict, captioned, first, second, kept = lookalike.run("shell", "-v", 0, "-c", EXAMINE).splitlines()
    assert verdict == "Everything is in order."
    assert captioned.endswith("scene-001.jpg")
    assert (first + second).count("scene-00") == 2
    assert kept == "['scene-002.jpg', 'scene-001.jpg'] ?q=tent&round=1l.2 member"


def assert_upgraded(lookalike):
    assert json.loads(lookalike.run("shell", "-v", 0, "-c", UPGRADE)) == ["Update Stored"]
    [snapshot] = (lookalike.data / "snapshots").iterdir()
    with closing(sqlite3.connect(snapshot)) as copy:
        assert copy.execute("SELECT count(*) FROM library_image").fetchall() == [(8,)]
        assert not copy.execute("SELECT * FROM django_migrations WHERE app = 'upkeep'").fetchall()


@pytest.mark.parametrize("stored", sorted(STORED.glob("format-*.tar.gz")), ids=lambda path: path.name)
def test_what_a_release_stored_opens_whole(lookalike, stored):
    unpack(stored, lookalike.data)
    if stored.name == "format-1.tar.gz":
        assert_upgraded(lookalike)
    assert_whole(lookalike)


@pytest.mark.skipif(not program("initdb"), reason="needs PostgreSQL's initdb: install it")
def test_a_postgresql_site_of_format_1_opens_whole_and_only_with_its_database(lookalike, tmp_path):
    sqlite = unpack(STORED / "format-1.tar.gz", lookalike.data) / "lookalike.sqlite3"
    with postgresql() as url:
        stored = sqlite.rename(tmp_path / "stored")
        site = replace(lookalike, environment=lookalike.environment | {"DATABASE_URL": url, "STORED": stored})
        replace(site, data=tmp_path / "new").run("shell", "-c", LOAD_AS_IT_IS)
        assert "the folder is new" in replace(site, data=tmp_path / "newer").attempt("link").stderr
        assert "set DATABASE_URL" in lookalike.attempt("backup", tmp_path / "backup.tar").stderr
        assert not sqlite.exists()

        # The first release made an empty database at that point.
        stored.rename(sqlite)
        with closing(sqlite3.connect(sqlite)) as stray, stray:
            stray.executescript("DELETE FROM library_image; DELETE FROM library_collection")
        before = sqlite.read_bytes()
        assert "set DATABASE_URL" in lookalike.attempt("verify").stderr
        assert_upgraded(site)
        assert "set DATABASE_URL" in lookalike.attempt("link").stderr
        assert sqlite.read_bytes() == before
        assert_whole(site)


@pytest.mark.parametrize("number", [1, 2])
def test_an_earlier_format_s_backup_restores_whole_and_is_its_own_site_s(lookalike, tmp_path, number):
    folder = unpack(STORED / f"format-{number}.tar.gz", tmp_path / "stored")
    (folder / "secret.key").write_text("the site's secret")
    with tarfile.open(backup := tmp_path / "backup.tar", "w") as archive:
        archive.add(folder / "lookalike.sqlite3", "database.sqlite3")
        for file in [folder / "format-version", folder / "secret.key", *folder.glob("originals/*/*/*")]:
            archive.add(file, file.relative_to(folder))
        archive.addfile(tarfile.TarInfo("complete"))
    assert "another site" in lookalike.attempt("backup", backup).stderr
    lookalike.run("restore", backup)
    with closing(
        sqlite3.connect(lookalike.data / "lookalike.sqlite3")
    ) as restored:  # its files were read again
        assert restored.execute("SELECT min(reading_version) FROM library_image").fetchall() == [(1,)]
    assert_whole(lookalike)
    lookalike.run("backup", backup)


def test_a_site_with_unfinished_jobs_searches_at_once_and_does_only_what_was_left(
    lookalike, tiny_model, model_cache
):
    prepare(str(tiny_model), model_cache)  # as the release has left it
    data = unpack(STORED / "unfinished-jobs-1.tar.gz", lookalike.data)
    counted = {
        "described": "os.rename */derived/previews/*",
        "lexicons": "os.rename */lexicon.npz",
        "trials": "os.rename */trial-*",
        "labellers": "os.rename */portmanteau.npz",
    }
    traps = Traps(lookalike, {name: (pattern, 0) for name, pattern in counted.items()})

    def rows(query):
        with closing(sqlite3.connect(data / "lookalike.sqlite3", timeout=60)) as database:
            return database.execute(query).fetchall()

    assert json.loads(traps.lookalike.run("search", "Describing", "a boat", "--json"))["total"] == 4
    with traps.lookalike.serve() as site:
        for name in ("Trained", "Training"):
            assert site.search(name, {"text": "a boat", "method": "ris"})["total"] == 12
        wait_until(lambda: not rows("SELECT 1 FROM library_image WHERE reading_version = 0"), site.process)
        wait_until(lambda: not rows("SELECT 1 FROM jobs_run WHERE state = 'running'"), site.process)
        assert not rows("SELECT error FROM jobs_run WHERE state <> 'done'")
        assert site.search("Describing", {"text": "a boat"})["total"] == 10
    assert [traps.count(name) for name in ("described", "trials", "labellers")] == [6, 2, 1]
    assert not data.with_name("traps").joinpath("lexicons.count").exists()
    assert rows("SELECT state FROM evaluation_report") == [("done",)]
    assert rows("SELECT id FROM library_collection ORDER BY id") == [(1,), (3,), (4,)]
    assert not any(map(Path.is_dir, data.glob("derived/indexes/*/*")))
