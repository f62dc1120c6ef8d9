import json
import os
import signal

import pytest

from tests.drawings import jpeg, photo
from tests.programs.trapping import Traps

# Run by `lookalike shell`.
EXAMINE = """
from django.core.management import call_command
from apps.indexing.store.reader import live_snapshot
call_command("verify")
for each in Collection.objects.order_by("pk"):
    live = live_snapshot(each)
    assert {file.name for file in live.folder.iterdir()} == live.manifest.files
    call_command("search", each.name, "a boat", "--like", "1.jpg", "--json")
"""
POINTS = {  # in the order in which a change meets them
    "publishing": ("os.rename */indexes/1/concepts.*", 1),
    "refitting": ("os.rename */indexes/1/geometry-model.*", 1),
    "merging": ("os.rename */indexes/1/pictures.*", 3),
    "comparing": ("os.rename */indexes/1/table.*", 2),
}


@pytest.mark.slow
def test_a_worker_that_is_killed_at_each_kind_of_work_ends_with_a_fresh_build_s_index(lookalike, tmp_path):
    (folder := tmp_path / "folder").mkdir()
    for number in range(8):
        (folder / f"{number}.jpg").write_bytes(jpeg(photo(number, (64, 48))))
    lookalike.run("add", folder, "--name", "grown")
    for number in (7, 8):
        (folder / f"{number}.jpg").write_bytes(jpeg(photo(10 + number, (64, 48))))

    traps = Traps(lookalike, POINTS)
    with traps.lookalike.start("add", folder, "--name", "grown") as adding:
        for _ in POINTS:
            with traps.sprung(adding) as worker:
                os.kill(worker, signal.SIGKILL)
        adding.communicate()
    assert adding.returncode == 0

    lookalike.run("add", folder, "--name", "fresh")
    verdict, *answers = lookalike.run("shell", "-v", 0, "-c", EXAMINE).splitlines()[-3:]
    grown, fresh = ({each["path"]: each["score"] for each in json.loads(line)["results"]} for line in answers)
    assert (verdict, len(grown)) == ("Everything is in order.", 8)
    assert grown == pytest.approx(fresh, abs=1e-3)
