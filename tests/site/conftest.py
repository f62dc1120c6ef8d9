import json
from zlib import crc32

import pytest
from django.db import connection
from django.test import Client

from apps import data_folder
from apps.accounts.credentials import first_admin, issue_token
from apps.indexing.pipeline import start_import
from apps.jobs.runner import work
from apps.library.ingest.sources import named_collection, point_at
from apps.library.metadata.tables import State, add_table
from apps.library.models import Collection
from tests.celery_worker import celery_worker
from tests.saved_imports import SavedImport


@pytest.fixture(autouse=True)
def _own_data_folder(transactional_db, settings, tmp_path, tiny_model, model_cache):
    settings.DATA_FOLDER = tmp_path / "data"
    settings.DATA_FOLDER.mkdir()
    data_folder.pair()  # as any command does first
    settings.MODEL, settings.MODEL_CACHE = str(tiny_model), model_cache


@pytest.fixture(scope="session")
def settle():
    """Runs the queued jobs, as the installation that goes with the tests' database does."""
    if connection.vendor == "sqlite":
        yield lambda: work(until_idle=True)
    else:
        with celery_worker() as finish_jobs:
            yield finish_jobs


@pytest.fixture
def sync(settle):
    """Imports a collection, and returns its run."""

    def run_import(collection):
        run = start_import(collection)
        settle()
        run.refresh_from_db()
        collection.refresh_from_db()
        return run

    return run_import


@pytest.fixture
def add(sync):
    def add_collection(source, name="scenes", metadata=None, public=True, **fields):
        collection = named_collection(name)
        vars(collection).update(fields, public=public)
        point_at(collection, source)
        if metadata:
            add_table(collection, metadata.name, metadata.read_bytes(), State.OFFERED, source=str(metadata))
        assert sync(collection).error == ""
        return collection

    return add_collection


@pytest.fixture
def photos(drawn_scenes):
    """The bytes of 40 different JPEGs."""
    return [file.read_bytes() for file in sorted(drawn_scenes.glob("*.jpg"))]


@pytest.fixture
def folder(tmp_path):
    """Writes files, given as bytes or text by their paths, into one folder, and returns that."""

    def write(files):
        for path, data in files.items():
            (file := tmp_path / "folder" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / "folder"

    return write


@pytest.fixture
def upload(admin, settle):
    """Sends files to the collection "scenes" as the browser's uploader does, and returns it."""

    def send(files, *, finish=True):
        collection, _ = Collection.objects.get_or_create(name="scenes", defaults={"public": True})
        files = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
        told = [{"path": path, "size": len(data), "stamp": str(crc32(data))} for path, data in files.items()]
        begun = admin.post("/c/scenes/uploads/", json.dumps({"files": told}), "application/json").json()
        for arrival, data in zip(begun["files"], files.values(), strict=True):
            if arrival and arrival["size"]:
                assert admin.put(f"/c/scenes/uploads/{arrival['id']}/0", data).status_code == 200
        if finish:
            admin.post("/c/scenes/add/")
            settle()
        return collection

    return send


@pytest.fixture
def api():
    """An admin's program."""
    return Client(headers={"Authorization": f"Bearer {issue_token(first_admin(), 'test')}"})


@pytest.fixture
def untrained(monkeypatch):
    """Portmanteau's training always gives way, for tests that change labels often and do not rank by them."""
    monkeypatch.setattr("apps.indexing.derive.portmanteau.jobs._gives_way", lambda job: True)


@pytest.fixture(scope="session")
def saved_imports():
    return {}


@pytest.fixture
def imported(add, scenes, saved_imports, tmp_path, tmp_path_factory, request):
    """Like `add` for the untouched `scenes` on an empty site, but it does the work once in a session."""

    def import_once(*, labels, features="auto"):
        assert not Collection.objects.exists()
        assert "untrained" not in request.fixturenames
        if saved := saved_imports.get((labels, features)):
            return saved.restore(tmp_path)
        collection = add(scenes, metadata=scenes / "metadata.csv" if labels else None, features=features)
        saved_imports[labels, features] = SavedImport(tmp_path, tmp_path_factory.mktemp("saved"))
        return collection

    return import_once


@pytest.fixture
def unlabelled(imported):
    return imported(labels=False)


@pytest.fixture
def labelled(imported):
    return imported(labels=True)


@pytest.fixture
def admin():
    client = Client()
    client.force_login(first_admin())
    return client


@pytest.fixture
def ask():
    """Posts to the search API as a program would: no cookie and no CSRF token."""

    def post(body, name="scenes", **headers):
        client = Client(enforce_csrf_checks=True, headers=headers)
        return client.post(f"/api/v1/collections/{name}/search", json.dumps(body), "application/json")

    return post
