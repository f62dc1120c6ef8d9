"""The real server and workers, among clients that stall, decoders that hang and servers that go away."""

import base64
import io
import json
import os
import resource
import shutil
import socket
import subprocess
import zipfile
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from http.client import HTTPResponse
from pathlib import Path
from urllib.parse import urlsplit

import psycopg2
import pytest
from PIL import Image

from benchmarks.installation import Installation
from tests.programs.test_faults import call, started, token_for, wait_for_import
from tests.servers import free_port, program, running, stopped_postgresql, succeeds, wait_until

API = "/api/v1/collections/scenes"
ANSWER_SECONDS = 60  # only ever waited out by a test that fails
LARGE = 24 * 2**20  # far more than a socket's buffers hold
IMPATIENT = "import apps.isolation; apps.isolation.CALL_SECONDS = 1"
LIMITED = "if 'serve' in sys.orig_argv: import retrieval_site.server as server; vars(server).update({})"
CHORE = "import apps.jobs.chores; apps.jobs.chores.chore(SWITCH.with_name('chore').touch)"


def with_mishaps(lookalike, *set_up):
    """The installation, with `set_up` run in its processes, and the file that logs and ends the mishaps."""
    (switch := lookalike.data.with_name("mishaps")).touch()
    here = Path(__file__).parent
    path = os.pathsep.join(map(str, [here / "mishaps", here.parents[1]]))
    environment = {"PYTHONPATH": path, "MISHAPS": str(switch), "MISHAPS_SET_UP": "\n".join(set_up)}
    return replace(lookalike, environment=lookalike.environment | environment), switch


def send(site, start, *headers, body=b"", end="\r\n"):
    """A socket on which a request, or a part of one, has been sent."""
    client = socket.create_connection(("127.0.0.1", urlsplit(site.url).port), ANSWER_SECONDS)
    client.sendall("\r\n".join([f"{start} HTTP/1.1", "Host: localhost", *headers, end]).encode() + body)
    return client


def send_search(site, **query):
    body = json.dumps(query).encode()
    return send(site, f"POST {API}/search", f"Content-Length: {len(body)}", body=body)


def answer_on(client):
    with client:
        (response := HTTPResponse(client)).begin()
        return response.status, response.read()


def best_for(client):
    status, body = answer_on(client)
    assert status == 200, body
    return json.loads(body)["results"][0]["path"]


def remaining_bytes(client):
    """How much more arrives before the server hangs up."""
    count = 0
    with client, suppress(ConnectionResetError):
        while chunk := client.recv(2**20):
            count += len(chunk)
    return count


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, drawn_scenes, tiny_model, model_cache):
    """An installation of eight pictures, of which one is a large file, and an admin's token."""
    folder = tmp_path_factory.mktemp("scenes")
    for number in range(1, 9):
        shutil.copy(drawn_scenes / f"scene-00{number}.jpg", folder)
    (large := folder / "scene-001.jpg").write_bytes(large.read_bytes() + bytes(LARGE))
    environment = {"LOOKALIKE_MODEL": str(tiny_model), "LOOKALIKE_CACHE": str(model_cache)}
    lookalike = Installation(tmp_path_factory.mktemp("prepared") / "data", environment)
    lookalike.run("add", folder, "--name", "scenes", "--public")
    return lookalike, token_for(lookalike), folder


def downloads(site, token):
    """The arguments of `send` for a large zip, and for a large original."""
    ids = {each["path"]: each["id"] for each in json.loads(answer_on(send_search(site))[1])["results"]}
    body, bearer = json.dumps({"add": list(ids.values())}).encode(), f"Authorization: Bearer {token}"
    made = send(site, f"POST {API}/shortlists", bearer, f"Content-Length: {len(body)}", body=body)
    shortlist = json.loads(answer_on(made)[1])["id"]
    paths = [f"shortlists/{shortlist}/zip", f"images/{ids['scene-001.jpg']}/original"]
    return [(site, f"GET {API}/{path}", bearer) for path in paths]


def stalled(download):
    client = send(*download)
    assert client.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    return client


