"""Copies, wrong guesses and mistakes in the studies."""

import re

import pytest

from apps.evaluation.models import Study, Trial
from apps.evaluation.studies import tallies
from tests.drawings import jpeg, photo, resized


@pytest.fixture
def ids(add, folder, monkeypatch):
    """Of a collection in which every trial's target is a.jpg, by name."""
    files = {f"{seed}.jpg": jpeg(photo(seed)) for seed in range(1, 9)}
    files |= {"a.jpg": jpeg(photo()), "same.jpg": jpeg(photo()), "small.jpg": jpeg(resized(photo(), 0.5))}
    ids = dict(add(folder(files | {"1-again.jpg": files["1.jpg"]})).images.values_list("path", "pk"))
    monkeypatch.setattr("apps.evaluation.studies.random.choice", lambda _: ids["a.jpg"])
    return ids


def opened(admin, client, kind):
    """A function that sends the form on a participant's page, and returns the page that follows."""
    admin.post("/c/scenes/studies/", {"kind": kind, "rounds": 3})
    address = Study.objects.latest("pk").get_absolute_url()

    def send(**fields):
        turn = re.search(r'name="turn" value="([^"]+)"', client.get(address).text)[1]
        Trial.objects.filter(finished=False, study__kind="finding").update(system="Adaptive")
        return client.post(address, fields | {"turn": turn}, follow=True).text

    return send


def test_copies_count_as_the_target_and_wrong_guesses_cost_only_the_tally(ids, admin, client):
    send = opened(admin, client, "finding")
    for copy in ("same.jpg", "small.jpg"):
        assert "You found the last one" in send(choice=ids[copy])

    entries = {"liked": [ids["2.jpg"], ids["3.jpg"]], "text": "a <red> boat", "weight": 0.8}
    for _ in range(2):  # a double click is one guess
        page = send(choice=ids["4.jpg"], **entries)
    assert all(part in page for part in ("not the picture", "1 wrong guess so far", "Round 1 of 3"))
    assert 'value="a &lt;red&gt; boat"' in page
    assert 'value="0.8"' in page
    assert set(map(int, re.findall(r'name="liked" value="(\d+)" checked', page))) == set(entries["liked"])
    page = send(**entries | {"text": "x" * 201})
    assert ("at most 200" in page, "Round 1 of 3" in page, page.count(" checked>")) == (True, True, 2)
    assert "Round 2 of 3" in send(**entries)
    assert "You found the last one" in send(choice=ids["same.jpg"])  # overlooked, so shown again

    for wrong in ("1.jpg", "2.jpg", "3.jpg"):
        page = send(choice=ids[wrong])
    assert "will not count as found" in page
    assert "too many wrong guesses" in send(choice=ids["a.jpg"])
    study = Study.objects.get()
    assert list(vars(tallies(study)[-1]).values()) == ["Adaptive", 3, 4, 4]
    assert admin.get(f"/c/scenes/studies/{study.pk}.csv").getvalue().endswith(b",False,1,,3\r\n")
    assert "<td>75%</td><td>4</td>" in admin.get("/c/scenes/evaluate/").text


def test_the_preference_study_offers_no_copies(ids, admin, client):
    send = opened(admin, client, "preference")
    send()
    for _ in range(3):
        page = set(Trial.objects.get(finished=False).page)
        assert len(page) == 6
        assert not page & {ids["a.jpg"], ids["same.jpg"], ids["small.jpg"]}
        assert not page >= {ids["1.jpg"], ids["1-again.jpg"]}
        send(choice=page.pop())
