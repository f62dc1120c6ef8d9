"""Throwaway servers on loopback, each with its own port, password and folder."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

PATIENCE_SECONDS = 300  # only ever waited out by a test that fails


def program(name):
    """Where `name` is installed, if it is. Debian keeps PostgreSQL's programs off the PATH."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"]]))


def exiftool_program():
    return program("exiftool") or pytest.skip("needs ExifTool")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, *processes):
    """The first true value of `condition()`, for as long as `processes` live."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        for process in processes:
            assert process.poll() is None, f"{process.args} ended"
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return value


def succeeds(command, **options):
    return subprocess.run(command, capture_output=True, **options).returncode == 0


@contextmanager
def running(command, stop=signal.SIGTERM, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


@contextmanager
def postgresql():
    """Yields the URL of an empty database."""
    with stopped_postgresql() as (url, started), started():
        yield url


@contextmanager
def stopped_postgresql():
    """Yields the URL of an empty database, and a context manager in which its server runs."""
    port, password = str(free_port()), secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix="lookalike-postgresql-") as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        Path(folder, "password").write_text(password)
        Path(folder, "password").chmod(0o644)
        setup = [
            "-U",
            "lookalike",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--locale=C.UTF-8",
        ]
        subprocess.run([program("initdb"), "-D", "data", "--no-sync", *setup], check=True, **options)
        server = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]

        @contextmanager
        def started(stop=signal.SIGINT):
            with running([*server, "--log_min_messages=panic"], stop, **options) as process:
                wait_until(lambda: succeeds([program("pg_isready"), "-h", "127.0.0.1", "-p", port]), process)
                yield

        yield f"postgresql://lookalike:{password}@127.0.0.1:{port}/postgres", started
