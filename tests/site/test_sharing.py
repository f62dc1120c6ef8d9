"""How long shared links, sessions and tokens last."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import Client
from django.utils import timezone

from apps.accounts.credentials import first_admin, issue_link, issue_token
from apps.library import fulltext
from apps.library.models import Collection, Words
from apps.search.models import Shortlist

LISTS = "/api/v1/collections/empty/shortlists"


@pytest.fixture
def empty():
    return Collection.objects.create(name="empty", public=True)


@pytest.fixture
def works_after(monkeypatch):
    now = timezone.now

    def works(link, days):
        with monkeypatch.context() as patch:
            patch.setattr(timezone, "now", lambda: now() + timedelta(days=days))
            return Client().get(link).status_code == 200

    return works


def program(user):
    return Client(headers={"Authorization": f"Bearer {issue_token(user, 'test')}"})


def test_a_link_from_the_page_lasts_30_days_unless_told(empty, admin, works_after):
    page = empty.shortlists.create(owner=first_admin(), name="Best").get_absolute_url()
    admin.post(page, {"do": "share"})
    link = f"/s/{Shortlist.objects.get().link}/"
    assert [works_after(link, days) for days in (29.9, 30.1)] == [True, False]
    end = Shortlist.objects.get().link_expires
    for address in (page, link, "/c/empty/saved/"):
        assert f"until {end.day} {end:%B %Y}" in admin.get(address).text
    admin.post(page, {"do": "expire", "days": "never"})
    assert works_after(link, 5000)

    Shortlist.objects.update(link_expires=timezone.now())
    admin.post(page, {"do": "expire", "days": "7"})  # from a tab that still shows the link
    assert "expired on" in admin.get(page).text
    admin.post(page, {"do": "share", "days": "7"})
    new = f"/s/{Shortlist.objects.get().link}/"
    assert [works_after(link, 0), works_after(new, 6.9), works_after(new, 7.1)] == [False, True, False]


def test_a_link_from_the_api_lasts_30_days_unless_told(empty, works_after):
    client = program(first_admin())
    made = client.post(LISTS, {"shared": True}, "application/json").json()
    assert [works_after(made["link"], days) for days in (29.9, 30.1)] == [True, False]

    def change(**body):
        return client.patch(f"{LISTS}/{made['id']}", body, "application/json")

    assert change(shared=True).json() == made
    assert change(expires_in_days=2).json()["expires"] < made["expires"]
    assert [works_after(made["link"], days) for days in (1.9, 2.1)] == [True, False]
    assert change(expires_in_days="never").json() == made | {"expires": None}
    assert change(expires_in_days=0).status_code == 422
    assert client.post(LISTS, {"expires_in_days": 2}, "application/json").status_code == 422
    assert Shortlist.objects.count() == 1
    assert client.delete(f"{LISTS}/{made['id']}").status_code == 204
    assert not works_after(made["link"], 0)
    assert Shortlist.with_trashed.get().trashed


def test_the_upgrade_dates_old_links_and_hides_indexed_location(empty, works_after):
    empty.shortlists.create(owner=first_admin(), name="Old", link="secret")
    image = empty.images.create(path="a.jpg", size=1, modified=1, fields={"City": "Bonn", "maker": "Hals"})
    Words.objects.create(image=image, text=fulltext.document("a.jpg", ["Bonn", "Hals"]))
    for migration in ("0002_trash", "0004_words_of_location"):
        MigrationExecutor(connection).migrate([("search", migration)])
    call_command("migrate", verbosity=0)
    assert [works_after("/s/secret/", days) for days in (29.9, 30.1)] == [True, False]
    assert [len(fulltext.containing(word)) for word in ("Bonn", "Hals")] == [0, 1]
    assert len(fulltext.containing("Bonn Hals", with_location=True)) == 1


@pytest.mark.parametrize("by_the_first_release", [False, True])
def test_reactivating_a_user_revives_nothing(empty, admin, by_the_first_release):
    user, browser = User.objects.create(username="ann"), Client()
    browser.force_login(user)
    client, sign_in = program(user), issue_link(user)
    shared = client.post(LISTS, {"shared": True}, "application/json").json()["link"]

    def working():
        asked = [(browser, "/account/"), (client, LISTS), (Client(), shared), (admin, "/users/")]
        return [asker.get(address).status_code == 200 for asker, address in asked]

    admin.post(f"/users/{user.pk}/activate")  # from a stale page, which must cost her nothing
    assert working() == [True, True, True, True]
    if by_the_first_release:
        User.objects.filter(pk=user.pk).update(is_active=False)
    else:
        admin.post(f"/users/{user.pk}/deactivate")
    admin.post(f"/users/{user.pk}/activate")
    assert working() == [False, False, False, True]
    assert Client().get(sign_in).status_code == 403
    assert [each["link"] for each in program(user).get(LISTS).json()] == [None]


def test_a_stale_page_cannot_make_a_deactivated_user_an_admin(admin):
    user = User.objects.create(username="ann", is_active=False)
    assert admin.post(f"/users/{user.pk}/promote").status_code == 409
    assert not User.objects.get(username="ann").is_staff


def test_the_token_command_prints_a_token_of_the_user_or_the_first_admin(empty, capsys):
    User.objects.create(username="Ann")
    for names, status in (([], 200), (["ann"], 403)):
        call_command("token", *names)
        headers = {"Authorization": f"Bearer {capsys.readouterr().out.split()[-1]}"}
        assert Client().get("/api/v1/collections/empty/files", headers=headers).status_code == status
    with pytest.raises(SystemExit, match="no active user “bob”"):
        call_command("token", "bob")
