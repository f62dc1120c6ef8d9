from django.template.loader import render_to_string
from django.test import Client

from apps.accounts.credentials import first_admin
from apps.library.models import Collection


def test_deleting_says_what_goes_and_then_that_it_went(unlabelled, admin):
    for name in ("Cover", "Spread"):
        unlabelled.shortlists.create(owner=first_admin(), name=name)
    unlabelled.saved_searches.create(owner=first_admin(), name="Boats", query_string="?q=boat")
    warning = admin.get("/c/scenes/delete").text
    assert "2 shortlists<" in warning
    assert "1 saved search<" in warning
    assert "uploaded" not in warning
    assert "scenes is in the trash." in admin.post("/c/scenes/delete", follow=True).text
    assert "is in the trash" not in admin.get("/").text
    assert not Collection.objects.exists()


def test_removing_names_the_pictures_and_leads_back(unlabelled, admin):
    first, second = unlabelled.images.all()[:2]
    address = f"/c/scenes/remove?image={first.pk}&image={second.pk}&next=/c/scenes/duplicates/"
    question = admin.get(address).text
    assert all(words in question for words in ("these 2 pictures", first.path, second.path))
    answer = admin.post(address, follow=True)
    assert answer.redirect_chain == [("/c/scenes/duplicates/", 302)]
    assert "2 pictures are in the trash." in answer.text
    assert unlabelled.images.readable().count() == 38
    assert admin.get(address).url == "/c/scenes/duplicates/"  # Back, with nothing left to remove
    assert admin.get("/c/scenes/remove?next=//elsewhere.example").url == "/c/scenes/"


def test_a_form_from_an_old_page_says_what_to_do():
    refusal = Client(enforce_csrf_checks=True).post("/sign-out/")
    assert refusal.status_code == 403
    assert "reload the page" in refusal.text


def test_the_error_pages_need_no_session_or_request(client):
    refusal = client.get("/", headers={"Host": "unlisted.example"})
    assert refusal.status_code == 400
    assert "LOOKALIKE_HOSTS" in refusal.text
    assert "Something went wrong" in render_to_string("500.html")
