"""Lookalike as its users run it: real processes on a data folder of their own. The tests use it too."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PROGRAM = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]


@dataclass(frozen=True)
class Site:
    url: str
    link: str
    process: subprocess.Popen
    lookalike: "Installation"

    def search(self, name: str, body: dict[str, Any]) -> dict[str, Any]:
        request = urllib.request.Request(
            f"{self.url}/api/v1/collections/{name}/search",
            json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        with urllib.request.urlopen(request) as response:
            return json.load(response)


@dataclass(frozen=True)
class Installation:
    data: Path
    environment: dict[str, str] = field(default_factory=dict)

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen:
        apart = {"LOOKALIKE_DATA": str(self.data), "DATABASE_URL": "", "REDIS_URL": "", "LOOKALIKE_URL": ""}
        environment = {**os.environ, **apart, "LOOKALIKE_WATCH": "0", **self.environment}
        command = [*PROGRAM, *map(str, arguments)]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, **options)

    def attempt(self, *arguments: object) -> subprocess.CompletedProcess:
        process = self.start(*arguments, stderr=subprocess.PIPE)
        output, errors = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def run(self, *arguments: object) -> str:
        """The output of a command that must succeed."""
        finished = self.attempt(*arguments)
        if finished.returncode:
            raise RuntimeError(finished.stderr)
        return finished.stdout

    @contextmanager
    def serve(self, *arguments: object, **options: Any) -> Iterator[Site]:
        with self.start("serve", *arguments, "--port", 0, "--no-browser", **options) as process:
            try:
                for line in process.stdout or ():
                    if link := re.search(r"(http://\S+)/sign-in/\S+", line):
                        yield Site(link[1], link[0], process, self)
                        return
                raise RuntimeError("The server did not start.")
            finally:
                process.terminate()