def test_the_site_answers_among_idle_connections_stalled_transfers_and_huge_examples(prepared):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    (lookalike, switch), token, folder = with_mishaps(prepared[0]), *prepared[1:]
    Image.new("L", (16_000, 15_625)).save(huge := io.BytesIO(), "JPEG")
    with lookalike.serve(preexec_fn=few_files) as site, ExitStack() as clients:
        zipped, original = downloads(site, token)
        held = [clients.enter_context(stalled(each)) for each in [zipped] * 20 + [original] * 10]
        for _ in range(300):
            clients.enter_context(socket.create_connection(held[0].getpeername()))
        for _ in range(10):
            clients.enter_context(send(site, "GET /healthz", end="Half-a-head"))
            clients.enter_context(
                send(site, f"POST {API}/search", "Content-Length: 900000", body=b" " * 600_000)
            )
            pipelined = f"{original[1]} HTTP/1.1\r\nHost: localhost\r\n{original[2]}\r\n\r\n".encode()
            clients.enter_context(send(*original, body=pipelined))
        examples = [send_search(site, image=base64.b64encode(huge.getvalue()).decode()) for _ in range(8)]
        wait_until(switch.read_text, site.process)

        assert answer_on(send(site, "GET /healthz")) == (200, b"ok\n")
        assert best_for(send_search(site, text="a boat")).startswith("scene-")
        small = base64.b64encode((folder / "scene-004.jpg").read_bytes()).decode()
        assert best_for(send_search(site, image=small)) == "scene-004.jpg"
        assert switch.read_text() == "huge\n"  # memory is needed for one at a time

        switch.unlink()
        assert len({best_for(each) for each in examples}) == 1
        expected = (folder / "scene-001.jpg").read_bytes()
        assert zipfile.ZipFile(io.BytesIO(answer_on(held[0])[1])).read("scene-001.jpg") == expected
        assert answer_on(held[-1]) == (200, expected)
        site.process.terminate()
        assert site.process.wait() == 0


def test_quiet_clients_are_dropped_in_the_end_and_at_once_where_files_run_short(prepared):
    def no_more_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    hurry = LIMITED.format("QUIET_SECONDS=2")
    with with_mishaps(prepared[0], hurry)[0].serve(preexec_fn=no_more_files) as site, ExitStack() as clients:
        for _ in range(300):
            clients.enter_context(send(site, "GET /healthz", end=""))
        held = [stalled(each) for each in downloads(site, prepared[1])]
        for _ in range(2):  # which outlasts the downloads
            assert remaining_bytes(send(site, f"POST {API}/search", "Content-Length: 9")) == 0
        assert [remaining_bytes(client) < LARGE for client in held] == [True, True]

        oversized = ["Content-Length: 100000001", "Expect: 100-continue"]
        status, body = answer_on(send(site, f"POST {API}/search", *oversized))
        assert (status, json.loads(body)) == (413, {"detail": "A request may be up to 100 MB."})


def test_the_quietest_zips_and_uploads_give_way_to_newer_ones(prepared):
    cramped = LIMITED.format("MOST_STREAMS=1, MOST_ARRIVING_BYTES=1000")
    with with_mishaps(prepared[0], cramped)[0].serve() as site:
        zipped, _ = downloads(site, prepared[1])
        zips = [stalled((*zipped, "Connection: close")) for _ in range(2)]
        for _ in range(2):  # by when both zips have stalled
            upload = (site, f"POST {API}/search", "Content-Length: 602")
            older = send(*upload, body=b" " * 600)
            assert answer_on(send(site, "GET /healthz"))[0] == 200
            newer = send(*upload, body=b" " * 600)
            assert remaining_bytes(older) == 0
            newer.sendall(b"{}")
            assert answer_on(newer)[0] == 200
        assert sorted(remaining_bytes(client) > LARGE for client in zips) == [False, True]


def test_stalled_downloads_hold_no_postgresql_connections_and_an_outage_is_a_503(lookalike, prepared):
    if not program("initdb"):
        pytest.skip("needs PostgreSQL's initdb: install it")
    with stopped_postgresql() as (url, database_running), ExitStack() as database:
        database.enter_context(database_running())
        lookalike = replace(lookalike, environment=lookalike.environment | {"DATABASE_URL": url})
        lookalike.run("add", prepared[2], "--name", "scenes", "--public")
        token = token_for(lookalike)
        with lookalike.serve(stderr=subprocess.DEVNULL) as site, ExitStack() as clients:
            zipped, _ = downloads(site, token)
            for _ in range(30):
                clients.enter_context(stalled(zipped))
            with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
                cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
                assert cursor.fetchone()[0] < 20

            database.close()
            for client in (send_search(site), send(*zipped)):
                status, body = answer_on(client)
                assert (status, json.loads(body)["detail"][:28]) == (503, "The database does not answer")
            status, page = answer_on(send(site, "GET /c/scenes/"))
            assert (status, b"<p>The database does not answer" in page) == (503, True)
            database.enter_context(database_running())
            assert best_for(send_search(site)).startswith("scene-")


