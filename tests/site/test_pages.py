import re
import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.indexing.generations import live_generation
from apps.indexing.learning import start_learning
from apps.jobs.runner import work
from apps.library.models import Collection


def tiles(response):
    return [int(pk) for pk in re.findall(r'name="like" value="(\d+)"', response.text)]


def test_the_page_ranks_as_the_api_does(unlabelled, client, ask):
    first, second = tiles(client.get("/c/scenes/"))[:2]
    page = client.get(
        "/c/scenes/", {"q": "a boat", "round": [f"{first}l", f"{second}l"], "lambda": 0.3, "n": 15}
    )
    body = {
        "text": "a boat",
        "lambda": 0.3,
        "limit": 15,
        "rounds": [{"marks": {first: "like", second: "like"}}],
    }
    assert tiles(page) == [result["id"] for result in ask(body).json()["results"]]


@pytest.mark.parametrize(
    ("sent", "address"),
    [
        (
            "q=boat&was=boat&do=rank&round=1l&like=3&unlike=4&listed=2.3.4.5.&n=30",
            "?q=boat&round=1l&round=2.3l.4n",
        ),
        ("q=boat&was=boat&do=rank&content=3&colour=3&listed=2.3.4.5.&reach=3", "?q=boat&round=2.3l.4"),
        ("q=boat&was=boat&do=pass&listed=2.3.4.5.&reach=2", "?q=boat&round=2.3"),
        ("q=boat&was=boat&like=3&listed=2.3.&n=60", "?q=boat&like=3&n=60"),
        ("q=half+typed&was=boat&do=slide&round=1l&lambda=0&listed=2.&reach=1", "?q=boat&round=1l&lambda=0"),
        ("q=red+boat&was=boat&do=search&round=1l", "?q=red+boat&round=1l"),
        ("q=tree&was=boat&do=search&round=1l&like=2", "?q=tree&earlier=1l&earlier=2l"),
        ("q=tree&was=tree&do=restore&earlier=1l", "?q=tree&round=1l"),
        ("was=&do=unpick:1&round=7.1l&round=2k&like=3", "?round=2k&like=3"),
        ("was=&do=unfilter:tone&tone=colour&min_width=9", "?min_width=9"),
        ("q=dogs&was=dog&do=search&round=1l", "?q=dogs&round=1l"),
        ("was=&do=undo&round=1l&round=5.2k", "?round=1l&undone=2&colour=2"),
        ("q=&was=boat", ""),
    ],
)
def test_the_form_leads_to_a_plain_address(client, sent, address):
    Collection.objects.create(name="scenes", public=True)
    assert client.get(f"/c/scenes/?{sent}").url == f"/c/scenes/{address}"


def test_more_goes_on_to_the_end(unlabelled, client):
    everything = tiles(client.get("/c/scenes/?q=boat&n=15&pages=3"))
    parts = [
        client.get(f"/c/scenes/?q=boat&n=15&pages={n}", headers={"HX-Target": "more"}) for n in (1, 2, 3)
    ]
    assert len(set(everything)) == 40
    assert [pk for part in parts for pk in tiles(part)] == everything
    assert ["Show more" in part.text for part in parts] == [True, True, False]


def test_an_uploaded_example_has_an_address(unlabelled, client, scenes):
    with (scenes / "scene-017.jpg").open("rb") as picture:
        address = client.post("/c/scenes/?lambda=0.2", {"picture": picture}).url
    assert "lambda=0.2" in address
    assert tiles(client.get(address))[0] == unlabelled.images.get(path="scene-017.jpg").pk
    refused = client.post("/c/scenes/", {"picture": SimpleUploadedFile("a.jpg", b"words")})
    assert (refused.status_code, "Not a picture" in refused.text) == (400, True)


def test_the_image_page(labelled, client):
    image = labelled.images.filter(split="train").first()
    page = client.get(image.get_absolute_url()).text
    assert re.search(r"\?concept=[^>]+>([^<]+)</a>", page)[1] == image.labels[0]
    assert all(band in page for band in ("Top:", "Middle:", "Bottom:"))
    assert page.count('class="tile') == 24
    assert client.get(f"{image.get_absolute_url()}colour-names").content.startswith(b"\x89PNG")
    assert client.get(f"{image.get_absolute_url()}original").getvalue() == image.file.read_bytes()


def test_peoples_text_stays_text(add, scenes, admin):
    markup = "<img src=x onerror='a'>&"
    (scenes / "scene-001.jpg").rename(scenes / f"{markup}.jpg")
    (scenes / "m.csv").write_text(
        f"path,label,caption,{markup}\n{markup}.jpg,{markup},{markup},{markup}\n{markup},x"
    )
    collection = add(scenes, name=f"{markup}?#%", metadata=scenes / "m.csv")
    here = collection.get_absolute_url()
    for url in [
        "/",
        f"{here}?q={markup}",
        f"{here}files/?outcome=note",
        collection.images.earliest("pk").get_absolute_url(),
    ]:
        page = admin.get(url).text
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page


def test_uploading_a_zip(admin, scenes, tmp_path):
    with open(shutil.make_archive(tmp_path / "Our scenes", "zip", scenes), "rb") as archive:  # noqa: PTH123
        assert admin.post("/upload/", {"files": archive}).url == "/c/Our%20scenes/"
    work(until_idle=True)
    collection = Collection.objects.get()
    assert (len(live_generation(collection)), collection.public) == (40, False)
    assert not list((collection.storage / "incoming").iterdir())


def test_an_upload_that_is_no_archive_says_so(admin):
    address = admin.post("/upload/", {"files": SimpleUploadedFile("a.zip", b"words")}).url
    work(until_idle=True)
    assert "a.zip: The archive is damaged" in admin.get(address).text


def test_the_admin_edits_the_vocabulary(unlabelled, admin):
    admin.post(
        "/c/scenes/concepts/", {"form": "vocabulary", "concepts": "Segelboot\r\n\r\n red  tent \nsegelboot"}
    )
    work(until_idle=True)
    assert live_generation(unlabelled).concepts == ["segelboot", "red tent"]
    admin.post("/c/scenes/concepts/", {"form": "vocabulary", "concepts": ""})
    work(until_idle=True)
    assert len(live_generation(unlabelled).concepts) > 200


def test_searchers_see_the_backgrounds_progress_only_while_a_taught_concept_waits(unlabelled, client, admin):
    start_learning(unlabelled)
    assert "Learning from the changes" in admin.get("/c/scenes/concepts/").text
    assert "Learning from the changes" not in client.get("/c/scenes/").text
    unlabelled.taught.create(name="pair", positives=[], negatives=[])
    assert "Learning from the changes" in client.get("/c/scenes/").text
