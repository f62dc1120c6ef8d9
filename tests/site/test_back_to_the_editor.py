"""Paths, XMP sidecars, and the files that go with a picture in a shortlist's zip."""

import csv
import io
import json
import subprocess
import zipfile

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from PIL import Image

from apps.accounts.credentials import first_admin
from apps.search.keeping.shortlists import add_images, share
from lookalike.metadata.keywording import GUESS, with_keywords
from lookalike.metadata.xmp import read_xmp
from tests.camera_files import dng
from tests.servers import exiftool_program

pytestmark = pytest.mark.usefixtures("untrained")

ODD = 'Vögel & <b>"=1'


def xmp(attributes="", body=""):
    return f"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/"
 xmlns:lr="http://ns.adobe.com/lightroom/1.0/" {attributes}>{body}</rdf:Description></rdf:RDF>
</x:xmpmeta><?xpacket end="w"?>""".encode()


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


DEVELOPED = xmp('crs:Exposure2012="+0.35" crs:CameraProfile="two&#xA;lines"')
TAGGED = xmp(
    'exif:GPSLatitude="48,51.504N" exif:GPSLongitude="2,17.67E" xmp:Rating="4"',
    bag("dc:subject", "gull") + bag("lr:hierarchicalSubject", "birds|gull"),
)


def raw(jpeg):
    return dng(picture := Image.open(io.BytesIO(jpeg)), picture, is_nef=True)


def unzipped(response):
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    assert len(set(archive.namelist())) == len(archive.namelist())
    return {name: archive.read(name) for name in archive.namelist()}


def exiftool(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    command = [exiftool_program(), "-json", "-struct", "-XMP:all", "-Warning", "--XMPToolkit", *files]
    read = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    return {each.pop("SourceFile"): each for each in json.loads(read)}


@pytest.fixture
def library(add, folder, photos):
    own = xmp('xmp:Rating="2"', bag("dc:subject", "harbour"))
    Image.open(io.BytesIO(photos[0])).save(inside := io.BytesIO(), "JPEG", xmp=own)
    pictures = {
        "trip/own.jpg": inside.getvalue(),
        "trip/pair.jpg": photos[1],
        "trip/dark.jpg": photos[2],
        "trip/lone.nef": raw(photos[3]),
        "trip/Twin.jpg": photos[4],
        "trip/twin.jpg": photos[5],
        "torn.jpg": photos[6],
        "linked.jpg": photos[7],
    }
    root = folder(
        pictures
        | {"trip/pair.nef": raw(photos[1]), "trip/pair.XMP": TAGGED, "trip/pair.nef.pp3": "[Exposure]"}
        | {
            "trip/pair.jpg.json": '{"title": "pair.jpg", "photoTakenTime": {"timestamp": "1434196800"}, '
            '"geoData": {"latitude": 48.8584, "longitude": 2.2945}}'
        }
        | {"trip/dark.jpg.xmp": DEVELOPED, "trip/dark_01.jpg.xmp": DEVELOPED, "trip/twin.xmp": DEVELOPED}
        | {"torn.jpg.xmp": TAGGED[:-60], "bare.jpg": photos[8], "../private.xmp": TAGGED}
        | {"metadata.csv": "path,label\n" + "".join(f"{path},boat\n" for path in pictures)}
    )
    (root / "linked.xmp").symlink_to(root.parent / "private.xmp")
    return add(root, metadata=root / "metadata.csv")


def test_sidecars_lose_nothing_and_are_read_back(library, api, admin, client, sync, tmp_path):
    base, root = "/api/v1/collections/scenes", library.root
    ids = dict(library.images.readable().values_list("path", "pk"))
    api.patch(f"{base}/images/{ids['trip/own.jpg']}", {"labels": [ODD]}, "application/json")
    before = {file: file.read_bytes() for file in root.rglob("*.*")}
    files = unzipped(api.get(f"{base}/sidecars"))
    left_out = files.pop("not-included.txt").decode().splitlines()
    assert sorted(line.partition(":")[0] for line in left_out) == ["linked.xmp", "torn.jpg.xmp"]

    read = exiftool(tmp_path / "out", files | {"developed.xmp": DEVELOPED, "tagged.xmp": TAGGED})
    developed, tagged, boat = read.pop("developed.xmp"), read.pop("tagged.xmp"), {"Subject": ["boat"]}
    assert (developed["CameraProfile"], tagged["Rating"]) == ("two\nlines", 4)
    assert read == {
        "trip/own.jpg.xmp": {"Subject": ["harbour", ODD], "Rating": 2},
        "trip/pair.XMP": tagged
        | {"Subject": ["gull", "boat"], "HierarchicalSubject": ["birds|gull", "boat"]},
        "trip/dark.jpg.xmp": developed | boat,
        "trip/lone.xmp": boat,
        "trip/Twin.jpg.xmp": boat,
        "trip/twin.jpg.xmp": developed | boat,
    }
    call_command("sidecars", "scenes", tmp_path / "all.zip", "--machine-labels")
    for target, complaint in ((tmp_path / "all.zip", "exists"), (root / "trip/all.zip", "never writes")):
        with pytest.raises(SystemExit, match=complaint):
            call_command("sidecars", "scenes", target)
    assert {file: file.read_bytes() for file in root.rglob("*.*")} == before

    of_visitor = unzipped(client.get("/c/scenes/sidecars.zip"))
    assert set(of_visitor) == {"trip/own.jpg.xmp", "trip/lone.xmp", "trip/Twin.jpg.xmp", "not-included.txt"}
    of_picks = {"as": "xmp", "count": 0, "picks": "on"}
    assert [*unzipped(admin.post(f"/c/scenes/keep?like={ids['trip/lone.nef']}", of_picks))] == [
        "trip/lone.xmp"
    ]
    assert "has a label" in admin.post(f"/c/scenes/keep?like={ids['bare.jpg']}", of_picks).text

    guesses = api.get(f"{base}/images/{ids['bare.jpg']}").json()["machine_labels"]
    zipfile.ZipFile(tmp_path / "all.zip").extractall(root)
    assert guesses
    assert all(GUESS + name in (root / "bare.jpg.xmp").read_text() for name in guesses)
    sync(library)
    keywords = dict(library.images.readable().values_list("path", "keywords"))
    assert [keywords[path] for path in ("trip/own.jpg", "bare.jpg")] == [["harbour", ODD], []]
    again = unzipped(api.get(f"{base}/sidecars?machine_labels=true"))
    assert again["trip/pair.XMP"] == (root / "trip/pair.XMP").read_bytes()


@pytest.mark.parametrize(
    "sidecar",
    [
        xmp('dc:subject="gull"'),
        xmp("", "<dc:subject>gull</dc:subject>"),
        xmp("", bag("dc:subject", "gull", "Boat")).decode().encode("utf-16"),
        xmp("", bag("dc:subject", "gull")) + b"\0\0",
    ],
)
def test_keywords_join_a_list_however_it_is_written(sidecar):
    keywords = read_xmp(with_keywords(sidecar, ["bo\x1bat"], ["hidden"], {})).keywords
    assert [keyword.lower() for keyword in keywords] == ["gull", "boat"]


def test_a_shortlist_gives_paths_and_whole_pictures(library, admin, client):
    paths = ["trip/twin.jpg", "trip/pair.jpg", "trip/Twin.jpg", "trip/dark.jpg", "linked.jpg"]
    ids, root = [library.images.get(path=path).pk for path in paths], library.root
    add_images(shortlist := library.shortlists.create(owner=first_admin(), name="Best"), ids)
    share(shortlist)

    files = unzipped(admin.get(f"{shortlist.get_absolute_url()}?download=zip"))
    assert files.pop("not-included.txt").startswith(b"linked.xmp: It is a link")
    named = [
        row["path"] for row in csv.DictReader(files.pop("metadata.csv").decode("utf-8-sig").splitlines())
    ]
    assert named == [name for name in files if name.endswith(".jpg")]
    assert named == [path.replace("Twin", "Twin (2)") for path in paths]
    more = [
        "twin.xmp",
        "pair.nef",
        "pair.XMP",
        "pair.nef.pp3",
        "pair.jpg.json",
        "dark.jpg.xmp",
        "dark_01.jpg.xmp",
    ]
    assert set(files) == {*named, *(f"trip/{name}" for name in more)}
    assert all(data == (root / name.replace(" (2)", "")).read_bytes() for name, data in files.items())

    files = unzipped(client.get(f"/s/{shortlist.link}/?download=zip"))
    assert set(files) == {*named, "trip/pair.jpg.xmp", "metadata.csv", "not-included.txt"}
    cleaned = read_xmp(files["trip/pair.jpg.xmp"])
    assert (cleaned.keywords, cleaned.details.rating, cleaned.details.position) == (("gull",), 4, None)
    assert not any(trace in data for data in files.values() for trace in (b"48.85", b"48,51", b"Paris"))

    (member := Client()).force_login(user := User.objects.create(username="member"))
    library.members.add(user)
    within = ["trip/twin.jpg", "trip/pair.jpg", "trip/pair.nef"]
    for address in (
        f"/c/scenes/paths?listed={ids[0]}.&listed={ids[1]}.{ids[0]}.",
        f"/search/paths?of=picks&round={ids[0]}k&like={ids[1]}&unlike={ids[2]}&listed={ids[3]}",
    ):
        assert admin.get(address).text.split("\n") == [str(root / path) for path in within]
        assert client.get(address).text == member.get(address).text == "\n".join(within)
    best = admin.post("/c/scenes/keep?q=dark.jpg", {"as": "paths", "count": 1})
    assert best.text == str(root / "trip/dark.jpg")
    library.public = False
    library.save()
    assert client.get(f"/search/paths?listed={ids[0]}").text == ""
