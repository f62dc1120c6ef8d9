import re
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from apps.accounts.credentials import first_admin, issue_token, token_owner
from apps.accounts.models import ApiToken, PasswordGuess
from apps.accounts.passwords import PER_ACCOUNT, PER_ADDRESS, WINDOW
from apps.accounts.rate import Tally
from apps.jobs import queue

PASSWORD = "teal and orange"


@pytest.fixture
def member():
    return User.objects.create_user("member", password=PASSWORD)


def sign_in(client, name="member", password=PASSWORD, address="192.0.2.1"):
    return client.post("/sign-in/", {"username": name, "password": password}, REMOTE_ADDR=address)


def set_password(client, new, **more):
    return client.post("/account/password/", {"new_password1": new, "new_password2": new, **more}).text


def link_in(response):
    return re.search(r"http://testserver(/invitation/[\w-]+)", response.text)[1]


def test_an_invited_user_chooses_a_password_and_signs_in_with_it(admin, client):
    link = link_in(admin.post("/users/", {"username": "Newcomer"}))
    assert "taken" in admin.post("/users/", {"username": "newcomer"}).text
    assert Client().get(link).status_code == 200  # a chat program's preview
    assert client.post(link).url == "/account/password/"
    assert Client().post(link).status_code == 403
    assert "too common" in set_password(client, "password123")
    assert "is saved" in set_password(client, PASSWORD)
    assert sign_in(Client(), "newcomer").url == "/"
    assert not User.objects.get(username="Newcomer").is_staff


def test_changing_a_password_takes_the_old_one_or_a_link(admin, member, client):
    sign_in(client)
    assert "not your current" in set_password(client, "another long one", current="wrong")
    assert "is saved" in set_password(client, "another long one", current=PASSWORD)
    forgetful = Client()
    forgetful.post(link_in(admin.post(f"/users/{member.pk}/link")))
    assert "is saved" in set_password(forgetful, "a third long one")
    assert "is saved" not in set_password(forgetful, "a fourth long one")
    assert client.get("/account/").status_code == 302


def test_only_admins_manage(member, client):
    issue_token(first_admin(), "theirs")
    run = queue.start("a", [])
    actions = [
        f"/users/{member.pk}/{verb}" for verb in ("link", "promote", "demote", "activate", "deactivate")
    ]
    actions += [f"/users/tokens/{ApiToken.objects.get().pk}/revoke", "/users/", "/jobs/"]
    actions += [f"/jobs/{run.pk}/cancel", f"/jobs/{run.pk}/retry"]
    assert {client.post(url).url for url in actions} == {"/sign-in/"}
    sign_in(client)
    assert {client.post(url).status_code for url in actions} == {403}
    assert "This is for admins" in client.get("/users/").text


def test_the_last_admin_stays(admin, member):
    me = first_admin()
    assert [admin.post(f"/users/{me.pk}/{verb}").status_code for verb in ("demote", "deactivate")] == [
        409,
        409,
    ]
    admin.post(f"/users/{member.pk}/promote")
    admin.post(f"/users/{me.pk}/demote")
    assert first_admin() == member


def test_deactivating_shuts_every_way_in(admin, member, client):
    sign_in(client)
    token, link = issue_token(member, "notebook"), link_in(admin.post(f"/users/{member.pk}/link"))
    admin.post(f"/users/{member.pk}/deactivate")
    assert client.get("/account/").status_code == 302
    assert "is wrong" in sign_in(Client()).text
    assert token_owner(token) is None
    admin.post(f"/users/{member.pk}/activate")
    assert (sign_in(Client()).status_code, Client().post(link).status_code) == (302, 403)


def test_an_admin_revokes_anybodys_token(admin, member):
    token = issue_token(member, "notebook")
    assert "notebook" in admin.get("/users/").text
    admin.post(f"/users/tokens/{ApiToken.objects.get().pk}/revoke")
    assert token_owner(token) is None


def test_the_link_command_signs_in_the_user_named(member, client, capsys):
    call_command("link", "member", site="")
    client.get(capsys.readouterr().out.strip())
    assert "Signed in as member" in client.get("/account/").text
    with pytest.raises(SystemExit, match="no active user"):
        call_command("link", "absent")


