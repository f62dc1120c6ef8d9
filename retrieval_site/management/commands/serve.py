import signal
import threading
import webbrowser
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from threadpoolctl import threadpool_limits

from apps.accounts.credentials import first_admin, issue_link
from apps.command import LookalikeCommand
from apps.indexing.pipeline import start_import
from apps.jobs.supervisor import embedded_worker
from apps.jobs.terminal import show_all_progress
from apps.library.ingest.sources import collection_for_folder
from apps.search.warming import warm_up
from retrieval_site.server import Server

EVERY_INTERFACE = ("0.0.0.0", "::")


class Command(LookalikeCommand):
    help = "Run the site, and a worker unless REDIS_URL is set, indexing FOLDER if one is given."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER")
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument("--no-browser", action="store_true", help="print the sign-in link only")

    def handle(self, *, folder: Path | None, host: str, port: int, no_browser: bool, **_: Any) -> None:
        if settings.REDIS_URL:
            from apps.jobs.broker import check_redis

            check_redis()
        server = Server(host, port)
        destination = "/"
        if folder:
            collection = collection_for_folder(folder)
            start_import(collection)
            destination = collection.get_absolute_url()

        name = "localhost" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(name)
        site = settings.SITE_URL or f"http://{name}:{server.port}"
        link = f"{site}{issue_link(first_admin())}?{urlencode({'next': destination}, safe='/')}"

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with nullcontext() if settings.REDIS_URL else embedded_worker():
            # Requests are the parallelism. BLAS's own threads would spin, waiting for cores that those hold.
            threadpool_limits(1, "blas")
            warm_up()
            self.stdout.write(f"Lookalike is at {site}/ (Ctrl+C stops it)\nSign in, once, with: {link}")
            self.stdout.flush()
            threading.Thread(target=show_all_progress, daemon=True).start()
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
            server.run()
