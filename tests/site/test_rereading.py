"""A collection of an earlier release gains what its files say, without being decoded again."""

import json
from datetime import date

import pytest

from apps.indexing import pipeline
from apps.indexing.models import Descriptor
from apps.jobs.models import Run
from apps.library.metadata.precedence import edit, set_layers
from tests.described_pictures import jpeg, listed, xmp

pytestmark = pytest.mark.usefixtures("untrained")

SAID = xmp(listed("dc:title", "Zarnowick"), listed("dc:description", "A crowd"))


@pytest.fixture
def earlier(add, folder):
    """As a release left it that read only captions, and had never met new.jpg and the JSON."""
    collection = add(folder({f"{name}.jpg": jpeg(name, xmp=SAID) for name in ("a", "disk/b")}))
    set_layers(
        collection, "embedded", {image.pk: {"caption": "A crowd"} for image in collection.images.all()}
    )
    collection.images.update(reading_version=0)
    edit(collection.images.get(path="a.jpg"), caption="Typed")
    folder(
        {"new.jpg": jpeg("new"), "disk/b.jpg.json": json.dumps({"photoTakenTime": {"timestamp": "86400"}})}
    )
    return collection


def said(collection):
    return {
        image.path: (image.caption, image.about.title, image.date) for image in collection.images.present()
    }


def assert_read_again(collection, ask):
    assert said(collection) == {
        "a.jpg": ("Typed", "Zarnowick", None),
        "disk/b.jpg": ("A crowd", "Zarnowick", date(1970, 1, 2)),
        "new.jpg": ("", "", None),
    }
    assert ask({"text": "-Zarnowick"}).json()["total"] == 1
    runs = Run.objects.count()
    pipeline.catch_up()
    assert Run.objects.count() == runs
    assert not Run.objects.exclude(state="done").exists()


def test_a_plain_import_reads_again_and_decodes_nothing(earlier, sync, ask):
    described = set(Descriptor.objects.values_list("pk", flat=True))
    previews = {
        file: file.stat().st_mtime_ns for file in earlier.storage.parents[1].glob("derived/previews/*/*")
    }
    sync(earlier)
    assert_read_again(earlier, ask)
    assert described < set(Descriptor.objects.values_list("pk", flat=True))
    assert previews
    assert previews == {file: file.stat().st_mtime_ns for file in previews}


def test_workers_do_it_by_themselves_and_wait_for_what_is_unplugged(earlier, settle, ask, tmp_path):
    def catch_up():
        pipeline.catch_up()
        pipeline.catch_up()
        imports = Run.objects.under_way().filter(title__startswith=pipeline.IMPORT).count()
        settle()
        return imports

    before, root = said(earlier), earlier.root
    root.rename(tmp_path / "away")
    assert (catch_up(), said(earlier)) == (0, before)

    (tmp_path / "away").rename(root)
    (root / "disk").rename(tmp_path / "away")
    (root / "disk").mkdir()
    pipeline.start_reindex(earlier)  # as an upgrade does
    catch_up()
    assert said(earlier)["a.jpg"] == ("Typed", "Zarnowick", None)
    assert said(earlier)["disk/b.jpg"] == before["disk/b.jpg"]
    assert catch_up() == 0

    (tmp_path / "away").rename(root / "disk")
    catch_up()
    assert_read_again(earlier, ask)
    assert Run.objects.filter(title__startswith=pipeline.IMPORT).count() == 3
