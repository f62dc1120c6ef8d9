"""Takes the folder that the wheel is installed in, and runs its `lookalike serve FOLDER` as a user would.

The dependencies are the checkout's, which saves installing them again.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import HTTPCookieProcessor, build_opener

from lookalike.sample import write_sample
from tests.servers import running, wait_until
from tests.tiny_model import write_tiny_model

PACKAGES = ("apps", "lookalike", "retrieval_site")
browser = build_opener(HTTPCookieProcessor())


def fetch(address: str) -> bytes:
    with browser.open(address) as response:
        return response.read()


def check_site(site: str, link: str, server: subprocess.Popen) -> None:
    fetch(link)
    wait_until(lambda: b"/thumbnail" in fetch(f"{site}/c/scenes/?q=a+boat"), server)
    for path in ("/", "/c/scenes/", "/api/v1/docs"):
        files = re.findall(r'(?:src|href)="(/static/[^"]+)"', fetch(site + path).decode())
        assert files, path
        assert all(fetch(site + file) for file in files), path
    assert json.loads(fetch(f"{site}/api/v1/openapi.json"))["info"]["title"] == "Lookalike"


def main(installed: Path, scratch: Path) -> None:
    write_sample(scratch / "scenes", per_label=1).unlink()
    environment = {
        "PYTHONPATH": str(installed),
        "LOOKALIKE_DATA": str(scratch / "data"),
        "LOOKALIKE_CACHE": str(scratch / "cache"),
        "LOOKALIKE_MODEL": str(write_tiny_model(scratch / "model")),
    }
    options = {"cwd": scratch, "env": {"PATH": os.defpath, **environment}, "text": True}
    # The checkout is installed too, and would stand in for any package that the wheel lacks.
    assert all((installed / package / "__init__.py").exists() for package in PACKAGES)
    command = [installed / "bin" / "lookalike", "serve", "scenes", "--port", "0", "--no-browser"]
    with running(command, stdout=subprocess.PIPE, **options) as server:
        links = (re.search(r"(http://\S+)/sign-in/\S+", line) for line in server.stdout)
        link = next(filter(None, links), None)
        assert link, "The server did not start."
        check_site(link[1], link[0], server)
    print("The wheel serves.")


with tempfile.TemporaryDirectory() as folder:
    main(Path(sys.argv[1]).resolve(), Path(folder))
