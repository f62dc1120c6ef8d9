"""What the first release stored of duplicates and of transparent artwork, after an upgrade."""

import numpy as np
import pytest
from django.core.management import call_command
from django.db import connection

from apps.indexing.derive.duplicates import grouping
from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor, LiveIndex
from apps.indexing.pipeline import start_reindex
from lookalike.duplicates import Match
from tests.drawings import jpeg, logo, opened, photo, png, resized


@pytest.fixture
def add_as_before(add, folder, monkeypatch):
    """Indexes files as that release did, lets a person tell two `apart`, and migrates.

    Returns the collection, and the index that it had.
    """

    def add_and_upgrade(files, apart=()):
        with monkeypatch.context() as earlier:
            earlier.setattr("apps.indexing.derive.duplicates.grouping.METHOD", 1)
            earlier.setattr(
                "apps.indexing.derive.duplicates.verdicts.verify",
                lambda pairs, *_, **__: np.ones(len(pairs), bool),
            )
            earlier.setattr("apps.indexing.derive.duplicates.verdicts.compare", lambda *_: Match(0, 0))
            earlier.setattr("apps.indexing.extract.describing.read_for_index", lambda read, file: read(file))
            earlier.setattr("lookalike.imaging.decoding.backdrop_for", lambda *_: 255)
            collection = add(folder(files))
        digests = dict(collection.images.values_list("path", "digest"))
        before = live_generation(collection)
        LiveIndex.objects.all().delete()
        call_command("migrate", "indexing", "0002", verbosity=0)
        with connection.cursor() as cursor:
            for paths, same in ((list(files)[:2], True), (apart, False)):
                pair = "".join(sorted(digests[path][:32] for path in paths))
                if pair:
                    cursor.execute("INSERT INTO indexing_likeness (pair, same) VALUES (%s, %s)", [pair, same])
        call_command("migrate", verbosity=0)
        return collection, before

    return add_and_upgrade


def groups(admin):
    return admin.get("/api/v1/collections/scenes/duplicates").json()["groups"]


def test_the_machine_thinks_again_once_it_has_the_originals_and_people_need_not(add_as_before, settle, admin):
    files = {"colour.jpg": jpeg(photo()), "grey.jpg": jpeg(photo().convert("L"))}
    files |= {"small.jpg": jpeg(resized(photo(), 0.5)), "x.jpg": jpeg(photo(1)), "y.jpg": jpeg(photo(1), 50)}
    collection, before = add_as_before(files, apart=["x.jpg", "y.jpg"])
    grouped = collection.images.filter(pk__in=before.index.ids[before.copies[0]].tolist())
    assert {"colour.jpg", "grey.jpg"} <= {image.path for image in grouped}

    def reindexed():
        start_reindex(collection)
        settle()
        return groups(admin)

    unplugged = collection.root.rename(collection.root.with_name("unplugged"))
    assert reindexed() == []
    unplugged.rename(collection.root)
    assert reindexed() == [["colour.jpg", "small.jpg"]]
    [parted] = grouping.parted(collection)
    grouping.rejoin(parted)
    assert reindexed() == [["colour.jpg", "small.jpg"], ["x.jpg", "y.jpg"]]


def test_blank_logos_are_described_again_and_nothing_else_is(add_as_before, sync, admin):
    collection, before = add_as_before(
        {"3.png": png(logo(3)), "4.png": png(logo(4)), "dark.png": png(logo(5, "navy"))}
    )
    first, _, dark = collection.images.order_by("path")
    marks = ["on-white", "tone-in-doubt"]
    kept = set(Descriptor.objects.filter(digest=dark.digest).exclude(kind__in=marks).values_list("pk"))
    assert np.array_equal(*before.index.vectors[:2])
    assert sync(collection).error == ""
    assert not np.array_equal(*live_generation(collection).index.vectors[:2])
    assert opened(admin.get(first.thumbnail_url).getvalue()).getpixel((0, 0)) == (48, 48, 48)
    assert set(Descriptor.objects.filter(digest=dark.digest).values_list("pk")) == kept
