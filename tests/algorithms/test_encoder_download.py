"""Downloading from a small hub on loopback. The client reads its settings once, so each try is a process."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from lookalike.encoder import DEFAULT_MODEL, Encoder, prepared
from tests.servers import wait_until
from tests.tiny_model import write_tiny_model, zero_half

NAME = "someone/tiny-siglip"
CLIENT = """
import json, pathlib, sys
from huggingface_hub import constants
from lookalike.encoder import EncoderError, prepare

constants.DOWNLOAD_CHUNK_SIZE = 50_000
reports, error = [], None
try:
    prepare(sys.argv[1], pathlib.Path(sys.argv[2]), progress=lambda *report: reports.append(report))
except EncoderError as caught:
    error = str(caught)
print(json.dumps([reports, error]))
"""


class Files(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.server.model / self.path.rpartition("/")[2]
        self.server.requested.append(file.name)
        status, code = self.server.refusals.get((self.command, file.name), (200, ""))
        self.server.heard.append((self.path, self.headers["User-Agent"]))
        if not self.path.startswith((f"/{NAME}/resolve/", f"/{DEFAULT_MODEL}/resolve/")):
            status, code = 404, "RepoNotFound"
        content = file.read_bytes() if status == 200 else b""
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-"))
        revision = self.path.split("/")[-2]
        self.send_response(206 if start else status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", "c" * 40 if revision == "main" else revision)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content) - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.end_headers()
        return content[start:]

    def do_GET(self):
        content = self.do_HEAD()
        if self.path.endswith("model.safetensors"):
            content = self.server.in_transit(content)
            self.server.weights_sent.append(len(content))
        self.wfile.write(content)
        self.server.line_closes.wait(60 if self.server.stalls and self.server.weights_sent else 0)

    def log_message(self, *arguments):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Files)
        self.model = write_tiny_model(folder / "model")
        self.cache = folder / "cache"
        self.client, self.refusals = CLIENT, {}
        self.requested, self.heard, self.weights_sent = [], [], []
        self.in_transit = lambda content: content
        self.stalls, self.line_closes = False, Event()
        self.settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(folder / "hub"),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def start(self, name=NAME):
        settings = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        command = [sys.executable, "-c", self.client, name, self.cache]
        return subprocess.Popen(command, env=settings | self.settings, stdout=subprocess.PIPE)

    def prepare(self, name=NAME):
        """The progress reports and the error message of one call."""
        return json.loads(self.start(name).communicate(timeout=120)[0])


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.line_closes.set()
        server.shutdown()


def blobs(folder):
    return list(folder.glob("hub/hub/models--*/blobs/*"))


def test_a_failed_download_is_retried_with_progress_and_then_never_again(hub):
    hub.refusals["GET", "model.safetensors"] = (503, "")
    assert "HTTP 503" in hub.prepare()[1]
    assert prepared(NAME, hub.cache) is None

    hub.refusals.clear()
    reports, error = hub.prepare()
    size = (hub.model / "model.safetensors").stat().st_size
    downloads = [(done, total) for stage, done, total in reports if stage == "Downloading the model"]
    assert error is None
    assert downloads == [(done, size) for done in [*range(50_000, size, 50_000), size]]
    assert reports[-1] == ["Preparing the model", 4, 4]
    assert Encoder(prepared(NAME, hub.cache)).embed_texts(["cat"]).shape == (1, 32)

    hub.requested.clear()
    assert hub.prepare() == [[], None]
    assert hub.requested == []


def test_a_killed_download_carries_on_where_it_stopped(hub, tmp_path):
    hub.in_transit, hub.stalls = lambda content: content[:100_000], True
    with hub.start() as client:
        wait_until(
            lambda: hub.weights_sent and 100_000 in [file.stat().st_size for file in blobs(tmp_path)], client
        )
        client.kill()

    hub.in_transit, hub.stalls = lambda content: content, False
    reports, error = hub.prepare()
    size = (hub.model / "model.safetensors").stat().st_size
    assert error is None
    assert hub.weights_sent == [100_000, size - 100_000]
    assert reports[0] == ["Downloading the model", 150_000, size]


def test_weights_that_are_damaged_on_the_way_or_on_the_disk_are_fetched_again(hub, tmp_path):
    hub.in_transit = lambda content: content[:-100] + bytes(100)
    assert "a file arrived damaged" in hub.prepare()[1]

    hub.in_transit = lambda content: content
    assert hub.prepare()[1] is None
    identity = Encoder(prepared(NAME, hub.cache)).identity
    shutil.rmtree(hub.cache)
    zero_half(max(blobs(tmp_path), key=lambda file: file.stat().st_size))
    assert hub.prepare()[1] is None
    assert Encoder(prepared(NAME, hub.cache)).identity == identity


@pytest.mark.parametrize(
    ("name", "revision"),
    [(DEFAULT_MODEL, "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"), (f"{NAME}@{'d' * 40}", "d" * 40)],
)
def test_the_hub_is_asked_for_one_revision_and_told_nothing_else(hub, name, revision):
    assert hub.prepare(name)[1] is None
    paths, agents = zip(*hub.heard, strict=True)
    assert {path.rpartition("/")[0] for path in paths} == {f"/{name.partition('@')[0]}/resolve/{revision}"}
    assert {part.partition("/")[0] for agent in agents for part in agent.split("; ")} == {
        "unknown",
        "hf_hub",
        "python",
    }


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [
        ("config.json", (403, ""), "access to it is refused (HTTP 403)"),
        ("model.safetensors", (404, "EntryNotFound"), "it has no file model.safetensors"),
    ],
)
def test_a_refusal_is_explained(hub, name, answer, message):
    hub.refusals["HEAD", name] = answer
    assert hub.prepare()[1] == f"Cannot download the model {NAME}: {message}."


def test_a_download_needs_no_home(hub, tmp_path):
    (tmp_path / "home").touch()  # a file, in which not even root can make a folder
    del hub.settings["HF_HOME"]
    hub.client = f"import lookalike{CLIENT}"  # first, as in every command
    hub.settings |= {
        "HOME": str(tmp_path / "home"),
        "XDG_CACHE_HOME": str(tmp_path / "home"),
        "LOOKALIKE_CACHE": str(hub.cache),
    }
    assert hub.prepare()[1] is None
    assert list(hub.cache.glob("hub/models--*/snapshots/*/model.safetensors"))


def test_an_unknown_name_is_explained(hub):
    assert "no public model of that name" in hub.prepare("someone/else")[1]


def test_an_unreachable_hub_is_explained(hub):
    hub.shutdown()
    hub.server_close()
    assert "check the network connection" in hub.prepare()[1]


def test_another_kind_of_model_is_refused_before_its_weights_are_fetched(hub):
    (hub.model / "config.json").write_text(json.dumps({"model_type": "bert"}))
    assert "not a SigLIP model" in hub.prepare()[1]
    assert "model.safetensors" not in hub.requested
