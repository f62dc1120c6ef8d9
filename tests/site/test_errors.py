"""What goes wrong is said in plain words: as JSON by the API, and on the Jobs page."""

import base64
import os
from pathlib import Path

import pytest
from django.test import Client

from apps.indexing.pipeline import start_import, start_reindex
from apps.jobs import chores, queue
from apps.jobs.handlers import handler
from apps.library.files import decoding
from apps.library.ingest.report import entries
from apps.library.ingest.scanning import scan
from apps.library.models import Collection


@pytest.mark.parametrize(
    ("method", "path", "host", "status"),
    [
        ("GET", "/api/v1/absent", "localhost", 404),
        ("GET", "/api/v2/collections", "localhost", 404),
        ("PUT", "/api/v1/collections/a/search", "localhost", 405),
        ("GET", "/api/v1/collections/%00", "localhost", 400),
        ("GET", "/api/v1/collections", "elsewhere.example", 400),
        ("GET", "/api/v1/collections", "localhost", 500),
    ],
)
def test_every_error_of_the_api_is_json(monkeypatch, method, path, host, status):
    monkeypatch.setattr(type(Collection.objects), "visible_to", lambda *_: 1 / 0)
    response = Client(raise_request_exception=False, headers={"Host": host}).generic(method, path)
    assert (response.status_code, list(response.json())) == (status, ["detail"])
    assert int(response["Content-Length"]) == len(response.content)
    assert response.get("Allow") == ("POST" if status == 405 else None)


def test_examples_do_not_queue_without_end(unlabelled, ask):
    example = {"image": base64.b64encode(unlabelled.images.first().file.read_bytes()).decode()}
    with next(iter(decoding._BY_PIXELS.values())).joined(decoding.MOST_WAITING_BYTES):
        assert ask(example).status_code == 503
    assert ask(example).status_code == 200


def test_retrying_what_has_been_deleted_says_so(admin, settle, tmp_path):
    collection = Collection.objects.create(name="gone", folder=str(tmp_path))
    queue.cancel(run := start_import(collection))
    Collection.objects.all().delete()
    admin.post(f"/jobs/{run.pk}/retry")
    settle()
    page = admin.get("/jobs/").text
    assert "What it was working on has been deleted." in page
    assert "/retry" not in page


@handler("read_or_divide")
def stumble(job, path):
    return Path(path).read_text() if path else 1 / 0


def test_the_jobs_page_shows_no_python(admin, settle):
    for path in ("", "/absent"):
        queue.start(f"at {path}", [queue.Step(stumble, 1, "Stumbling", {"path": path})])
    settle()
    page = admin.get("/jobs/").text
    assert "Stumbling failed unexpectedly." in page
    assert "Stumbling failed: No such file or directory (/absent)" in page


def test_files_that_vanish_or_become_pipes_after_the_scan_are_listed(scenes, settle):
    scan(collection := Collection.objects.create(name="scenes", folder=str(scenes)))
    for name in ("scene-001.jpg", "scene-002.jpg"):
        (scenes / name).unlink()
    os.mkfifo(scenes / "scene-002.jpg")
    start_reindex(collection)
    settle()
    assert list(entries(collection, "failed")) == [
        ("scene-001.jpg", "It cannot be opened: No such file or directory."),
        ("scene-002.jpg", "It cannot be opened: Not an ordinary file."),
    ]
    assert collection.images.readable().count() == 38


def test_a_chore_that_fails_stops_no_other(monkeypatch):
    monkeypatch.setattr(chores, "_chores", [])
    done = []
    chores.chore(lambda: 1 / 0)
    chores.chore(lambda: done.append(True))
    chores.do_chores()
    assert done == [True]
