import re
from datetime import timedelta

from django.test import Client
from django.urls import get_resolver, reverse
from django.utils import timezone

from apps.accounts.credentials import first_admin, issue_link, token_owner
from apps.accounts.models import ApiToken, SignInLink
from apps.jobs.models import Run
from apps.library.models import Collection
from apps.search.examples import keep_example


def collection_urls(collection):
    """Every address that takes a collection's name."""
    image = collection.images.first()
    with image.file.open("rb") as stream:
        values = {"name": collection.name, "pk": image.pk, "key": keep_example(collection, stream)}
    routes = get_resolver().reverse_dict
    parameters = {name: routes[name][0][0][1] for name in routes if isinstance(name, str)}
    return {
        name: reverse(name, kwargs={key: values[key] for key in keys})
        for name, keys in parameters.items()
        if "name" in keys
    }


def test_a_visitor_gets_nothing_of_a_private_collection(add, scenes, client, admin):
    urls = collection_urls(add(scenes, name="secret", public=False))
    assert len(urls) >= 12
    for url in urls.values():
        assert admin.get(url).status_code in (200, 405) or "/clusters/" in url, url
        for response in (client.get(url), client.post(url)):
            assert response.status_code in (404, 405) or response.url == "/sign-in/", url
    assert "secret" not in client.get("/").text


def test_a_public_collection_is_no_way_into_a_private_one(add, scenes, client):
    secret = add(scenes, name="secret", public=False).images.first()
    add(scenes, name="open")
    assert client.get(f"/c/open/images/{secret.pk}/thumbnail").status_code == 404
    assert f"/images/{secret.pk}/" not in client.get(f"/c/open/?round={secret.pk}").text


def test_a_visitor_changes_nothing(unlabelled, client):
    runs = Run.objects.count()
    for url in ["/upload/", "/sample/", "/c/scenes/manage/", "/c/scenes/rescan", "/c/scenes/delete"]:
        assert client.post(url).url == "/sign-in/"
    assert (Collection.objects.count(), Run.objects.count()) == (1, runs)


def test_a_link_signs_in_once_and_there_is_no_password(client):
    link = issue_link(first_admin())
    assert client.get(f"{link}?next=//elsewhere.example").url == "/"
    assert client.get("/account/").status_code == 200
    assert Client().get(link).status_code == 403
    assert not first_admin().has_usable_password()


def test_old_and_replaced_links_are_refused(client):
    replaced, old = issue_link(first_admin()), issue_link(first_admin())
    assert client.get(replaced).status_code == 403
    SignInLink.objects.update(created=timezone.now() - timedelta(days=2))
    assert client.get(old).status_code == 403


def test_a_token_is_shown_once_and_can_be_revoked(admin):
    secret = re.search(r"lk_[\w-]+", admin.post("/account/", {"name": "notebook"}).text)[0]
    assert token_owner(secret) == first_admin()
    assert secret not in admin.get("/account/").text
    admin.post(f"/account/tokens/{ApiToken.objects.get().pk}/revoke")
    assert token_owner(secret) is None
