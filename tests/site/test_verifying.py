import io
import shutil
from contextlib import nullcontext, suppress

import numpy as np
import pytest
from django.core.management import call_command

from apps.indexing.models import Descriptor, LiveIndex
from apps.indexing.pipeline import start_reindex
from apps.jobs import queue
from apps.upkeep import rebuilding
from lookalike import encoder


@pytest.fixture
def verify(monkeypatch, settle):
    """Returns what the command prints. This process does the jobs, as no other can see its settings."""

    def run(*options):
        with suppress(SystemExit):
            call_command("verify", *options, stdout=(said := io.StringIO()))
        return said.getvalue()

    monkeypatch.setattr(rebuilding, "embedded_worker", lambda: nullcontext(settle()))
    return run


@pytest.fixture
def few(scenes):
    for file in sorted(scenes.iterdir())[5:]:
        file.unlink()
    return scenes


def embeddings():
    return Descriptor.objects.filter(kind__startswith="embedding").order_by("pk")


def stored():
    return {digest: bytes(values) for digest, values in embeddings().values_list("digest", "values")}


def test_a_missing_index_is_a_fault_while_a_dead_run_is_marked_running(add, few, verify):
    start_reindex(add(few))
    queue.claim("a worker that dies")
    LiveIndex.objects.all().delete()
    assert "The index is missing" in verify()


def test_one_embedding_for_different_pictures_is_found_and_mended(add, few, verify):
    (few / "tagged.jpg").write_bytes((few / "scene-001.jpg").read_bytes() + b"other metadata")
    add(few)
    assert "in order" in verify()
    true = stored()
    embeddings().update(values=np.negative(np.frombuffer(embeddings()[0].values, "<f2")).tobytes())
    assert "5 different pictures" in verify()
    assert "in order" in verify("--repair")
    assert stored() == true


def test_a_damaged_model_and_what_it_stored_last_are_mended(add, few, verify, settings, tmp_path):
    add(few)
    true = stored()
    settings.MODEL_CACHE = shutil.copytree(settings.MODEL_CACHE, tmp_path / "cache")
    weights = encoder.prepared(settings.MODEL, settings.MODEL_CACHE) / "image.weights"
    whole = weights.read_bytes()
    weights.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    for row in embeddings()[2:]:
        row.values = np.negative(np.frombuffer(row.values, "<f2")).tobytes()
        row.save()
    assert "image.weights" in verify()
    assert "in order" in verify("--repair")
    assert (weights.read_bytes(), stored()) == (whole, true)
