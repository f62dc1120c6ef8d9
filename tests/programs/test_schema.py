import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

MAKE_TOKEN = """
from apps.accounts.credentials import first_admin, issue_token
print(issue_token(first_admin(), "test"))
"""
# Real names and ids, or nearly every request would stop at a 404.
CONFIGURATION = """
[parameters]
"path.name" = "scenes"
"path.pk" = 1
"""

pytestmark = pytest.mark.usefixtures("migrated")


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(lookalike, scenes, tmp_path):
    lookalike.run("add", shutil.make_archive(tmp_path / "scenes", "zip", scenes), "--name", "scenes")
    token = lookalike.run("shell", "-v", 0, "-c", MAKE_TOKEN).strip()
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    with lookalike.serve() as site:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/v1/openapi.json"]
        command += ["--header", f"Authorization: Bearer {token}", "--checks", "not_a_server_error"]
        command += [
            "--seed",
            "0",
            "--max-examples",
            "12",
            "--phases",
            "coverage,fuzzing",
            "--exclude-method",
            "DELETE",
        ]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout[-6000:]
    assert re.search(r"Tested: [12]\d\b", finished.stdout), finished.stdout


def test_the_docs_page_is_served_locally(lookalike, page):
    with lookalike.serve() as site:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{site.url}/api/v1/docs")
        expect(page.get_by_text("/api/v1/collections/{name}/search")).to_be_visible()
    assert all(url.startswith((site.url, "data:")) for url in requested)
