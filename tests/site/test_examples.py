"""How much room uploaded examples take, and for how long."""

import io
import os
import shutil
import time
from dataclasses import replace

import pytest
from PIL import Image

from apps.jobs.chores import do_chores
from apps.search.models import SavedSearch
from apps.search.query import examples
from tests.located_pictures import drawn, saved


@pytest.fixture
def few(add, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for number in range(3):
        drawn(number).save(folder / f"{number}.jpg")
    return add(folder)


def upload(client, seed, size=(96, 64)):
    return client.post("/c/scenes/", {"picture": io.BytesIO(saved("JPEG", drawn(seed).resize(size)))}).url


def is_there(client, address):
    return 'alt="An example"' in client.get(address).text


def stored(folder):
    return [file for file in folder.rglob("*.png") if "examples" in file.parts]


def test_a_visitors_example_is_small_is_no_original_and_expires(few, client, admin, settings):
    visitors = upload(client, 1, (1600, 1200))
    assert stored(few.storage) == []
    assert [Image.open(file).size for file in stored(settings.DATA_FOLDER)] == [(1024, 768)]
    users = upload(admin, 2)
    for days, there in ((0.9, [True, True]), (1.1, [False, True]), (30.1, [False, False])):
        for file in stored(settings.DATA_FOLDER):
            os.utime(file, (then := time.time() - days * 86400, then))
        do_chores()
        assert [is_there(client, address) for address in (visitors, users)] == there


def test_visitors_push_out_only_each_others_examples(few, client, admin, monkeypatch):
    monkeypatch.setattr(examples, "OF_VISITORS", replace(examples.OF_VISITORS, budget=250_000))
    addresses = [upload(admin, 0), *(upload(client, seed) for seed in (1, 2, 3))]
    assert [is_there(client, address) for address in addresses] == [True, False, True, True]


def test_a_replaced_or_deleted_search_holds_its_examples_until_it_is_erased(few, admin, settings):
    first, second = upload(admin, 1), upload(admin, 2)
    for address, name in ((first, "Boats"), (second, "Boats"), (second, "Boats"), (second, "Ships")):
        admin.post(address.replace("/?", "/keep?"), {"as": "search", "name": name})
    assert "in the trash" in admin.get("/c/scenes/saved/").text
    old, boats, ships = SavedSearch.with_trashed.order_by("pk")
    assert (old.get_absolute_url(), bool(old.trashed), boats.trashed) == (first, True, None)
    assert (
        "“Boats” is in the trash"
        in admin.post("/c/scenes/saved/forget", {"search": boats.pk}, follow=True).text
    )
    do_chores()
    for search, left in ((old, 2), (boats, 1), (ships, 1)):
        assert (len(stored(settings.DATA_FOLDER)), is_there(admin, search.get_absolute_url())) == (left, True)
        search.erase()
    assert stored(settings.DATA_FOLDER) == []


def test_examples_of_the_first_release_leave_the_originals(few, client, settings):
    address = upload(client, 1)
    (folder := few.storage / "examples" / "saved").mkdir(parents=True)
    [file] = stored(settings.DATA_FOLDER)
    shutil.copy(file, folder / f"{'0' * 32}.png")  # of a search that was deleted
    file.rename(folder.parent / file.name[-36:])
    do_chores()
    assert (stored(few.storage), is_there(client, address)) == ([], True)
