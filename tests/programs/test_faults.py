"""Whatever befalls an import, it ends as an undisturbed one does, and its sources stay as they were.

LOOKALIKE_TEST_SEED picks other points for the faults.
"""

import base64
import json
import os
import shutil
import signal
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from threading import Event
from urllib.error import HTTPError

import pytest

from benchmarks.installation import Installation
from lookalike.sample import write_sample
from tests.programs.cluster import kill
from tests.programs.trapping import POISON, Traps
from tests.servers import program, stopped_postgresql, succeeds, wait_until

SEED = os.environ.get("LOOKALIKE_TEST_SEED", "0")
STAGES = {
    "unpacking": "os.rename */staging/*",
    "moving in": "os.rename */originals/*/images/*",
    "describing": "os.rename */derived/previews/*",
    "training": "os.rename */derived/models/*.npz",
    "publishing": "os.rename */derived/indexes/*/*.safetensors",
}
# Run by `lookalike shell`, since one process for all the questions is quicker than one for each.
EXAMINE = """
from django.core.management import call_command
call_command("verify")
like = ["--like", "scene-001.jpg", "--unlike", "scene-002.jpg"]
for asked in (["a boat"], like, [*like, "--lambda", "1"], [*like, "--method", "ris"]):
    call_command("search", "NAME", *asked, "--top", "100", "--json")
"""
ISSUE_TOKEN = """
from apps.accounts.credentials import first_admin, issue_token
from apps.command import prepare_database
prepare_database()
print(issue_token(first_admin(), "test"))
"""


@dataclass(frozen=True)
class Undisturbed:
    folder: Path
    archive: Path
    lookalike: Installation
    summary: str
    rankings: list
    counts: dict  # how often each stage's event happens

    def points(self, purpose, stages=STAGES):
        random = Random(f"{purpose} {SEED}")
        return {stage: (STAGES[stage], random.choice(self.turns(stage))) for stage in stages}

    def turns(self, stage):
        """Where there are many, not the first: a stage that has done nothing yet has nothing to lose."""
        return range(2 if self.counts[stage] > 10 else 1, self.counts[stage] + 1)

    def check(self, lookalike, name="scenes"):
        for found, wanted in zip(rankings(lookalike, name), self.rankings, strict=True):
            assert list(found) == list(wanted)
            assert found == pytest.approx(wanted, abs=1e-5)


def rankings(lookalike, name):
    verdict, *answers = lookalike.run("shell", "-v", 0, "-c", EXAMINE.replace("NAME", name)).splitlines()
    assert verdict == "Everything is in order."
    return [scores(json.loads(answer)) for answer in answers]


def scores(answer):
    return {result["path"]: result["score"] for result in answer["results"]}


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def add(source, name="scenes"):
    metadata = ["--metadata", source / "metadata.csv"] if source.is_dir() else []  # an archive brings its own
    return ["add", source, "--name", name, "--public", *metadata]


@contextmanager
def started(lookalike, *arguments):
    """A command in a process group of its own, of which nothing outlives the block."""
    with lookalike.start(*arguments, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            kill(process)


def call(site, token, method, path):
    headers = {"Authorization": f"Bearer {token}"}
    request = urllib.request.Request(f"{site.url}/api/v1/collections/{path}", None, headers, method=method)
    with urllib.request.urlopen(request) as response:
        return json.loads(response.read() or "null")


def token_for(lookalike):
    return lookalike.run("shell", "-v", 0, "-c", ISSUE_TOKEN).strip()


def wait_for_import(site, token):
    wait_until(lambda: call(site, token, "GET", "scenes/job")["state"] != "running", site.process)
    assert call(site, token, "GET", "scenes/job")["error"] == ""


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, tiny_model, model_cache):
    sources = tmp_path_factory.mktemp("sources")
    write_sample(folder := sources / "scenes", per_label=4)
    archive = Path(shutil.make_archive(folder, "zip", folder))
    before = contents(sources)
    environment = {"LOOKALIKE_MODEL": str(tiny_model), "LOOKALIKE_CACHE": str(model_cache)}
    lookalike = Installation(tmp_path_factory.mktemp("undisturbed") / "data", environment)
    traps = Traps(lookalike, {stage: (pattern, 0) for stage, pattern in STAGES.items()})
    summary = traps.lookalike.run(*add(archive))
    expected = rankings(lookalike, "scenes")
    assert "32 added" in summary
    assert min(map(len, expected)) >= 30
    yield Undisturbed(
        folder, archive, lookalike, summary, expected, {stage: traps.count(stage) for stage in STAGES}
    )
    assert contents(sources) == before


