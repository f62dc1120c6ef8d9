"""A Celery worker on a real Redis, in a thread of the tests' process so that it shares their settings."""

import secrets
import subprocess
import tempfile
import threading
from contextlib import contextmanager

from django.db import connection

from apps.jobs import queue
from tests.servers import PATIENCE_SECONDS, free_port, program, running, succeeds, wait_until


@contextmanager
def celery_worker():
    """Yields a function that has it run every queued job. Between calls it is offered none."""
    from celery.contrib.testing.worker import start_worker
    from celery.signals import task_postrun

    from apps.jobs import tasks
    from apps.jobs.runner import release_abandoned_jobs
    from retrieval_site.celery import app

    queue.moved.disconnect(tasks.offer_next_jobs)
    ended = threading.Semaphore(0)

    @task_postrun.connect(weak=False)
    def after_each(**_):
        connection.close()  # or the tests' database could not be dropped
        ended.release()

    def finish_jobs():
        release_abandoned_jobs()
        while jobs := queue.next_jobs() or (queue.hurry() and queue.next_jobs()):
            tasks.run.delay(jobs[0].pk)
            assert ended.acquire(timeout=PATIENCE_SECONDS)
            release_abandoned_jobs()

    port, password = str(free_port()), secrets.token_hex(16)
    server = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--requirepass", password]
    with (
        tempfile.TemporaryDirectory() as folder,
        running([*server, "--save", ""], cwd=folder, stdout=subprocess.DEVNULL) as process,
    ):
        wait_until(lambda: succeeds([program("redis-cli"), "-p", port, "-a", password, "ping"]), process)
        app.conf.broker_url = f"redis://:{password}@127.0.0.1:{port}/0"
        with start_worker(app, perform_ping_check=False, loglevel="error"):
            yield finish_jobs
