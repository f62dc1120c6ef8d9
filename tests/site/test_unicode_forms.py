"""A Mac writes "ö" as two characters. Either form of a word finds the other, and paths keep their bytes."""

import json
import unicodedata
from importlib import import_module

from django.apps import apps
from django.core.management import call_command
from django.db import connection

from apps.accounts.credentials import first_admin
from apps.library.models import Collection

API = "/api/v1/collections"


def mac(text):
    return unicodedata.normalize("NFD", text)


def test_either_form_finds_the_other(add, folder, photos, admin, api, ask, settle, untrained, capsys):
    bird, tit = mac("Vögel/Zaunkönig.jpg"), mac("Vögel/Süd/1.jpg")
    files = [bird, tit, mac("Alt/Vögel/2.jpg"), "Bär/é.jpg", mac("Bär/é.jpg")]
    table = f"path,{mac('Größe')}\nVögel/Zaunkönig.jpg,{mac('schön')}\n"
    root = folder(dict(zip(files, photos, strict=False)) | {"t.csv": table, "Vögel/Süd/1.txt": "A tit"})
    collection = add(root, name=mac("Föhr"), metadata=root / "t.csv", labels_from_folders=True)
    ids = dict(collection.images.values_list("path", "pk"))

    def found(**question):
        return {result["path"] for result in ask(question, "Föhr").json()["results"]}

    assert collection.name == "Föhr"
    for path, photo in zip(files, photos, strict=False):
        assert api.get(f"{API}/Föhr/images/{ids[path]}/original").getvalue() == photo
    for form in (str, mac):
        assert api.get(form(f"{API}/Föhr/images/{ids[bird]}")).json()["labels"] == ["Vögel"]
        assert bird in found(filters={"label": form("Vögel")})
        assert found(filters={"folder": form("Vögel")}) == {bird, tit}
        assert found(filters={"folder": form("Bär")}) == {form("Bär/é.jpg")}
        assert found(filters={"fields": {form("Größe"): form("schön")}}) == {bird}
        shelves = admin.get(form("/c/Föhr/browse/"), {"folder": form("Vögel")}).context["folders"]
        assert [shelf.name for shelf in shelves] == [mac("Vögel/Süd")]
        assert "is taken" in api.post(API, {"name": form("Föhr")}, "application/json").text
    call_command("search", mac("Föhr"), "--like", "Vögel/Zaunkönig.jpg", "--json")
    assert json.loads(capsys.readouterr().out)["results"]

    admin.post("/c/Föhr/concepts/", {"form": "rename", "old": mac("Süd"), "new": mac("Möwe")})
    admin.post("/c/Föhr/concepts/", {"form": "vocabulary", "concepts": mac("Düne\nDüne")})
    admin.post(f"/c/Föhr/images/{ids[bird]}/edit", {"labels": mac("König"), "caption": mac("Früh")})
    admin.post("/c/Föhr/shortlists/", {"name": mac("Für Jörg")})
    settle()
    collection.refresh_from_db()
    said = collection.images.filter(path__in=(bird, tit)).order_by("caption").values_list("labels", "caption")
    assert list(said) == [(["Möwe"], "A tit"), (["König"], "Früh")]
    assert (collection.vocabulary, collection.shortlists.get().name) == (["Düne"], "Für Jörg")


def test_what_was_stored_decomposed_is_composed():
    old = Collection.objects.create(name="old", renames={mac("süd"): mac("Möwe")}, vocabulary=[mac("Düne")])
    Collection.objects.create(name="Föhr")
    old.shortlists.create(owner=first_admin(), name="old")
    labels = [mac("Vögel"), "Vögel"]
    image = old.images.create(path=mac("ö.jpg"), size=1, modified=1, labels=labels, edits={"labels": labels})
    with connection.cursor() as cursor:
        for table in ("library_collection", "search_shortlist"):
            cursor.execute(f"UPDATE {table} SET name = %s WHERE name = 'old'", [mac("Föhr")])

    for operation in import_module("apps.search.migrations.0006_composed_text").Migration.operations:
        operation.code(apps, None)

    old.refresh_from_db()
    image.refresh_from_db()
    assert (old.name, old.renames, old.vocabulary) == ("Föhr 2", {"süd": "Möwe"}, ["Düne"])
    assert old.shortlists.get().name == "Föhr"
    assert (image.path, image.labels, image.edits) == (mac("ö.jpg"), ["Vögel"], {"labels": ["Vögel"]})
    assert [change.image for change in old.changes.all()] == [image.pk]
