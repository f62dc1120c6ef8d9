"""Visitors and link holders learn nothing of where a picture was taken."""

import io
import zipfile

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from PIL import Image
from PIL.ExifTags import Base

from apps.accounts.credentials import issue_token
from apps.library.models import Collection, Words
from apps.search.models import Shortlist
from lookalike import imaging
from tests.located_pictures import CREATOR, PROFILE, drawn, located_pictures, saved, traces_in

TABLE = """path,GPSLatitude,City,notes,maker,keywords
0.jpg,48.8584,Hideaway,"-33.8568, 151.2153",Vermeer,boat;geo:lon=2.2945
1.jpg,,,cracked,Hals,
"""
SECRETS = ("48.8584", "Hideaway", "151.2153", "2.2945")


def signed_in(name, member_of=None):
    user = User.objects.create(username=name, is_staff=name == "boss")
    client = Client(headers={"Authorization": f"Bearer {issue_token(user, 'test')}"})
    client.force_login(user)
    if member_of:
        member_of.members.add(user)
    return client


def shared_link(collection, admin):
    admin.post("/c/scenes/shortlists/star", {"image": list(collection.images.values_list("pk", flat=True))})
    admin.post(Shortlist.objects.get().get_absolute_url(), {"do": "share"})
    return f"/s/{Shortlist.objects.get().link}/"


def unzipped(response):
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    return {name: archive.read(name) for name in archive.namelist() if name != "metadata.csv"}


@pytest.fixture
def catalogue(add, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for number in range(3):
        drawn(number).save(folder / f"{number}.jpg")
    (table := tmp_path / "table.csv").write_text(TABLE)
    return add(folder, metadata=table)


def test_files_have_location_only_for_members_and_admins(add, tmp_path, admin, client):
    (folder := tmp_path / "pictures").mkdir()
    for name, data in (pictures := located_pictures()).items():
        (folder / name).write_bytes(data)
    collection = add(folder)
    member, outsider = signed_in("member", collection), signed_in("outsider")
    link = shared_link(collection, admin) + "?download=zip"
    assert collection.images.readable().count() == len(pictures)

    zipped = unzipped(client.get(link))
    assert {name: traces_in(data) for name, data in zipped.items()} == {
        name.replace("odd-film.avif", "odd-film.avif.png"): [] for name in pictures
    }
    for image in collection.images.all():
        address, clean = f"{image.get_absolute_url()}original", zipped.get(image.path)
        for response in (
            client.get(address),
            outsider.get(address),
            client.get(f"/api/v1/collections/scenes/images/{image.pk}/original"),
        ):
            data = response.getvalue()
            assert data == (clean or zipped["odd-film.avif.png"])
            assert int(response["Content-Length"]) == len(data)
        assert member.get(address).getvalue() == admin.get(address).getvalue() == pictures[image.path]
        before, after = (imaging.decode(io.BytesIO(each)).pixels for each in (pictures[image.path], data))
        assert np.abs(before.astype(int) - after).mean() <= (2 if image.path == "odd.jpg" else 0)
    again = Image.open(io.BytesIO(zipped["odd.jpg"]))
    assert (again.getexif()[Base.Artist], again.info["icc_profile"]) == (CREATOR, PROFILE)

    assert unzipped(member.get(link)) == pictures
    Collection.objects.update(shows_location=True)
    assert unzipped(client.get(link)) == pictures


def test_a_file_that_can_be_neither_cleaned_nor_encoded_again_is_withheld(add, tmp_path, admin, client):
    (folder := tmp_path / "pictures").mkdir()
    huge = saved("JPEG", Image.new("L", (8200, 8000)))
    (folder / "odd.jpg").write_bytes(huge[:20] + b"Hideaway" + huge[20:])
    collection = add(folder)
    response = client.get(f"{collection.images.get().get_absolute_url()}original")
    assert (response.status_code, b"where it was taken" in response.getvalue()) == (404, True)
    assert list(unzipped(client.get(shared_link(collection, admin) + "?download=zip"))) == [
        "not-included.txt"
    ]


def test_pages_and_exports_leave_out_fields_of_location(catalogue, admin, client):
    image, link = catalogue.images.get(path="0.jpg"), shared_link(catalogue, admin)
    addresses = [image.get_absolute_url(), "/c/scenes/labels.csv", "/c/scenes/labels.json"]
    addresses += [f"{link}?download={kind}" for kind in ("csv", "json", "zip")]
    addresses += [f"/api/v1/collections/scenes/images{one}" for one in ("", f"/{image.pk}")]

    def told(asker):
        answers = [*map(asker.get, addresses), asker.post("/c/scenes/keep", {"as": "csv", "count": 3})]
        texts = [answer.getvalue().decode("latin-1") for answer in answers]
        assert all("Vermeer" in text and "boat" in text for text in texts)
        return {tuple(secret for secret in SECRETS if secret in text) for text in texts}

    assert told(client) == told(signed_in("outsider")) == {()}
    assert told(signed_in("boss")) == told(signed_in("member", catalogue)) == {SECRETS}
    assert ["GPSLatitude" in each.get("/c/scenes/").text for each in (client, admin)] == [False, True]
    Collection.objects.update(shows_location=True)
    assert told(client) == {SECRETS}


def test_filters_and_words_cannot_probe_for_location(catalogue, ask, admin, client, capsys):
    catalogue.members.add(member := User.objects.create(username="member"))
    token = {"Authorization": f"Bearer {issue_token(member, 'test')}"}

    def passing(name, text, **headers):
        return ask({"filters": {"fields": {name: text}}}, **headers).json()["total"]

    probes = [("GPSLatitude", "48.8"), ("City", "hide"), ("notes", "151.2"), ("notes", "crack")]
    assert [passing(*probe, **token) for probe in probes] == [1, 1, 1, 1]
    assert [passing(*probe) for probe in probes] == [0, 0, 0, 1]
    address = "/c/scenes/?field=City&value=hide"
    assert [each.get(address).text.count("data-id=") for each in (admin, client)] == [1, 0]

    def answers(words, **headers):
        return [ask({"text": text}, **headers).json()["results"] for text in words]

    words = ["Hideaway", "48.8584", "Vermeer Hideaway", "2.2945", "sea -Hideaway"]
    of_member, of_visitor, by_maker = answers(words, **token), answers(words), answers(["Vermeer"])
    call_command("search", "scenes", "48.8584", "--json")
    printed = capsys.readouterr().out
    Words.objects.all().delete()
    call_command("search", "scenes", "48.8584", "--json")
    assert printed != capsys.readouterr().out
    assert of_visitor == answers(words)
    assert by_maker != answers(["Vermeer"])
    assert all(known != blind for known, blind in zip(of_member, of_visitor, strict=True))
