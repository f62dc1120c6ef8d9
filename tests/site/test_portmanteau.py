import base64
import re

import numpy as np
import pytest
from PIL import Image

from apps.indexing.derive.checkpoints import checkpoint_folder
from apps.indexing.generations import live_generation
from apps.indexing.models import Descriptor
from apps.indexing.pipeline import start_import
from apps.indexing.stages import Stage
from apps.jobs import queue
from apps.jobs.runner import run_job, work
from lookalike.imaging import decode


@pytest.fixture
def modelless(imported, settings, tmp_path):
    settings.MODEL = str(tmp_path)  # no model is there, so any use of one fails
    return imported(labels=True, features="portmanteau")


def paths(response):
    assert response.status_code == 200, response.text
    return [result["path"] for result in response.json()["results"]]


def test_the_whole_loop_runs_without_a_model(modelless, ask, scenes, client):
    assert live_generation(modelless).labelling.labeller == "portmanteau"
    tents = {image.path for image in modelless.images.all() if image.training_labels == ["tent"]}
    assert set(paths(ask({"text": "tent", "limit": len(tents)}))) == tents
    assert paths(ask({"text": "two red Tents by a tree"})) == paths(ask({"concepts": ["tent", "tree"]}))

    rounds = [{"marks": {modelless.images.first().pk: "like"}}]
    assert paths(ask({"rounds": rounds, "lambda": 0})) != paths(ask({"rounds": rounds, "lambda": 1}))
    guessed = modelless.images.filter(split="test").first()
    assert paths(ask({"image": base64.b64encode(guessed.file.read_bytes()).decode()}))[0] == guessed.path

    assert ask({"text": "litehouse"}).json()["suggestions"][0] == "lighthouse"
    assert 'href="?q=lighthouse"' in client.get("/c/scenes/?q=litehouse").text

    sheets = re.findall(
        r'src="(/c/scenes/clusters/[^"]+)"', client.get("/c/scenes/clusters/?concept=car").text
    )
    assert client.get(sheets[0]).getvalue().startswith(b"\xff\xd8")


def test_without_labels_it_says_what_is_needed_and_colour_still_works(add, scenes, ask, client):
    collection = add(scenes, features="portmanteau")
    assert "needs labels" in ask({"text": "tent"}).json()["detail"]
    assert "needs labels" in client.get("/c/scenes/").text
    image = base64.b64encode((scenes / "scene-017.jpg").read_bytes()).decode()
    assert paths(ask({"image": image, "lambda": 1}))[0] == "scene-017.jpg"
    assert "Nearest by colour" in client.get(collection.images.first().get_absolute_url()).text


def test_new_images_are_labelled_by_the_current_model(modelless, sync, scenes):
    trained = (checkpoint_folder(modelless) / "portmanteau.npz").stat().st_mtime_ns
    original = modelless.images.filter(split="test").first()
    (scenes / "new.jpg").write_bytes(original.file.read_bytes() + b"\0")
    sync(modelless)
    expected = live_generation(modelless).example(decode(original.file)).content
    assert live_generation(modelless).index.content.descriptors[:, -1] == pytest.approx(expected)
    assert (checkpoint_folder(modelless) / "portmanteau.npz").stat().st_mtime_ns == trained


def test_search_goes_on_while_workers_share_the_retraining(modelless, ask, scenes):
    table = scenes / "metadata.csv"
    table.write_text(table.read_text().replace(",tent,", ",wigwam,"))
    start_import(modelless)
    while (job := queue.claim("one")).stage < Stage.TRIALS:
        run_job(job)
    other = queue.claim("two")
    assert other.stage == Stage.TRIALS
    for text in ("car", "wigwam"):
        assert modelless.images.get(path=paths(ask({"text": text}))[0]).labels == [text]
    run_job(other)
    run_job(job)
    work(until_idle=True)
    assert "portmanteau" in live_generation(modelless).labelling.marksheets
    assert Descriptor.objects.filter(kind__startswith="words").count() == 40


def test_auto_trains_both_and_uses_the_better_unless_the_admin_chooses(labelled, admin):
    labelling = live_generation(labelled).labelling
    worse, better = sorted(labelling.marksheets, key=lambda name: labelling.marksheets[name].accuracy)
    assert {worse, better} == {"linear", "portmanteau"}
    assert labelling.labeller == better
    page = admin.get("/c/scenes/concepts/").text
    assert all(f"{sheet.accuracy:.3f}" in page for sheet in labelling.marksheets.values())
    admin.post("/c/scenes/concepts/", {"form": "labeller", "labeller": worse})
    work(until_idle=True)
    assert live_generation(labelled).labelling.labeller == worse


def blank(number):
    return Image.new("RGB", (80, 60), (255, 255, 255 - number))


def tiny(number):
    return Image.new("RGB", (1, 1 + number), (60 * number, 0, 0))


def grey(number):
    return Image.fromarray(np.random.default_rng(number).integers(0, 255, (50, 70), np.uint8))


@pytest.mark.parametrize(
    ("draw", "folders"), [(blank, "aabb"), (tiny, "aaab"), (grey, "aaaa"), (grey, "a"), (grey, "ab")]
)
@pytest.mark.parametrize("features", ["auto", "portmanteau"])
def test_odd_collections_give_sensible_results(add, tmp_path, ask, admin, draw, folders, features):
    root = tmp_path / "odd"
    for number, folder in enumerate([*folders, ""]):
        (root / folder).mkdir(parents=True, exist_ok=True)
        draw(number).save(root / folder / f"{number}.png")
    collection = add(root, labels_from_folders=True, features=features)
    assert np.isfinite(live_generation(collection).index.content.descriptors).all()
    assert all(path.startswith("a/") for path in paths(ask({"text": "a", "limit": folders.count("a")})))
    assert [admin.get(f"/c/scenes/{page}/").status_code for page in ("concepts", "clusters")] == [200, 200]
