import itertools
import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import get_resolver, reverse

from apps.accounts.credentials import first_admin, issue_token
from apps.evaluation.models import Report
from apps.jobs.models import Run
from apps.library.models import Collection
from apps.search.api import api
from apps.search.query.examples import keep_example

FOR_MEMBERS = {
    "search",
    "status",
    "image",
    "thumbnail",
    "preview",
    "original",
    "name_map",
    "more_like",
    "example",
    "clusters",
    "cluster_sheet",
    *("crop", "browse", "duplicates", "keep", "saved", "labels_csv", "labels_json", "study"),
    *("paths", "sidecars", "pick"),
}
REDIRECTS = {"more_like", "pick"}
OWN_THINGS = {"star", "new_shortlist", "forget"}


def signed_in(name):
    client = Client()
    client.force_login(User.objects.create(username=name))
    return client


@pytest.fixture
def secret(add, scenes):
    (scenes / "scene-001.jpg").rename(scenes / "classified.jpg")
    return add(scenes, name="classified", metadata=scenes / "metadata.csv", public=False)


def every_url(collection, admin):
    """Every named route, filled in with things that exist. An unknown parameter fails the test."""
    image = collection.images.get(path="classified.jpg")
    with image.file.open("rb") as stream:
        values = {"name": collection.name, "pk": image.pk, "key": keep_example(collection, stream) + "-l"}
    values |= {"secret": "guess", "offset": 0}
    report = Report.objects.create(collection=collection, title=collection.name)
    key, sheet = re.search(r"/clusters/(\w+)/(\d+)", admin.get("/c/classified/clusters/").text).groups()
    special = {"table": {"pk": collection.tables.get().pk}, "cluster_sheet": {"key": key, "pk": sheet}}
    study = collection.studies.create(kind="finding", rounds=2)
    shortlist = collection.shortlists.create(owner=first_admin(), name="classified")
    special |= {"study": {"pk": study.pk}, "study_csv": {"pk": study.pk}, "shortlist": {"pk": shortlist.pk}}
    special |= {"arrange": special["shortlist"], "pick": {"key": f"{image.pk}-l-10-20-45-80"}}
    routes = get_resolver().reverse_dict
    for name in (name for name in routes if isinstance(name, str) and name != "sign_out"):
        own = values | special.get(name, {}) | ({"pk": report.pk} if "report" in name else {})
        yield name, reverse(name, kwargs={key: own[key] for key in routes[name][0][0][1]})


def test_every_url_as_a_visitor_an_outsider_and_a_member(secret, admin):
    visitor, outsider, member = Client(), signed_in("outsider"), signed_in("member")
    secret.members.add(User.objects.get(username="member"))
    urls = dict(every_url(secret, admin))
    urls["remove_images"] += f"?image={secret.images.first().pk}"
    runs = Run.objects.count()
    assert set(urls) > FOR_MEMBERS
    for name, url in urls.items():
        is_private = "classified" in url or "report" in name
        for client in (visitor, outsider):
            for response in (client.get(url), client.post(url)):
                assert b"classified" not in response.getvalue(), url
                refused = response.status_code in (403, 404, 405) or response.get("Location", "").startswith(
                    "/sign-in/"
                )
                assert refused or not is_private, url
        if is_private:
            opened = member.get(url, follow=name in REDIRECTS)
            assert opened.status_code in ((200,) if name in FOR_MEMBERS else (403, 404, 405)), url
            assert member.post(url).status_code in (403, 404, 405) or name in FOR_MEMBERS | OWN_THINGS, url
            assert admin.get(url, follow=name in REDIRECTS).status_code in (200, 405), url
    assert (Collection.objects.count(), Report.objects.count(), Run.objects.count()) == (1, 1, runs)
    assert "classified" in member.get("/").text


def test_every_api_route_hides_a_private_collection(secret, client):
    outsider = {"Authorization": f"Bearer {issue_token(User.objects.create(username='outsider'), 'test')}"}
    values = {"name": secret.name, "pk": secret.images.first().pk, "offset": 0}
    for route, methods in api.get_openapi_schema()["paths"].items():
        url = route.format(kind="zip" if "shortlists" in route else "original", **values)
        for method, headers in itertools.product(methods, ({}, outsider)):
            response = client.generic(method.upper(), url, "{}", "application/json", headers=headers)
            assert b"classified" not in response.getvalue(), (method, url)
            nothing = {"results": [], "total": 0} if route == "/api/v1/search" else []
            assert response.status_code in (401, 403, 404, 422) or response.json() == nothing, (method, url)


def test_a_token_sees_what_its_owner_sees(secret, ask):
    secret.members.add(member := User.objects.create(username="member"))
    for user, status in ((member, 200), (User.objects.create(username="outsider"), 404)):
        assert (
            ask({}, "classified", Authorization=f"Bearer {issue_token(user, 'test')}").status_code == status
        )


def test_a_public_collection_is_no_way_into_a_private_one(secret, add, scenes, client):
    image = secret.images.first()
    add(scenes, name="open")
    assert client.get(f"/c/open/images/{image.pk}/thumbnail").status_code == 404
    assert f"/images/{image.pk}/" not in client.get(f"/c/open/?round={image.pk}").text


def test_a_visitor_changes_nothing_in_a_public_collection(unlabelled, client):
    runs = Run.objects.count()
    for url in [
        "/upload/",
        "/sample/",
        *(f"/c/scenes/{page}" for page in ("manage/", "rescan", "delete", "add/", "uploads/", "remove")),
    ]:
        assert client.post(url).url.startswith("/sign-in/")
    assert (Collection.objects.count(), Run.objects.count()) == (1, runs)


def test_forms_need_their_token_and_pages_carry_a_strict_policy(unlabelled, admin):
    forger = Client(enforce_csrf_checks=True)
    forger.cookies = admin.cookies
    assert forger.post("/c/scenes/delete").status_code == 403
    policy = admin.get("/c/scenes/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy
