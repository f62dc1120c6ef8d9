import os
import shutil
import signal
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from http.cookies import SimpleCookie

import pytest

from benchmarks.installation import Installation
from lookalike.sample import write_sample
from tests.programs.cluster import COMPOSE_FILE, cluster_like, kill
from tests.programs.test_background_worker import HOLDING, overtake
from tests.programs.test_staying_up import with_mishaps
from tests.servers import free_port, wait_until

# Run by `lookalike shell`, so that the workers get jobs that the test can hold and let go.
START_HELD_JOBS = """
from apps.jobs import queue
from tests.programs.held_jobs import hold
queue.start("held", [queue.Step(hold, 1, "Holding", {"path": f"FOLDER/{n}"}) for n in range(4)])
"""


@pytest.fixture
def cluster(lookalike):
    with cluster_like(lookalike) as cluster:
        yield cluster


def rankings(site):
    ids = {result["path"]: result["id"] for result in site.search("scenes", {"limit": 1000})["results"]}
    rounds = [{"marks": {ids["scene-001.jpg"]: "like", ids["scene-002.jpg"]: "unlike"}}]
    asked = [{"text": "sailboat"}, *({"rounds": rounds, "lambda": weight} for weight in (0, 0.5, 1))]
    answers = [site.search("scenes", {"limit": 1000, **body})["results"] for body in asked]
    return [{result["path"]: result["score"] for result in results} for results in answers]


@pytest.mark.usefixtures("migrated")
@pytest.mark.slow
def test_two_workers_share_an_import_and_agree_with_the_embedded_one(cluster, lookalike, tmp_path):
    scenes = tmp_path / "scenes"
    write_sample(scenes, per_label=17)  # three batches
    command = ["add", scenes, "--name", "scenes", "--metadata", scenes / "metadata.csv", "--public"]
    lookalike.run(*command)
    with lookalike.serve() as site:
        expected = rankings(site)

    site = cluster.start_web()
    with cluster.lookalike.start(*command, start_new_session=True) as adding:
        wait_until(lambda: cluster.query("SELECT id FROM jobs_run"), adding)
        kill(adding)  # and with it its own worker, which leaves the import to Celery
    cluster.redis.flushall()
    workers = cluster.start_workers()
    wait_until(lambda: cluster.query("SELECT id FROM jobs_run WHERE workers <> '{}'"))
    cluster.redis.flushall()

    [(error, shares), (error_in_learning, _)] = cluster.finished_runs()
    assert error == error_in_learning == ""
    assert {worker.pid for worker in workers} <= {group_of(process) for process in shares}
    for found, wanted in zip(rankings(site), expected, strict=True):
        assert len(wanted) >= 134
        assert list(found) == list(wanted)
        assert found == pytest.approx(wanted, abs=1e-5)


def group_of(process):
    try:
        return os.getpgid(int(process.partition("@")[0]))
    except ProcessLookupError:
        return None


@pytest.mark.slow
def test_jobs_outlive_workers_redis_and_connections(cluster, tmp_path):
    def holders():
        return dict(cluster.query("SELECT id, worker FROM jobs_job WHERE state = 'running' ORDER BY id"))

    def attempts():
        return [count for (count,) in cluster.query("SELECT attempts FROM jobs_job ORDER BY id")]

    def pid(worker):
        return int(worker.split("@")[1])

    cluster.lookalike, _ = with_mishaps(cluster.lookalike, HOLDING)
    workers = cluster.start_workers()  # at once, on an empty database
    cluster.lookalike.run("shell", "-c", START_HELD_JOBS.replace("FOLDER", str(tmp_path)))
    wait_until(lambda: attempts() == [1, 1, 0, 0], *workers)
    assert {os.getpgid(pid(worker)) for worker in holders().values()} == {worker.pid for worker in workers}

    os.kill(pid(holders()[1]), signal.SIGKILL)
    wait_until(lambda: sum(attempts()) == 3 and len(holders()) == 2, *workers)

    cluster.redis_server.kill()
    cluster.redis_server.wait()
    others = "pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
    assert cluster.query(f"SELECT pg_terminate_backend(pid) FROM {others}")
    cluster.start_redis()
    for number in range(3):
        (tmp_path / str(number)).touch()
    wait_until(lambda: list(holders()) == [4], *workers)
    assert attempts()[0] >= 2

    doomed = os.getpgid(pid(holders()[4]))
    [survivor] = [worker for worker in workers if worker.pid != doomed]
    os.killpg(doomed, signal.SIGKILL)
    wait_until(lambda: attempts()[3] == 2, survivor)
    (tmp_path / "3").touch()
    [(error, shares)] = cluster.finished_runs()
    assert (error, sum(shares.values())) == ("", 4)
    background = overtake(cluster.lookalike, tmp_path)
    survivor.terminate()
    assert (survivor.wait(), group_of(str(background))) == (0, None)


def test_add_needs_neither_a_worker_nor_redis(cluster, scenes):
    cluster.redis_server.kill()
    assert "40 added" in cluster.lookalike.run("add", scenes, "--name", "scenes")


@pytest.mark.parametrize(
    ("name", "value", "command"),
    [
        ("DATABASE_URL", "mysql://me:hush@127.0.0.1/x", "link"),
        ("DATABASE_URL", "postgresql://me:hush@127.0.0.1:port/x", "link"),
        ("DATABASE_URL", "postgresql://me:hush@127.0.0.1:CLOSED/x", "link"),
        ("REDIS_URL", "hush", "worker"),
        ("REDIS_URL", "redis://:hush@127.0.0.1:CLOSED/0", "worker"),
        ("LOOKALIKE_URL", "https://pictures.example/under/here", "link"),
        ("LOOKALIKE_PROXY", "nginx", "link"),
    ],
)
def test_a_bad_setting_is_one_clear_line(tmp_path, name, value, command):
    finished = Installation(tmp_path, {name: value.replace("CLOSED", str(free_port()))}).attempt(command)
    [line] = finished.stderr.splitlines()
    assert (finished.returncode, name in line, "hush" in line) == (1, True, False)


def test_an_https_address_passes_the_deployment_checks(tmp_path):
    lookalike = Installation(tmp_path, {"LOOKALIKE_URL": "https://Pictures.example:443/"})
    assert "no issues" in lookalike.run("check", "--deploy", "--fail-level", "WARNING")
    assert lookalike.run("link").startswith("https://pictures.example/sign-in/")


def test_the_compose_file_is_valid_and_has_no_default_secrets():
    if not (client := shutil.which("docker-compose")):
        pytest.skip("needs the docker-compose client")
    command = [client, "-f", COMPOSE_FILE, "--env-file", os.devnull, "config", "--quiet"]
    passwords = {"POSTGRES_PASSWORD": "a", "REDIS_PASSWORD": "b"}
    assert subprocess.run(command, env=passwords).returncode == 0
    for name in passwords:
        assert (
            name in subprocess.run(command, env=passwords | {name: ""}, capture_output=True, text=True).stderr
        )


def test_behind_a_tls_proxy_a_user_signs_in_and_posts(tmp_path):
    lookalike = Installation(tmp_path, {"LOOKALIKE_URL": "https://pictures.example"})
    port, cookies = free_port(), SimpleCookie()

    def proxied(method, path, body=None, **headers):
        jar = "; ".join(f"{name}={cookie.value}" for name, cookie in cookies.items())
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request(method, path, body, {"Cookie": jar, **headers})
            response = connection.getresponse()
            for line in response.headers.get_all("Set-Cookie", []):
                cookies.load(line)
            return response.status, response.headers, response.read().decode()

    with lookalike.start("serve", "--port", port, "--no-browser") as server:
        try:
            link = next(line for line in server.stdout if "/sign-in/" in line)
            assert proxied("GET", link.split("https://pictures.example")[1].strip())[0] == 302
            assert "max-age" in proxied("GET", "/account/")[1]["Strict-Transport-Security"]
            assert [cookie["secure"] for cookie in cookies.values()] == [True, True]

            form = f"name=notebook&csrfmiddlewaretoken={cookies['csrftoken'].value}"
            posted = {"Content-Type": "application/x-www-form-urlencoded"}
            assert "lk_" in proxied("POST", "/account/", form, Origin="https://pictures.example", **posted)[2]
            assert proxied("POST", "/account/", form, Origin="https://other.example", **posted)[0] == 403
            plain = proxied("GET", "/jobs/", **{"X-Forwarded-Proto": "http"})
            assert plain[1]["Location"] == "https://pictures.example/jobs/"
            # The body is never sent, so the refusal cannot have waited for it.
            assert proxied("POST", "/account/", **{"Content-Length": str(10**9)})[0] == 413
        finally:
            server.terminate()
