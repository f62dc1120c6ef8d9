"""Run from beside an unpacked wheel: serves a page and a static file from it."""

from pathlib import Path

from django.conf import settings
from django.test import Client

from retrieval_site.console import set_up

set_up()

from apps.command import prepare_database  # noqa: E402

prepare_database()
assert Path(settings.STATICFILES_DIRS[0]).is_relative_to(Path(__file__).resolve().parent)
for address in ("/", "/healthz", "/static/vendor/htmx.min.js"):
    assert Client(SERVER_NAME="localhost").get(address).status_code == 200, address
print("The wheel serves.")
