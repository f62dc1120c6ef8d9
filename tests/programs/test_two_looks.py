"""`add` with the real text reader and a real worker, which is killed in the middle of the closer look."""

import json
import os
import signal
from dataclasses import replace

import pytest

from tests.drawings import invoice, jpeg, photo
from tests.programs.trapping import Traps

# Run by `lookalike shell`.
READ = """
import json
from apps.indexing.extract.writing import lines_in
images = Image.objects.all()
print(json.dumps({row.path: [row.looked, [line.text for line in lines_in(row.digest)]] for row in images}))
"""

pytestmark = pytest.mark.usefixtures("migrated")


def test_a_plain_add_finishes_what_a_quick_one_leaves_and_outlasts_a_kill(lookalike, tmp_path):
    (folder := tmp_path / "folder").mkdir()
    (folder / "a.jpg").write_bytes(jpeg(invoice(size=(400, 240))))
    for name in "bc":
        (folder / f"{name}.jpg").write_bytes(jpeg(photo(ord(name), (64, 48))))
    on = {"LOOKALIKE_CLOSER_LOOK": "1", "LOOKALIKE_THREADS": "1"}
    lookalike = replace(lookalike, environment=lookalike.environment | on)
    assert "Still to be looked at closely: 3." in lookalike.run("add", folder, "--name", "s", "--quick")

    # The scan opens each file first, and then the closer look does, to hash it.
    traps = Traps(lookalike, {"first": ("open */a.jpg", 0), "last": ("open */c.jpg", 2)})
    with traps.lookalike.start("add", folder, "--name", "s") as adding:
        with traps.sprung(adding) as worker:
            opened = traps.count("first")
            os.kill(worker, signal.SIGKILL)
        said = adding.communicate()[0]
    assert (adding.returncode, "closely" in said, traps.count("first")) == (0, False, opened)
    read = json.loads(lookalike.run("shell", "-v", 0, "-c", READ))
    assert read == {"a.jpg": [4, ["INVOICE"]], "b.jpg": [4, []], "c.jpg": [4, []]}
