"""Whatever a click deletes comes back whole for 30 days, and is gone after that."""

import datetime
import re
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import F
from django.test import Client

from apps.accounts.credentials import first_admin
from apps.evaluation.models import Report
from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor
from apps.indexing.trash import kinds
from apps.jobs.chores import do_chores
from apps.library.files.writing import write_whole
from apps.library.ingest.report import tally
from apps.library.models import Collection

pytestmark = pytest.mark.usefixtures("untrained")


def ticks(client):
    form = {}
    for kind, pk in re.findall(r'type="checkbox" name="(\w+)" value="(\d+)"', client.get("/trash/").text):
        form.setdefault(kind, []).append(pk)
    return form


def labels(collection):
    return list(collection.images.order_by("path").values_list("labels", flat=True))


@pytest.fixture
def bring_back(admin, settle):
    def restore_all():
        admin.post("/trash/", ticks(admin) | {"do": "restore"})
        settle()
        assert ticks(admin) == {}

    return restore_all


@pytest.fixture
def wait(settle):
    def pass_days(days):
        for model in kinds().values():
            model.with_trashed.update(trashed=F("trashed") - datetime.timedelta(days=days))
        do_chores()
        settle()

    return pass_days


@pytest.fixture
def uploaded(upload, photos):
    table = "path,label,caption\na.jpg,dog|Car,Rex\nb.jpg,car,Beetle"
    return upload({"a.jpg": photos[0], "b.jpg": photos[1], "metadata.csv": table})


@pytest.mark.parametrize("way", ["trash", "files tab", "upload"])
def test_a_removed_upload_comes_back_whole(uploaded, admin, settle, upload, photos, bring_back, way):
    image = uploaded.images.get(path="a.jpg")
    admin.post("/c/scenes/shortlists/star", {"image": image.pk})
    admin.post(f"/c/scenes/remove?image={image.pk}")
    settle()
    assert image.pk not in live_generation(uploaded).index
    if way == "trash":
        assert admin.get(re.search(r"/trash/\d+/thumbnail", admin.get("/trash/").text)[0]).status_code == 200
        bring_back()
    elif way == "upload":
        upload({"a.jpg": photos[0]})
    else:
        admin.post("/c/scenes/files/", {"restore": ""})
        settle()
    assert image.pk in live_generation(uploaded).index
    assert [each.caption for each in uploaded.shortlists.get().images] == ["Rex"]
    assert admin.get(f"{image.get_absolute_url()}original").getvalue() == photos[0]
    assert (tally(uploaded)["added"], tally(uploaded)["duplicate"]) == (2, 0)


def test_a_picture_is_erased_after_30_days_and_can_be_uploaded_anew(uploaded, admin, wait, upload, photos):
    image = uploaded.images.get(path="a.jpg")
    admin.post(f"/c/scenes/remove?image={image.pk}")
    wait(29)
    assert (image.file.exists(), len(ticks(admin))) == (True, 1)
    wait(1)
    assert (image.file.exists(), ticks(admin)) == (False, {})
    assert not Descriptor.objects.filter(digest=image.digest).exists()
    assert "Put them back" not in admin.get("/c/scenes/files/?outcome=skipped").text
    upload({"a.jpg": photos[0]})
    assert image.pk in live_generation(uploaded).index


def test_a_folders_file_is_never_erased_and_a_forgotten_one_may_return(
    add, sync, folder, photos, admin, wait
):
    collection = add(root := folder({f"{at}.jpg": photos[at] for at in range(4)}))
    first, second, third, _ = collection.images.order_by("path")
    admin.post(f"/c/scenes/remove?image={first.pk}")
    for image in (second, third):
        image.file.unlink()
    sync(collection)
    admin.post("/c/scenes/files/")
    assert (tally(collection)["missing"], len(ticks(admin)["removal"])) == (0, 3)
    folder({"back.jpg": photos[1]})
    sync(collection)
    wait(30)
    sync(collection)
    assert (root / "0.jpg").exists()
    assert dict(collection.images.filter(pk__lte=third.pk).values_list("pk", "presence")) == {
        first.pk: "removed",
        second.pk: "present",
    }


def test_an_empty_name_drops_nothing(uploaded, admin):
    refusal = admin.post("/c/scenes/concepts/", {"form": "rename", "old": "dog", "new": " "})
    assert (refusal.status_code, labels(uploaded)[0]) == (400, ["Car", "dog"])


def test_a_dropped_label_can_be_typed_again_and_brought_back(uploaded, admin, sync, bring_back):
    first, second = uploaded.images.order_by("path")
    admin.post("/c/scenes/concepts/", {"form": "drop", "old": "car"})
    sync(uploaded)
    assert labels(uploaded) == [["dog"], []]
    admin.post(f"{first.get_absolute_url()}edit", {"labels": "puppy", "caption": "Rex"})
    admin.post(f"{second.get_absolute_url()}edit", {"labels": "car", "caption": "Beetle"})
    assert labels(uploaded) == [["puppy"], ["car"]]
    bring_back()
    assert labels(uploaded) == [["Car", "puppy"], ["car"]]