def spoil(folder):
    """Add a file that hangs and one that crashes. Returns what is to be listed for them."""
    for mishap in ("crash", "hang"):
        (folder / f"{mishap}.jpg").write_bytes(
            (folder / "scene-002.jpg").read_bytes() + f"{mishap:>5}".encode()
        )
    return {"crash.jpg": "Reading it crashes the decoder.", "hang.jpg": "Reading it takes too long."}


@pytest.mark.usefixtures("migrated")
@pytest.mark.slow
def test_a_file_that_hangs_is_listed_and_tried_again_at_rescans_but_not_at_edits(
    lookalike, prepared, tmp_path
):
    folder = shutil.copytree(prepared[2], tmp_path / "scenes")
    reasons = spoil(folder)
    lookalike, switch = with_mishaps(lookalike, IMPATIENT, CHORE)
    with started(lookalike, "add", folder, "--name", "scenes", "--public") as adding:
        summary = adding.communicate(timeout=ANSWER_SECONDS * 2)[0]
    assert all(f"Failed: {name}: {reason}" in summary for name, reason in reasons.items())
    assert "8 added, 0 duplicate, 0 skipped, 2 failed" in summary
    assert (met := switch.read_text()).count("hang") == 1
    assert not switch.with_name("chore").exists()

    token = token_for(lookalike)
    with lookalike.serve() as site:
        body, pk = b'{"labels": ["boat"]}', site.search("scenes", {})["results"][0]["id"]
        headers = [f"Authorization: Bearer {token}", f"Content-Length: {len(body)}"]
        assert answer_on(send(site, f"PATCH {API}/images/{pk}", *headers, body=body))[0] == 200
        wait_for_import(site, token)
        assert switch.read_text() == met
        wait_until(switch.with_name("chore").exists, site.process)
        switch.unlink()
        call(site, token, "POST", "scenes/job")
        wait_for_import(site, token)
        assert set(reasons) < {result["path"] for result in site.search("scenes", {})["results"]}


@pytest.fixture
def tls_redis(tmp_path):
    """The port of a Redis whose certificate names localhost alone, and the file of the CA that signed it."""
    if not (program("redis-server") and program("openssl")):
        pytest.skip("needs redis-server and openssl: install them")
    make = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    for options in (
        "-subj /CN=ca -keyout ca.key -out ca.crt -addext keyUsage=keyCertSign",
        "-subj /CN=redis -keyout key -out crt -CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:localhost",
    ):
        assert succeeds([*make, *options.split()], cwd=tmp_path)
    port = free_port()
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-cert-file crt --tls-key-file key"
    command = ["redis-server", *options.split(), "--tls-auth-clients", "no", "--save", ""]
    with running(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        assert any("Ready to accept" in line for line in server.stdout)
        yield port, tmp_path / "ca.crt"


SEND_A_JOB = """
from apps.jobs.tasks import run
try:
    run.delay(0)
except Exception as error:
    print(error)
"""


@pytest.mark.usefixtures("migrated")
def test_celery_checks_certificates_outlasts_decoders_and_does_chores(
    lookalike, prepared, tls_redis, tmp_path
):
    def using(url):
        return replace(lookalike, environment=lookalike.environment | {"REDIS_URL": url})

    port, ca = tls_redis
    for url, fault in [
        (f"rediss://localhost:{port}/0", "certificate verify failed"),
        (f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={ca}", "mismatch"),
        (f"rediss://localhost:{port}/0?ssl_cert_reqs=none", "cannot turn off"),
    ]:
        finished = using(url).attempt("shell", "-c", SEND_A_JOB)
        assert fault in finished.stdout + finished.stderr

    folder = shutil.copytree(prepared[2], tmp_path / "scenes")
    reasons = spoil(folder)
    trusting = using(f"rediss://localhost:{port}/0?ssl_ca_certs={ca}")
    trusting, switch = with_mishaps(trusting, IMPATIENT, CHORE)
    token = token_for(trusting)
    with started(trusting, "worker"), trusting.serve(folder) as site:
        wait_for_import(site, token)
        failed = call(site, token, "GET", "scenes/files")
        assert {each["path"]: each["reason"] for each in failed} == reasons
        assert switch.read_text().count("hang") == 1
        wait_until(switch.with_name("chore").exists, site.process)
