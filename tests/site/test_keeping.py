"""Saved searches, shortlists, downloads and the rest of the API."""

import csv
import html
import io
import json
import re
import shutil
import zipfile

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from apps.accounts.credentials import first_admin, issue_token
from apps.jobs.runner import work
from apps.search.models import SavedSearch, Shortlist


@pytest.fixture
def member(unlabelled):
    unlabelled.public = False
    unlabelled.save()
    client = Client()
    client.force_login(user := User.objects.create(username="member"))
    unlabelled.members.add(user)
    return client


def test_a_saved_search_resumes_with_its_rounds_and_example(unlabelled, admin, member, scenes):
    with (scenes / "scene-003.jpg").open("rb") as picture:
        pk = unlabelled.images.first().pk
        address = admin.post(f"/c/scenes/?q=boat&round={pk}k.{pk + 1}", {"picture": picture}).url
    before = admin.get(address).text.partition('class="grid"')[2].partition("</ul>")[0]
    admin.post(address.replace("/?", "/keep?"), {"as": "search", "name": "Boats"})
    for recent in (unlabelled.storage / "examples").glob("*.png"):
        recent.unlink()
    assert before in admin.get(SavedSearch.objects.get().get_absolute_url()).text

    assert "Boats" not in member.get("/c/scenes/saved/").text
    admin.post(address.replace("/?", "/keep?"), {"as": "search", "name": "Boats", "shared": "on"})
    member.post("/c/scenes/saved/forget", {"search": SavedSearch.objects.get().pk})
    assert "Boats" in member.get("/c/scenes/saved/").text


def test_a_shared_shortlist_shows_its_own_pictures_until_it_is_revoked(unlabelled, member, client, admin):
    first, second, other = unlabelled.images.order_by("-pk")[:3]
    member.post("/c/scenes/shortlists/star", {"image": [first.pk, second.pk, 10**9]})
    shortlist = Shortlist.objects.get()
    member.post(shortlist.get_absolute_url(), {"do": "share"})
    link = f"/s/{Shortlist.objects.get().link}/"
    assert "/c/scenes/" not in client.get(link).text
    assert [client.get(f"{link}{each.pk}/preview").status_code for each in (first, other)] == [200, 404]

    second.file.unlink()
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"{link}?download=zip").getvalue()))
    assert archive.namelist() == [first.path, "metadata.csv", "not-included.txt"]
    assert archive.read(first.path) == first.file.read_bytes()
    rows = csv.DictReader(io.StringIO(archive.read("metadata.csv").decode("utf-8-sig")))
    assert [row["path"] for row in rows] == [first.path, second.path]

    unlabelled.members.clear()
    assert client.get(link).status_code == 404
    unlabelled.members.add(shortlist.owner)
    admin.post("/c/scenes/saved/forget", {"link": shortlist.pk})
    for action in ("rename", "share", "revoke"):
        member.post(shortlist.get_absolute_url(), {"do": action})
        assert client.get(link).status_code == 404


def test_results_are_exported_and_shortlisted_in_their_order(unlabelled, admin, ask):
    ranked = ask({"text": "a boat", "limit": 35}).json()["results"]
    exported = admin.post("/c/scenes/keep?q=a+boat", {"as": "json", "count": 35}).getvalue()
    assert [(row["id"], row["score"]) for row in json.loads(exported)] == [
        (each["id"], each["score"]) for each in ranked
    ]
    admin.post("/c/scenes/keep?q=a+boat", {"as": "shortlist", "count": 35})
    assert [image.pk for image in Shortlist.objects.get().images] == [each["id"] for each in ranked]


def test_a_program_makes_fills_searches_and_deletes_a_collection(scenes, tmp_path):
    client = Client(
        enforce_csrf_checks=True, headers={"Authorization": f"Bearer {issue_token(first_admin(), 'test')}"}
    )
    here = "/api/v1/collections/mine"
    assert client.post("/api/v1/collections", {"name": "mine"}, "application/json").status_code == 201
    (table := scenes / "metadata.csv").rename(tmp_path / "table.csv")
    with open(shutil.make_archive(tmp_path / "all", "zip", scenes), "rb") as archive:  # noqa: PTH123
        assert client.post(f"{here}/files", {"files": archive}).json()["state"] == "running"
    work(until_idle=True)
    client.post(
        f"{here}/metadata", {"file": SimpleUploadedFile(table.name, b"path,caption\nscene-001.jpg,=1+1")}
    )
    work(until_idle=True)
    job = client.get(f"{here}/job").json()
    assert (job["state"], job["files"]["added"], client.get(here).json()["pictures"]) == ("done", 40, 40)

    [image] = client.get(f"{here}/images?limit=1").json()["results"]
    edited = client.patch(f"{here}/images/{image['id']}", {"labels": ["boat"]}, "application/json").json()
    assert (edited["labels"], edited["caption"]) == (["boat"], "=1+1")
    assert (
        client.get(f"{here}/images/{image['id']}/original").getvalue()
        == (scenes / image["path"]).read_bytes()
    )
    shortlist = client.post(
        f"{here}/shortlists", {"add": [image["id"]], "shared": True}, "application/json"
    ).json()
    assert Client().get(shortlist["link"]).status_code == 200
    assert b",'=1+1," in client.get(f"{here}/shortlists/{shortlist['id']}/csv").getvalue()
    assert client.delete(here).status_code == 204
    assert client.get("/api/v1/collections").json() == []


def test_starring_does_not_make_the_next_page_skip(unlabelled, admin, member):
    def ids(page):
        return re.findall(r'data-id="(\d+)"', page)

    admin.post("/c/scenes/shortlists/star", {"image": unlabelled.images.first().pk})
    address = f"/c/scenes/?not_in_shortlist={Shortlist.objects.get().pk}"
    first = admin.get(address).text
    admin.post("/c/scenes/shortlists/star", {"image": ids(first)[:5]})
    more = html.unescape(re.search(r'hx-get="(\?[^"]+)"', first)[1])
    rest = admin.get(f"/c/scenes/{more}", headers={"HX-Target": "more"}).text
    assert len({*ids(first), *ids(rest)}) == 39
    assert "40 pictures" in member.get(address).text
