"""The background lane's process. test_cluster.py asks the same of Celery's workers."""

import json

import psutil

from tests.programs.test_staying_up import with_mishaps
from tests.servers import wait_until

HOLDING = "import tests.programs.held_jobs"

# Run by `lookalike shell`.
OVERTAKE = """
import json, os
from pathlib import Path
from apps.jobs import queue
from tests.programs.held_jobs import hold
from tests.servers import wait_until
def held(path, **lane):
    return queue.start("both", [queue.Step(hold, 1, "Holding", {"path": path})], **lane)
def worker_of(run):
    wait_until(Run.objects.filter(pk=run.pk, state="done").exists)
    [process] = Run.objects.get(pk=run.pk).workers
    return int(process.partition("@")[0])
training = held("FOLDER/trained", background=True)
wait_until(training.jobs.filter(state="running").exists)
foreground, background = worker_of(held("FOLDER")), int(training.jobs.get().process.partition("@")[0])
niceness = [os.getpriority(os.PRIO_PROCESS, pid) for pid in (foreground, background)]
Path("FOLDER/trained").touch()
print(json.dumps([worker_of(training), niceness]))
"""


def overtake(lookalike, folder):
    """See a foreground job overtake a background one of lower priority. Returns the latter's process."""
    output = lookalike.run("shell", "-v", 0, "-c", OVERTAKE.replace("FOLDER", str(folder)))
    pid, (foreground, background) = json.loads(output)
    assert background > foreground or background == 19  # the most, where the tests run niced themselves
    return pid


def test_a_second_process_lives_only_while_there_are_background_jobs(lookalike, tmp_path):
    restless = "import apps.jobs.supervisor; apps.jobs.supervisor.LINGER_SECONDS = 0.2"
    lookalike, _ = with_mishaps(lookalike, HOLDING, restless)
    with lookalike.serve() as site:

        def workers():
            children = psutil.Process(site.process.pid).children()
            return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

        wait_until(workers)
        [first] = workers()
        pid = overtake(lookalike, tmp_path)
        wait_until(lambda: not psutil.pid_exists(pid))
        assert workers() == [first]
