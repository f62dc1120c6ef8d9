"""The services of docker-compose.yml as processes on loopback.

Commands, environment and health checks are read from that file, with only addresses and paths replaced.
PostgreSQL alone is started otherwise, since its image's entry point does that.
"""

import os
import re
import secrets
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg2
import pytest
import redis
import yaml

from benchmarks.installation import Installation
from tests.servers import free_port, postgresql, program, running, succeeds, wait_until

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"


@contextmanager
def cluster_like(installation):
    """Yields a Cluster with the model of `installation`, and with only PostgreSQL and Redis running."""
    if not (program("initdb") and program("redis-server")):
        pytest.skip("needs PostgreSQL's initdb and redis-server: install them")
    with ExitStack() as stack:
        yield Cluster(installation, stack)


class Cluster:
    def __init__(self, like, stack):
        self._stack, self._folder = stack, like.data.with_name("cluster")
        self._folder.mkdir()
        self._database = stack.enter_context(postgresql())
        database, redis_port = urlsplit(self._database), free_port()
        self._passwords = {"POSTGRES_PASSWORD": database.password, "REDIS_PASSWORD": secrets.token_hex(16)}
        self._places = {
            "postgres:5432/lookalike": f"127.0.0.1:{database.port}{database.path}",
            '"5432"': f'"{database.port}"',
            "redis:6379": f"127.0.0.1:{redis_port}",
            "-p 6379": f"-p {redis_port}",
            "0.0.0.0": "127.0.0.1",
        }
        self._redis_options = ["--bind", "127.0.0.1", "--port", str(redis_port)]
        self.start_redis()
        self._wait_for_health(self._service("postgres"))
        environment = {name: value for name, value in self._service("web")["environment"].items() if value}
        self.lookalike = Installation(self._folder / "data", like.environment | environment)
        self.redis = stack.enter_context(redis.Redis.from_url(environment["REDIS_URL"]))

    def start_redis(self):
        service = self._service("redis")
        command = [*service["command"], *self._redis_options]
        self.redis_server = self._stack.enter_context(
            running(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        )
        self._wait_for_health(service, self.redis_server)

    def start_web(self):
        """Returns the healthy Site."""
        _, command, *arguments = self._service("web")["command"]
        assert command == "serve"
        site = self._stack.enter_context(self.lookalike.serve(*arguments))
        self._wait_for_health(self._service("web", {"http://127.0.0.1:8000": site.url}), site.process)
        return site

    def start_workers(self):
        """Returns the healthy workers. Each leads a process group, as it would fill a container."""
        workers = {}
        for _ in range(self._service("worker")["deploy"]["replicas"]):
            service = self._service("worker", {"/tmp/pulse": str(self._folder / secrets.token_hex(4))})
            process = self.lookalike.start(*service["command"][1:], start_new_session=True)
            self._stack.enter_context(process)
            self._stack.callback(kill, process)
            workers[process] = service
        for process, service in workers.items():
            self._wait_for_health(service, process)
        return list(workers)

    def query(self, statement):
        with (
            closing(psycopg2.connect(self._database)) as connection,
            connection,
            connection.cursor() as cursor,
        ):
            cursor.execute(statement)
            return cursor.fetchall()

    def finished_runs(self):
        """Wait for every run to end. Returns each one's error, and how many jobs each process did."""
        wait_until(lambda: self.query("SELECT bool_and(state <> 'running') FROM jobs_run")[0][0])
        return self.query("SELECT error, workers FROM jobs_run ORDER BY id")

    def _service(self, name, places=None):
        text = re.sub(r"\$\{(\w+):\?.*?\}", lambda found: self._passwords[found[1]], COMPOSE_FILE.read_text())
        for theirs, ours in (self._places | (places or {})).items():
            assert theirs in text
            text = text.replace(theirs, ours)
        return yaml.safe_load(text)["services"][name]

    def _wait_for_health(self, service, *processes):
        kind, name, *arguments = service["healthcheck"]["test"]
        if kind == "CMD-SHELL":
            command = ["sh", "-c", name]
        else:
            command = [sys.executable if name == "python" else program(name), *arguments]
        environment = os.environ | {key: value for key, value in service["environment"].items() if value}
        wait_until(lambda: succeeds(command, env=environment), *processes)


def kill(leader):
    """End a process and its group with no chance to tidy up."""
    if leader.poll() is None:
        os.killpg(leader.pid, signal.SIGKILL)
        leader.wait()
