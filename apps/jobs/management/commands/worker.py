import signal
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.command import LookalikeCommand
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import show_all_progress


class Command(LookalikeCommand):
    help = "Run a worker: Celery's with REDIS_URL, or else one more beside the site's own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--pulse", type=Path, metavar="FILE", help="a file that a healthy Celery worker keeps touching"
        )

    def handle(self, *, pulse: Path | None, **_: Any) -> None:
        if settings.REDIS_URL:
            from apps.jobs.broker import run_celery_worker

            run_celery_worker(pulse)
        else:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with embedded_worker():
                show_all_progress()