@pytest.fixture
def filled(lookalike, undisturbed):
    """An installation that holds the undisturbed import."""
    shutil.copytree(undisturbed.lookalike.data, lookalike.data)
    return lookalike


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if not (program("mount") and succeeds(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk])):
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.usefixtures("migrated")
def test_the_worker_is_killed_in_every_stage(lookalike, undisturbed):
    traps = Traps(lookalike, undisturbed.points("worker"))
    with started(traps.lookalike, *add(undisturbed.archive)) as adding:
        for _ in STAGES:
            with traps.sprung(adding) as worker:
                os.kill(worker, signal.SIGKILL)
        assert adding.communicate()[0] == undisturbed.summary
    undisturbed.check(lookalike)


@pytest.mark.slow
def test_add_is_killed_in_every_stage(lookalike, undisturbed):
    traps = Traps(lookalike, undisturbed.points("add"))
    for _ in STAGES:
        with started(traps.lookalike, *add(undisturbed.archive)) as adding, traps.sprung(adding):
            kill(adding)
    assert lookalike.run(*add(undisturbed.archive)) == undisturbed.summary
    undisturbed.check(lookalike)


@pytest.mark.usefixtures("migrated")
@pytest.mark.slow
def test_the_server_is_killed_and_its_worker_ends_with_it(lookalike, undisturbed):
    token = token_for(lookalike)
    traps = Traps(lookalike, undisturbed.points("server"))
    with started(traps.lookalike, *add(undisturbed.archive)) as adding, traps.sprung(adding):
        kill(adding)  # which leaves the import to the server
    for _ in range(len(STAGES) - 1):
        with traps.lookalike.serve() as site, traps.sprung(site.process):
            site.process.kill()
            site.process.communicate()  # the pipe stays open for as long as the worker lives
    with lookalike.serve() as site:
        wait_for_import(site, token)
    undisturbed.check(lookalike)


@pytest.mark.slow
def test_postgresql_crashes_and_restarts(lookalike, undisturbed):
    if not program("initdb"):
        pytest.skip("needs PostgreSQL's initdb: install it")
    with stopped_postgresql() as (url, running), ExitStack() as database:
        lookalike = replace(lookalike, environment=lookalike.environment | {"DATABASE_URL": url})
        traps = Traps(lookalike, points := undisturbed.points("postgresql", ["describing", "publishing"]))
        database.enter_context(running(stop=signal.SIGQUIT))
        with started(traps.lookalike, *add(undisturbed.archive)) as adding:
            for _ in points:
                with traps.sprung(adding):
                    database.close()
                assert any("Trying the database again" in line for line in adding.stderr)
                database.enter_context(running(stop=signal.SIGQUIT))
            assert adding.communicate()[0] == undisturbed.summary
        undisturbed.check(lookalike)


@pytest.mark.slow
def test_the_disk_fills_up(lookalike, undisturbed, small_disk):
    traps = Traps(lookalike, points := undisturbed.points("disk", ["describing", "training", "publishing"]))
    lookalike, ballast = replace(traps.lookalike, data=small_disk / "data"), small_disk / "ballast"
    [refusal] = [
        line for line in lookalike.attempt(*add(undisturbed.archive)).stderr.splitlines() if "GB" in line
    ]
    assert refusal.startswith("Error: That needs 0.5 GB of disk")
    for _ in points:
        with started(lookalike, *add(undisturbed.folder)) as adding:
            with traps.sprung(adding), suppress(OSError):
                ballast.write_bytes(bytes(shutil.disk_usage(small_disk).total))
            # It ends if the database still has room for the error, and otherwise waits for space.
            complaint = next(
                line for line in adding.stderr if line.startswith(("Error", "Trying", "Traceback"))
            )
            assert "No space left" in complaint or "disk is full" in complaint
        ballast.unlink()
    assert "32 added" in lookalike.run(*add(undisturbed.folder))
    undisturbed.check(lookalike)


@pytest.mark.usefixtures("migrated")
def test_a_file_that_crashes_its_decoder_is_listed_and_the_rest_are_indexed(lookalike, undisturbed, tmp_path):
    folder = shutil.copytree(undisturbed.folder, tmp_path / "scenes")
    (folder / "poison.jpg").write_bytes((folder / "scene-001.jpg").read_bytes() + POISON)
    summary = Traps(lookalike, {}).lookalike.run(*add(folder))
    assert "Failed: poison.jpg: Reading it crashes the decoder." in summary
    assert "32 added, 0 duplicate, 0 skipped, 1 failed, 1 sidecar" in summary
    undisturbed.check(lookalike)


