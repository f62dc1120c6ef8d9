"""The filters for tone, folder and dates, and what their inputs offer."""

import re
import unicodedata
from html import unescape

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test.utils import CaptureQueriesContext

from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor
from apps.indexing.pipeline import start_reindex
from apps.indexing.publishing import publish
from apps.library.models import Image
from tests.drawings import jpeg, photo
from tests.tones import bird_in_snow, toned

KOELN = unicodedata.normalize("NFD", "Köln")


def found(ask, name="scenes", **filters):
    answer = ask({"filters": filters, "limit": 100}, name)
    assert answer.status_code == 200, answer.text
    return sorted(each["path"] for each in answer.json()["results"])


def offered(page, name):
    listed = re.search(f'<datalist id="{name}">(.*?)</datalist>', page)
    return listed and [unescape(value) for value in re.findall('value="(.*?)"', listed[1])]


def test_an_upgrade_judges_tones_again_without_the_originals(add, folder, settle, ask):
    files = {"bird.jpg": jpeg(bird_in_snow()), "print.jpg": jpeg(toned(photo(), "cyanotype"))}
    first, second = add(folder(files)), add(folder(files), name="twin")
    Image.objects.update(monochrome=False)
    Image.objects.filter(path="bird.jpg").update(monochrome=True)
    for each in (first, second):
        publish(each)
    described = set(Descriptor.objects.values_list("pk"))
    assert found(ask, tone="monochrome") == found(ask, "twin", tone="monochrome") == ["bird.jpg"]

    executor = MigrationExecutor(connection)  # this one alone, since the next would drop the indexes
    migration = executor.loader.get_migration("indexing", "0007_tones")
    with connection.schema_editor() as editor:
        migration.apply(executor.loader.project_state(), editor)
    second.root.rename(second.root.with_name("unplugged"))
    start_reindex(first)
    settle()
    assert found(ask, tone="monochrome") == found(ask, "twin", tone="monochrome") == ["print.jpg"]
    assert found(ask, tone="colour") == ["bird.jpg"]
    assert set(Descriptor.objects.values_list("pk")) == described


def test_folders_are_offered_and_found_however_they_are_typed(add, sync, folder, photos, ask, client):
    dom, ring, raw, old_raw, shouted, odd, _ = paths = [
        *(f"2019/{KOELN}/dom.jpg", "2020/Köln/Süd/ring.jpg", "raw/a.jpg", "2019/raw/b.jpg", "RAW/c.jpg"),
        *('<b> & "50%"/d.jpg', "top.jpg"),
    ]
    collection = add(folder(dict(zip(paths, photos, strict=False))))
    for typed, wanted in {
        "raw": [raw],
        "/RAW/": [shouted],
        "Raw": [old_raw, shouted, raw],
        "2019\\raw": [old_raw],
        "2019/köln": [dom],
        " KÖLN ": [dom, ring],
        f"{KOELN}\\süd\\": [ring],
        '<B> & "50%"': [odd],
    }.items():
        assert found(ask, folder=typed) == wanted, typed
    for typed, nearest in {
        "Koln": f"“2019/{KOELN}”, “2020/Köln”",
        "019/raw": "raw”",
        "top.jpg": "“2019”",
    }.items():
        answer = ask({"filters": {"folder": typed}})
        assert answer.json()["total"] == 0
        assert nearest in str(answer.json()).partition("The nearest")[2]
    assert "No folder is called “öl”" in client.get("/c/scenes/?q=boat&folder=öl").text

    with CaptureQueriesContext(connection) as queries:
        folders = offered(client.get("/c/scenes/").text, "folders")
    assert not [each for each in queries if "RTRIM" in each["sql"]]
    assert folders[:6] == ["2019", f"2019/{KOELN}", "2019/raw", "2020", "2020/Köln", "2020/Köln/Süd"]
    assert set(folders[6:]) == {'<b> & "50%"', "raw", "RAW"}

    (collection.root / "2020").rename(collection.root / "Later")
    sync(collection)
    assert found(ask, folder="later") == ["Later/Köln/Süd/ring.jpg"]
    assert ask({"filters": {"folder": "2020"}}).json()["total"] == 0
    assert "Later/Köln" in offered(client.get("/c/scenes/").text, "folders")


def test_inputs_offer_only_what_can_be_met(add, folder, photos, client, ask):
    generation = live_generation(add(folder({f"{at}.jpg": photos[at] for at in range(2)})))
    generation.counts[:] = [1] * 20 + [0] * (len(generation.counts) - 20)
    page = client.get("/c/scenes/").text
    assert offered(page, "labels") == sorted(generation.concepts[:20], key=str.casefold)
    assert offered(page, "folders") is None
    assert (page.count('max="9999-12-31"'), page.count('max="10000000"')) == (2, 2)
    assert "has no folders" in ask({"filters": {"folder": "a"}}).text

    page = client.get("/c/scenes/?q=boat&date_from=2021-01-01&date_to=2020-01-01").text
    assert "“from” (2021-01-01) is after “until” (2020-01-01)" in page
    assert 'value="boat"' in page
    assert found(ask, date_from="2020-01-01", date_to="2020-01-01") == []
