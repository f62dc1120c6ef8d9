import signal
from typing import Any

from apps.command import LookalikeCommand
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import show_all_progress


class Command(LookalikeCommand):
    help = "Run one more worker beside the site's own."

    def handle(self, **_: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with embedded_worker():
            show_all_progress()