def test_merging_two_labels_can_be_undone(uploaded, admin):
    admin.post("/c/scenes/concepts/", {"form": "rename", "old": "dog", "new": "Car"})
    assert labels(uploaded) == [["Car"], ["Car"]]
    admin.post("/c/scenes/concepts/", {"undo": "dog"})
    assert labels(uploaded) == [["Car", "dog"], ["Car"]]


def test_a_label_that_the_first_release_dropped_is_in_the_trash(uploaded, sync, bring_back):
    Collection.objects.update(renames={"car": ""})
    uploaded.images.update(labels=[])
    import_module("apps.library.migrations.0008_dropped_labels").trash_dropped_labels(
        apps, connection.schema_editor()
    )
    assert Collection.objects.get().renames == {}
    bring_back()
    assert labels(uploaded) == [["Car", "dog"], ["Car"]]


@pytest.mark.parametrize("name", ["Bird", " bird ", "DOG"])
def test_teaching_replaces_no_concept_of_everybodys(add, folder, photos, admin, name):
    collection = add(folder({"a.jpg": photos[0], "b.jpg": photos[1]}))
    picks = ".".join(f"{image.pk}l" for image in collection.images.all())
    refusal = admin.post(f"/c/scenes/keep?round={picks}", {"as": "concept", "name": name})
    assert (refusal.status_code, collection.taught.count()) == (400, 0)


def test_a_concept_comes_back_beside_its_successor(uploaded, admin, bring_back):
    lesson = {"name": "mine", "positives": [image.pk for image in uploaded.images.all()], "negatives": []}
    admin.post("/c/scenes/saved/forget", {"concept": uploaded.taught.create(**lesson).pk})
    uploaded.taught.create(**lesson)
    bring_back()
    assert live_generation(uploaded).labelling.taught.names == ["mine 2", "mine"]


def test_a_report_comes_back_with_its_files_until_it_is_deleted_for_good(admin, bring_back, settle):
    report = Report.objects.create(title="features.mat")
    write_whole(report.storage / "features.mat", b"1")
    admin.post(f"/reports/{report.pk}/delete")
    assert admin.get(report.get_absolute_url()).status_code == 404
    bring_back()
    assert (admin.get(report.get_absolute_url()).status_code, report.storage.exists()) == (200, True)
    admin.post(f"/reports/{report.pk}/delete")
    assert "cannot be undone" in admin.post("/trash/", ticks(admin) | {"do": "ask"}).text
    admin.post("/trash/", ticks(admin) | {"do": "erase"})
    settle()
    assert (Report.with_trashed.count(), report.storage.exists()) == (0, False)


def test_a_collection_comes_back_beside_its_namesake_or_goes_for_good(
    uploaded, admin, ask, bring_back, wait, settings
):
    write_whole(Report.objects.create(collection=uploaded).storage / "searcher.npz", b"1")
    admin.post("/c/scenes/delete")
    assert ask({}).status_code == 404
    Collection.objects.create(name="scenes")
    bring_back()
    assert ask({"text": "Rex"}, "scenes 2").json()["results"][0]["path"] == "a.jpg"
    admin.post("/c/scenes 2/delete")
    wait(30)
    assert [each.name for each in Collection.with_trashed.all()] == ["scenes"]
    assert not [file for file in settings.DATA_FOLDER.glob("originals/**/*") if file.is_file()]


def test_people_see_and_restore_only_their_own(uploaded, admin):
    (member := Client()).force_login(user := User.objects.create(username="member"))
    for owner in (user, first_admin()):
        uploaded.shortlists.create(owner=owner, name=f"{owner}'s").trash()
    admin.post(f"/c/scenes/remove?image={uploaded.images.first().pk}")
    admins = ticks(admin)
    assert {kind: len(pks) for kind, pks in admins.items()} == {"shortlist": 1, "removal": 1}
    assert list(ticks(member)) == ["shortlist"]
    assert ticks(member)["shortlist"] != admins["shortlist"]
    for action in ("erase", "restore"):
        member.post("/trash/", admins | {"do": action})
    assert ticks(admin) == admins
    Collection.objects.update(public=False)
    assert ticks(member) == {}


def test_a_new_upload_under_an_erased_name_is_shown_and_inherits_nothing(upload, photos, admin, wait):
    collection = upload({"a.jpg": photos[0], "a.txt": "Private", "b.jpg": photos[1]})
    admin.post(f"/c/scenes/remove?image={collection.images.get(path='a.jpg').pk}")
    wait(30)
    upload({"a.jpg": photos[0] + b"\0"})
    assert dict(collection.images.readable().values_list("path", "caption")) == {"a.jpg": "", "b.jpg": ""}


def test_a_name_that_is_read_as_another_cannot_be_a_new_name(uploaded, admin):
    for old, new, status in (("dog", "hound", 302), ("car", "dog", 400), ("hound", "dog", 302)):
        assert (
            admin.post("/c/scenes/concepts/", {"form": "rename", "old": old, "new": new}).status_code
            == status
        )
    assert labels(uploaded) == [["Car", "dog"], ["Car"]]
