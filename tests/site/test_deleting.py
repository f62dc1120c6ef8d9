"""Deleting a collection, and forgetting content that none holds."""

from contextlib import nullcontext

import pytest

from apps.indexing import deleting
from apps.indexing.deleting import delete_collection
from apps.indexing.extract import describing, descriptors
from apps.indexing.models import Descriptor
from apps.indexing.pipeline import start_reindex
from apps.jobs import queue
from apps.jobs.models import Run, Unwanted
from apps.jobs.runner import work, work_once
from apps.library import removal
from apps.library.files.writing import write_whole
from apps.library.ingest.scanning import scan
from apps.library.ingest.sources import named_collection, point_at
from apps.library.models import Collection, Image, Removal, Words
from apps.search.keeping.shortlists import add_images, share
from apps.search.models import Entry
from apps.upkeep.checks import deletion_faults


def derived_files(settings):
    return [
        file for file in settings.DATA_FOLDER.rglob("*") if file.suffix in (".jpg", ".npy", ".safetensors")
    ]


def test_a_large_collection_goes_at_once_and_is_cleared_away_later(
    unlabelled, admin, api, ask, settings, monkeypatch, django_user_model
):
    for module in (deleting, removal):
        monkeypatch.setattr(module, "DELETED_AT_ONCE", 15)
    shortlist = unlabelled.shortlists.create(owner=django_user_model.objects.get(), name="Best")
    add_images(shortlist, [unlabelled.images.first().pk])
    share(shortlist)

    api.delete("/api/v1/collections/scenes?for_good=true")
    work_once()
    assert Image.objects.count() == 40
    assert "/c/scenes/" not in admin.get("/").text
    assert ask({}).status_code == admin.get(f"/s/{shortlist.link}/").status_code == 404
    assert admin.get("/jobs/").text.count("Delete scenes") == 1
    namesake = Collection.objects.create(name="scenes")

    work(until_idle=True)
    assert list(Collection.with_trashed.all()) == [namesake]
    assert not any(model.objects.exists() for model in (Image, Words, Entry, Descriptor))
    assert not derived_files(settings)


def test_clearing_waits_for_a_job_that_is_still_writing(unlabelled, settings):
    start_reindex(unlabelled)
    job = queue.claim("busy")
    delete_collection(unlabelled)
    assert queue.next_jobs() == []
    write_whole(unlabelled.root / "late.jpg", b"")
    queue.release(job, crashed=False)
    work(until_idle=True)
    assert not derived_files(settings)
    assert not Collection.with_trashed.exists()


def test_verify_finishes_a_deletion_that_was_cancelled(unlabelled, settings, monkeypatch):
    monkeypatch.setattr(deleting, "DELETED_AT_ONCE", 15)
    delete_collection(unlabelled)
    assert not list(deletion_faults())
    queue.cancel(Run.objects.get())
    (fault,) = deletion_faults()
    assert "40 pictures" in fault.text
    fault.mend()
    assert (list(deletion_faults()), derived_files(settings)) == ([], [])


@pytest.mark.parametrize("stopped", [False, True])
def test_a_batch_that_outlives_its_collection_leaves_nothing(scenes, settings, stopped):
    point_at(collection := named_collection("scenes"), scenes)
    scan(collection)

    def report(done, total):
        if done == 3:
            assert derived_files(settings)
            delete_collection(collection)
            if stopped:
                raise Unwanted

    with pytest.raises(Unwanted) if stopped else nullcontext():
        describing.describe(list(collection.images.all()[:6]), None, report)
    assert not derived_files(settings)
    assert not Descriptor.objects.exists()


@pytest.mark.parametrize("at_once", [1, 7, 1000])
def test_only_content_that_no_collection_holds_is_forgotten(unlabelled, monkeypatch, at_once):
    monkeypatch.setattr(descriptors, "LOOKED_AT_ONCE", at_once)
    images = list(unlabelled.images.order_by("digest"))
    twins = Collection.objects.create(name="twins")
    twins.images.create(path="twin.jpg", size=0, modified=0, digest=images[1].digest)
    removal.remove_images(unlabelled, [images[1].pk, images[2].pk, images[4].pk])
    Removal.with_trashed.exclude(image=images[4]).delete()
    unlabelled.images.filter(pk__in=[images[at].pk for at in (0, 3, 20, 39)]).delete()
    descriptors.forget_unused()
    kept = set(Descriptor.objects.values_list("digest", flat=True))
    assert [at for at, image in enumerate(images) if image.digest not in kept] == [0, 2, 3, 20, 39]