def test_an_example_that_crashes_its_decoder_is_refused_and_the_server_goes_on(filled, undisturbed, tmp_path):
    sound = (undisturbed.folder / "scene-001.jpg").read_bytes()
    (poison := tmp_path / "poison.jpg").write_bytes(sound + POISON)
    lookalike = Traps(filled, {}).lookalike
    complaint = "The example cannot be used. Reading it crashes the decoder."

    def ask(picture):
        try:
            return site.search("scenes", {"image": base64.b64encode(picture).decode()})["results"][0]["path"]
        except HTTPError as error:
            return error.code, json.load(error)["detail"]

    with lookalike.serve() as site, ThreadPoolExecutor() as pool:
        answers = list(pool.map(ask, [sound, sound + POISON] * 2))
        assert answers == ["scene-001.jpg", (422, complaint)] * 2
        assert ask(sound) == answers[0]
        site.process.kill()
        site.process.communicate()  # the pipe stays open for as long as the decoder's process lives
    assert lookalike.attempt("search", "scenes", "--image", poison).stderr == f"Error: {complaint}\n"


def test_a_lost_thumbnail_whose_original_crashes_its_decoder_is_not_found(filled):
    shutil.rmtree(filled.data / "derived" / "thumbnails")
    with Traps(filled, {}).lookalike.serve() as site:
        spoilt, sound = site.search("scenes", {"limit": 2})["results"]
        [original] = filled.data.glob(f"**/{spoilt['path']}")
        original.write_bytes(original.read_bytes() + POISON)
        thumbnail = f"{site.url}/api/v1/collections/scenes/images/{{id}}/thumbnail"
        with pytest.raises(HTTPError, match="404"):
            urllib.request.urlopen(thumbnail.format(**spoilt))
        with urllib.request.urlopen(thumbnail.format(**sound)) as response:
            assert response.headers["Content-Type"] == "image/jpeg"


@pytest.mark.slow
def test_imports_start_at_once_in_a_new_data_folder(lookalike, undisturbed):
    commands = [add(undisturbed.archive), add(undisturbed.archive), add(undisturbed.folder, "other")]
    with ThreadPoolExecutor() as pool:
        summaries = list(pool.map(lambda command: lookalike.run(*command), commands))
    assert all("32 added" in summary and "0 failed" in summary for summary in summaries)
    undisturbed.check(lookalike)
    undisturbed.check(lookalike, "other")


@contextmanager
def searching(site):
    """Searches without a pause. Yields a list that gets each answer's scores, or else its status."""
    answers, enough = [], Event()

    def search():
        try:
            answers.append(scores(site.search("scenes", {"text": "a boat", "limit": 100})))
        except HTTPError as error:
            answers.append(error.code)

    def keep_searching():
        while not enough.wait(0.01):
            search()

    search()
    with ThreadPoolExecutor() as pool:
        searcher = pool.submit(keep_searching)
        try:
            yield answers
        finally:
            enough.set()
        searcher.result()
    search()


@pytest.mark.slow
def test_search_goes_on_during_a_rebuild_and_a_delete(filled, undisturbed):
    token, expected = token_for(filled), pytest.approx(undisturbed.rankings[0], abs=1e-5)
    shutil.rmtree(filled.data / "derived" / "models")
    traps = Traps(filled, {"publishing": (STAGES["publishing"], 1)})
    with traps.lookalike.serve() as site:
        with searching(site) as answers:
            call(site, token, "POST", "scenes/job")
            with traps.sprung(site.process):
                assert scores(site.search("scenes", {"text": "a boat", "limit": 100})) == expected
            wait_for_import(site, token)
        assert all(answer == expected for answer in answers)

        with searching(site) as answers:
            call(site, token, "DELETE", "scenes?for_good=true")
        assert (answers[0], answers[-1]) == (expected, 404)
        assert {answer for answer in answers if isinstance(answer, int)} <= {404, 409}
        wait_until(lambda: not (filled.data / "derived" / "indexes" / "1").exists())
    assert not [
        file for file in filled.data.glob("*/**/*") if file.suffix in (".jpg", ".npy", ".npz", ".safetensors")
    ]


@pytest.mark.slow
def test_a_collection_is_deleted_while_another_takes_over_its_descriptors(filled, undisturbed):
    token = token_for(filled)
    # A known picture is opened for its hash, and once more for its embedded metadata.
    traps = Traps(filled, {"recognised": (f"open {undisturbed.folder}/scene-001.jpg", 2)})
    with started(traps.lookalike, *add(undisturbed.folder, "other")) as adding:
        with traps.sprung(adding), filled.serve() as site:
            call(site, token, "DELETE", "scenes?for_good=true")
            wait_until(lambda: not (filled.data / "derived" / "indexes" / "1").exists())
        assert "32 added" in adding.communicate()[0]
    undisturbed.check(filled, "other")
