"""Celery's worker and its Redis. Only an installation with REDIS_URL pays for importing them."""

import os
import threading
from pathlib import Path
from typing import Any

import redis
from celery import current_app
from celery.signals import worker_ready
from django.conf import settings

from apps.jobs.chores import start_chores
from apps.jobs.supervisor import background_worker
from apps.jobs.tasks import sweep
from lookalike.errors import UserError


def check_redis() -> None:
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=5, socket_timeout=5) as client:
            client.ping()
    except (redis.RedisError, TypeError, ValueError) as error:
        raise UserError(f"Cannot use the Redis server in REDIS_URL: {error}") from error


def run_celery_worker(pulse: Path | None) -> None:
    check_redis()

    @worker_ready.connect(weak=False)
    def start_sweeping(**_: Any) -> None:
        threading.Thread(target=sweep, args=[pulse], daemon=True).start()
        start_chores()
        print("Waiting for jobs. Ctrl+C stops the worker.", flush=True)

    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every view
    worker = current_app.Worker(quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True)
    with background_worker():
        worker.start()
    raise SystemExit(worker.exitcode)
