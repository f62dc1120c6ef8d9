import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tests.servers import postgresql, program

# Run by `lookalike shell`.
KEEP_THINGS = """
from apps.accounts.credentials import issue_token
from apps.library.metadata.precedence import edit
from apps.search.keeping.shortlists import add_images
collection, user = Collection.objects.get(name="up"), User.objects.create_user("curator", "", "long")
collection.members.add(user)
issue_token(user, "notebook")
first, second = collection.images.order_by("pk")[:2]
edit(first, first.labels, "Im Süden")
add_images(collection.shortlists.create(owner=user, name="Best"), [second.pk, first.pk])
collection.saved_searches.create(owner=user, name="Boats", query_string=f"?q=boat&round={first.pk}l")
collection.taught.create(name="pair", positives=[first.pk, second.pk], negatives=[])
"""
PRINT_THINGS = """
from django.core import serializers
from django.core.management import call_command
ris = ["--like", "scene-002.jpg", "--method", "ris"]
for asked in (["up", "süden"], ["up", "pair"], ["up", *ris], ["in-place", "a boat"]):
    call_command("search", *asked, "--json")
for model in (User, ApiToken, Collection, Image, MetadataTable, Shortlist, Entry, SavedSearch, TaughtConcept):
    fields = [field.name for field in model._meta.get_fields() if field.name != "touched"]  # by the restore
    print(serializers.serialize("json", model.objects.order_by("pk"), fields=fields))
"""


def state(lookalike, number=float):
    lines = lookalike.run("shell", "-v", 0, "-c", PRINT_THINGS).splitlines()
    return [json.loads(line, parse_float=number) for line in lines]


def nearly(score):
    """A restored site's RIS scores differ in their last digits, even from those of a rebuilt index."""
    return pytest.approx(float(score), abs=1e-5)


@pytest.fixture
def zipped(scenes, tmp_path):
    return shutil.make_archive(tmp_path / "up", "zip", scenes)


@pytest.mark.usefixtures("migrated")
@pytest.mark.slow
def test_a_backup_of_a_running_site_restores_to_either_database(lookalike, scenes, zipped, tmp_path):
    lookalike.run("add", zipped, "--name", "up")
    lookalike.run("shell", "-c", KEEP_THINGS)
    lookalike.run("add", zipped, "--name", "up")
    lookalike.run("add", scenes, "--name", "in-place")
    with lookalike.serve():
        assert f"Not included: the pictures in {scenes}" in lookalike.run("backup", tmp_path / "first.tar")
    expected = state(lookalike, nearly)
    assert "in use" in lookalike.attempt("restore", tmp_path / "first.tar").stderr
    shutil.rmtree(lookalike.data)

    backup = tmp_path / "first.tar"
    if program("initdb"):
        with postgresql() as url:
            elsewhere = replace(
                lookalike, data=tmp_path / "b", environment=lookalike.environment | {"DATABASE_URL": url}
            )
            elsewhere.run("restore", backup)
            assert state(elsewhere) == expected
            elsewhere.run("backup", backup := tmp_path / "second.tar")
            elsewhere.run("add", scenes, "--name", "new ids do not clash")
    again = replace(lookalike, data=tmp_path / "c")
    (tmp_path / "half.tar").write_bytes(backup.read_bytes()[: backup.stat().st_size // 1024 * 512])
    assert "not a whole" in again.attempt("restore", tmp_path / "half.tar").stderr
    again.run("restore", backup)
    assert state(again) == expected
    assert "in order" in again.run("verify")


@pytest.mark.usefixtures("migrated")
@pytest.mark.slow
def test_verify_finds_damage_and_rebuilds_what_is_derived(lookalike, zipped):
    lookalike.run("add", zipped, "--name", "up")
    before = lookalike.run("search", "up", "a boat")
    for pattern in (
        "derived/indexes/1/pictures.*",
        "derived/models/1/portmanteau.npz",
        "derived/previews/*/*",
    ):
        file = next(lookalike.data.glob(pattern))
        file.write_bytes(file.read_bytes()[:-40] + bytes(40))
    checked = lookalike.attempt("verify")
    assert checked.returncode == 1
    assert all(word in checked.stdout for word in ("pictures.", "portmanteau.npz", "preview of"))
    assert "in order" in lookalike.run("verify", "--repair")
    assert lookalike.run("search", "up", "a boat") == before

    (lookalike.data / "originals/1/images/scene-003.jpg").write_bytes(b"rot")
    repaired = lookalike.attempt("verify", "--repair")
    assert (repaired.returncode, "scene-003.jpg has changed" in repaired.stdout) == (1, True)


def test_an_upgrade_takes_a_snapshot_and_newer_data_is_refused(lookalike):
    lookalike.run("link")
    assert not (lookalike.data / "snapshots").exists()
    lookalike.run("migrate", "search", "zero")
    lookalike.run("link")
    [snapshot] = (lookalike.data / "snapshots").iterdir()
    with closing(sqlite3.connect(snapshot)) as copy:
        assert copy.execute("SELECT username FROM auth_user").fetchall() == [("admin",)]
        assert not copy.execute("SELECT * FROM django_migrations WHERE app = 'search'").fetchall()

    (lookalike.data / "format-version").write_text("99")
    assert "format 99" in lookalike.attempt("link").stderr
    (lookalike.data / "format-version").write_text("1")
    with closing(sqlite3.connect(lookalike.data / "lookalike.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (999, 'library', '9999_future', '2030-01-01')")
    assert "newer version" in lookalike.attempt("link").stderr
