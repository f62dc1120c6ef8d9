"""What goes on a shortlist, and on which."""

import html
import json
import re
import shutil

from apps.accounts.credentials import first_admin
from apps.indexing.models import TaughtConcept
from apps.search.models import Shortlist


def ids(page):
    return [int(pk) for pk in re.findall(r'data-id="(\d+)"', page)]


def hidden(markup):
    return dict(re.findall(r'<input type="hidden"[^>]* name="(shortlist)" value="(\d*)"', markup))


def star(client, page, pk):
    action, fields = re.search(r'id="starring"[^>]* action="([^"]*)">(.*?)</form>', page).groups()
    return client.post(html.unescape(action), hidden(fields) | {"image": pk}, follow=True)


def listed():
    return {each.name: [image.pk for image in each.images] for each in Shortlist.objects.all()}


def test_saving_leaves_out_rejected_pictures_and_their_copies(add, scenes, admin):
    shutil.copy(scenes / "scene-001.jpg", scenes / "twin.jpg")
    collection = add(scenes)
    twins = set(collection.images.filter(path__in=["scene-001.jpg", "twin.jpg"]).values_list("pk", flat=True))
    applied, changed, example = collection.images.exclude(pk__in=twins).values_list("pk", flat=True)[:3]
    for method in ("adaptive", "classic"):
        search = f"?q=boat&method={method}&n=60&round={applied}n.{changed}l&example={example}-n"
        search += f"&unlike={changed}&unlike={min(twins)}"
        shown = ids(admin.get(f"/c/scenes/{search}").text)
        wanted = {*shown} - {*twins, applied, changed, example}
        form = {"count": 60, "picks": "on"}
        exported = json.loads(admin.post(f"/c/scenes/keep{search}", form | {"as": "json"}).getvalue())
        admin.post(f"/c/scenes/keep{search}", form | {"as": "shortlist"})
        assert {row["id"] for row in exported} == set(listed()["Shortlist"]) == wanted
        assert len(wanted) == 36


def test_stars_and_save_go_to_the_list_that_the_page_showed(unlabelled, admin):
    without_list = admin.get("/c/scenes/").text
    admin.post("/c/scenes/shortlists/", {"name": "Boats"})
    boats = admin.get("/c/scenes/").text
    admin.post("/c/scenes/shortlists/", {"name": "Cats"})
    first, second, third = ids(boats)[:3]

    star(admin, boats, second)
    star(admin, without_list, third)
    assert listed() == {"Boats": [second], "Cats": [], "Shortlist": [third]}
    keep = html.unescape(re.search(r'id="keep"[^>]* href="([^"]*)"', boats)[1])
    form = hidden(admin.get(keep).text)
    admin.post(keep, form | {"as": "shortlist", "count": 1})
    assert listed() == {"Boats": [second, first], "Cats": [], "Shortlist": [third]}

    deleted = admin.post(
        Shortlist.objects.get(name="Boats").get_absolute_url(), {"do": "delete"}, follow=True
    )
    assert "“Boats” is in the trash" in deleted.text
    assert "has been deleted" in star(admin, boats, first).text
    assert admin.post(keep, form | {"as": "shortlist", "count": 1}).status_code == 400
    assert listed() == {"Cats": [], "Shortlist": [third]}
    Shortlist.with_trashed.get(name="Boats").restore()
    assert listed()["Boats"] == [second, first]


def test_a_deleted_concept_goes_to_the_trash(unlabelled, admin):
    concept = unlabelled.taught.create(owner=first_admin(), name="Mine", positives=[1, 2], negatives=[])
    admin.post("/c/scenes/saved/forget", {"concept": concept.pk})
    assert (unlabelled.taught.count(), TaughtConcept.with_trashed.get().positives) == (0, [1, 2])
