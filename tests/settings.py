"""The product's settings, pointed away from the user's own data, servers and model.

With LOOKALIKE_TEST_POSTGRESQL=1 the tests' database is a throwaway PostgreSQL instead of SQLite, and
the fixture `settle` has Celery run the jobs.
"""

import atexit
import os
import tempfile
from contextlib import ExitStack

from tests.servers import postgresql

_until_exit = ExitStack()
atexit.register(_until_exit.close)
_folder = _until_exit.enter_context(
    tempfile.TemporaryDirectory(prefix="lookalike-tests-", ignore_cleanup_errors=True)
)
os.environ["LOOKALIKE_DATA"] = _folder
os.environ["LOOKALIKE_CLOSER_LOOK"] = "0"  # for the programs that tests start, too. Its own tests turn it on
for _name in ("DATABASE_URL", "REDIS_URL", "LOOKALIKE_URL", "LOOKALIKE_PROXY", "LOOKALIKE_RATE"):
    os.environ.pop(_name, None)
if os.environ.get("LOOKALIKE_TEST_POSTGRESQL"):
    os.environ["DATABASE_URL"] = _until_exit.enter_context(postgresql())

from retrieval_site.settings import *  # noqa: E402, F403

if not os.environ.pop("DATABASE_URL", None):
    # A file, because workers reach the database from more than one thread.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}  # noqa: F405
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # noqa: F405

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow on purpose