def test_guesses_at_an_account_are_throttled_from_any_address(member):
    for number in range(PER_ACCOUNT):
        assert sign_in(Client(), "MEMBER", "wrong", f"192.0.2.{number}").status_code == 200
    refused = sign_in(Client(), address="198.51.100.1")
    assert (refused.status_code, refused["Retry-After"]) == (429, "900")
    PasswordGuess.objects.update(created=timezone.now() - WINDOW - timedelta(seconds=1))
    assert sign_in(Client()).status_code == 302


def test_guesses_from_an_address_are_throttled_for_any_account(member, client):
    for number in range(PER_ADDRESS):
        sign_in(client, f"name{number}", address=f"2001:db8::{number}")
    assert sign_in(client, address="2001:db8::ffff").status_code == 429
    assert sign_in(client).status_code == 302


def statuses(client, url="/", **request):
    return [client.get(url, **request).status_code for _ in range(3)]


def test_only_strangers_are_rate_limited(settings, client, admin):
    settings.ANONYMOUS_RATE = 2
    afar = {"REMOTE_ADDR": "192.0.2.1"}
    assert statuses(client, "/sign-in/", **afar) == [200, 200, 429]
    assert 0 < int(client.get("/", headers={"Authorization": "Bearer guess"}, **afar)["Retry-After"]) <= 60
    bearer = {"Authorization": f"Bearer {issue_token(first_admin(), 'script')}"}
    for allowed in (
        statuses(client),
        statuses(admin, **afar),
        statuses(client, headers=bearer, **afar),
        statuses(client, "/healthz", **afar),
        statuses(client, "/static/css/base.css", **afar),
    ):
        assert allowed == [200] * 3


def test_the_limit_starts_afresh_each_minute(settings):
    settings.ANONYMOUS_RATE, tally = 1, Tally()
    assert [tally.wait("a", now) for now in (100, 115, 160)] == [0, 45, 0]


def test_forwarded_addresses_are_believed_from_the_proxy_alone(settings, client):
    def counted_as(peer, header):
        client.post(
            "/sign-in/", {"username": "x", "password": "x"}, REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=header
        )
        return PasswordGuess.objects.latest("pk").address

    assert counted_as("127.0.0.1", "192.0.2.1") == "127.0.0.1"
    settings.PROXIES = [ip_network("127.0.0.0/8")]
    assert counted_as("127.0.0.1", "203.0.113.9, 192.0.2.1") == "192.0.2.1"
    assert counted_as("198.51.100.1", "192.0.2.1") == "198.51.100.1"
    assert counted_as("127.0.0.1", "nonsense") == "127.0.0.1"
    settings.ANONYMOUS_RATE = 1
    assert statuses(Client()) == [200, 429, 429]


def test_nul_in_an_address_is_refused(client):
    assert client.get("/c/a%00b/").status_code == 400


@pytest.mark.parametrize(
    ("referrer", "onward"),
    [
        ("http://testserver/c/a%20b/?q=boat&like=7", "/c/a%20b/?q=boat&like=7"),
        ("http://elsewhere.example/c/a/", "/"),
        ("http://testserver//elsewhere.example/", "/"),
        ("http://[", "/"),
        ("", "/"),
    ],
)
def test_signing_in_leads_back_to_the_page_before(member, client, referrer, onward):
    action = re.search('action="(.*?)"', client.get("/sign-in/", headers={"Referer": referrer}).text)[1]
    assert client.post(f"/sign-in/{action}", {"username": "member", "password": PASSWORD}).url == onward


def test_an_admins_page_is_reached_after_signing_in(member, client):
    assert client.post(client.get("/jobs/").url, {"username": "member", "password": PASSWORD}).url == "/jobs/"


def test_a_member_with_nothing_shared_is_not_asked_to_sign_in(member, client):
    sign_in(client)
    home = client.get("/").text
    assert "Ask an admin to share" in home
    assert "Sign in" not in home
