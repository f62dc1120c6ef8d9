from pathlib import Path
from tempfile import mkdtemp

from django.conf import settings
from django.core.management import call_command


def start_afresh():
    """Empty the tests' database, and move to a new data folder beside the last, as `restore` needs."""
    call_command("flush", interactive=False, inhibit_post_migrate=True)
    settings.DATA_FOLDER = Path(mkdtemp(dir=settings.DATA_FOLDER.parent))
