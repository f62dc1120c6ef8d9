"""The product's settings, pointed away from the user's own data and model."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="lookalike-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["LOOKALIKE_DATA"] = _folder

from retrieval_site.settings import *  # noqa: E402, F403

# A file, because workers reach the database from more than one thread.
DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}  # noqa: F405
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # noqa: F405
