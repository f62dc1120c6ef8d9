"""Downloading from a small hub on loopback. The client reads its settings once, so each try is a process."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from lookalike.encoder import Encoder, prepared
from tests.tiny_model import write_tiny_model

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
        if not self.path.startswith(f"/{NAME}/resolve/"):
            status, code = 404, "RepoNotFound"
        content = file.read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Files)
        self.model = write_tiny_model(folder / "model")
        self.cache = folder / "cache"
        self.refusals = {}
        self.requested = []
        self.settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(folder / "hub"),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def prepare(self, name=NAME):
        """The progress reports and the error message of one call."""
        settings = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        command = [sys.executable, "-c", CLIENT, name, self.cache]
        return json.loads(subprocess.check_output(command, env=settings | self.settings, timeout=120))


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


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
