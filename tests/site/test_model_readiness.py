"""Machines that lack the model, hold a damaged one, or have another processor."""

import shutil
from importlib import import_module

import numpy as np
import pytest
from django.apps import apps
from django.core.management import call_command
from django.test import Client
from filelock import FileLock
from safetensors.numpy import load_file, save_file

from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor
from apps.indexing.pipeline import start_import
from apps.jobs.models import State
from apps.jobs.runner import work_once
from lookalike.encoder import prepare, prepared
from lookalike.encoder.building import build
from tests.servers import wait_until
from tests.tiny_model import zero_half


@pytest.fixture
def photos(scenes):
    for extra in sorted(scenes.glob("*.jpg"))[4:]:
        extra.unlink()
    return scenes


@pytest.fixture
def own_build(settings, tmp_path):
    """A cache that the test may damage."""
    built = prepare(settings.MODEL, settings.MODEL_CACHE)
    settings.MODEL_CACHE = tmp_path / "cache"
    return shutil.copytree(built, settings.MODEL_CACHE / built.name)


def embeddings():
    rows = Descriptor.objects.filter(kind__startswith="embedding")
    return {
        (kind, digest): bytes(values) for kind, digest, values in rows.values_list("kind", "digest", "values")
    }


def found(ask):
    """The results of a text search, once this machine has the model."""

    def answer():
        response = ask({"text": "a quiet harbour"})
        return "being set up" not in response.text and response

    return [result["path"] for result in wait_until(answer).json()["results"]]


def test_a_damaged_model_is_built_again_before_it_describes_anything(add, sync, photos, own_build):
    collection = add(photos)
    sound = embeddings()
    Descriptor.objects.all().delete()
    zero_half(own_build / "image.weights")
    assert sync(collection).error == ""
    assert embeddings() == sound
    assert len(set(sound.values())) == 4


def test_damaged_prompts_are_embedded_again(add, photos, own_build):
    before = live_generation(add(photos)).models["zero-shot"].background
    first, second, *_ = own_build.parent.glob("prompts/*/*.npy")
    zero_half(first)
    second.write_bytes(b"")
    assert np.array_equal(live_generation(add(photos, name="again")).models["zero-shot"].background, before)


def test_each_worker_builds_its_own_model_and_all_processors_agree(
    add, photos, settings, tmp_path, monkeypatch
):
    collection = add(photos)
    before = embeddings()
    Descriptor.objects.filter(digest=collection.images.first().digest).delete()
    run = start_import(collection)
    while not run.jobs.filter(handler="prepare_model", state=State.DONE).exists():
        work_once()
    # The rest falls to a machine with an empty cache, on whose processor no 8-bit graph is good enough.
    settings.MODEL_CACHE = tmp_path / "another machine"
    monkeypatch.setattr(build, "IMAGE_AGREEMENT", 2)
    monkeypatch.setattr(build, "TEXT_AGREEMENT", 2)
    while run.state == State.RUNNING:
        work_once()
        run.refresh_from_db()
    assert run.error == ""
    assert embeddings().keys() == before.keys()
    for key, values in embeddings().items():
        assert np.frombuffer(values, "<f2") @ np.frombuffer(before[key], "<f2") > 0.99
    assert "float32" in (prepared(settings.MODEL, settings.MODEL_CACHE) / "manifest.json").read_text()


def test_a_worker_with_other_weights_publishes_nothing(add, settle, photos, settings, tmp_path):
    collection = add(photos)
    index, run = live_generation(collection).name, start_import(collection)
    while run.jobs.filter(handler="plan").exclude(state=State.DONE).exists():
        work_once()
    settings.MODEL = str(other := shutil.copytree(settings.MODEL, tmp_path / "other"))
    save_file(
        load_file(other / "model.safetensors") | {"logit_bias": np.ones(1)}, other / "model.safetensors"
    )
    prepare(settings.MODEL, settings.MODEL_CACHE)
    settle()
    run.refresh_from_db()
    assert "is not the one that this work began with" in run.error
    assert live_generation(collection).name == index


def test_the_site_builds_its_own_model_and_answers_meanwhile(add, ask, photos, settings, tmp_path):
    collection = add(photos)
    name = prepared(settings.MODEL, settings.MODEL_CACHE).name
    settings.MODEL_CACHE = tmp_path / "web"
    settings.MODEL_CACHE.mkdir()
    with FileLock(settings.MODEL_CACHE / f"{name}.lock"):  # which holds the build up, as a download would
        assert "being set up" in ask({"text": "a quiet harbour"}).json()["detail"]
        assert Client().get(collection.get_absolute_url()).status_code == 200
    assert len(found(ask)) == 4


def test_visitors_are_not_told_where_the_model_is(add, ask, photos, settings, tmp_path):
    collection = add(photos)
    settings.MODEL_CACHE = tmp_path / "secret-place"
    settings.MODEL_CACHE.write_text("a file is in the way")
    page = Client().get(collection.get_absolute_url(), {"q": "a quiet harbour"})
    for answer in (page.text, ask({"text": "a quiet harbour"}).json()["detail"]):
        assert settings.MODEL not in answer
        assert "secret-place" not in answer
        assert "is out of order" in answer


def test_admins_and_the_command_line_are_told_what_is_wrong(add, admin, photos, settings, tmp_path):
    collection = add(photos)
    settings.MODEL_CACHE = tmp_path / "secret-place"
    settings.MODEL_CACHE.write_text("a file is in the way")
    assert "secret-place" in admin.get(collection.get_absolute_url(), {"q": "a quiet harbour"}).text
    with pytest.raises(SystemExit, match="secret-place"):
        call_command("search", "scenes", "a quiet harbour")


def test_what_a_processor_without_vnni_stored_in_the_first_release_is_kept(add, sync, ask, photos):
    collection = add(photos)
    stored, former = embeddings(), live_generation(collection).manifest.encoder.replace("-int8", "-uint8")
    rows = Descriptor.objects.filter(kind__startswith="embedding")
    twin = rows.first()
    rows.update(kind=f"embedding-{former}")
    Descriptor.objects.create(kind=twin.kind, digest=twin.digest, values=twin.values)  # from another worker

    import_module("apps.indexing.migrations.0004_one_encoder_identity").rename(apps, None)
    assert embeddings() == stored
    assert (sync(collection).error, embeddings()) == ("", stored)
    assert len(found(ask)) == 4
