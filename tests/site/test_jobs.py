import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from apps.jobs import queue
from apps.jobs.handlers import handler
from apps.jobs.models import Job, Run, State
from apps.jobs.progress import progress_of
from apps.jobs.queue import Step
from apps.jobs.runner import MAX_ATTEMPTS, work
from apps.jobs.terminal import follow
from lookalike.errors import UserError
from tests.servers import wait_until

calls = []


@pytest.fixture(autouse=True)
def _forget_calls():
    calls.clear()


@handler("note")
def note(job, name, then=None):
    calls.append(name)
    if name == "refuse":
        raise UserError("No good.")
    return [step(then, job.stage + 1)] if then else None


def step(name, stage=1, then=None):
    return Step(note, stage, "Noting", {"name": name, "then": then}, "things", 10)


def test_stages_and_runs_of_a_subject_go_in_order():
    first = queue.start("a", [step("last", 3), step("first", then="second")])
    queue.start("a", [step("next run")])
    work(until_idle=True)
    first.refresh_from_db()
    assert (calls, first.state) == (["first", "second", "last", "next run"], State.DONE)


def test_a_stage_waits_for_the_one_before_but_other_subjects_do_not():
    queue.start("a", [step("a1"), step("a2", 2)])
    queue.start("b", [step("b1")])
    assert [queue.claim("w").arguments["name"] for _ in range(2)] == ["a1", "b1"]
    assert queue.claim("w") is None


def test_a_failure_ends_its_run_alone():
    failing = queue.start("a", [step("refuse"), step("never", 2)])
    queue.start("a", [step("next run")])
    work(until_idle=True)
    failing.refresh_from_db()
    assert (calls, failing.state, failing.error) == (["refuse", "next run"], State.FAILED, "No good.")


def test_workers_side_by_side_run_each_job_once():
    queue.start("a", [step(number) for number in range(60)])

    def worker(_):
        work(until_idle=True)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(worker, range(4)))
    assert sorted(calls) == list(range(60))


def test_a_dead_local_worker_is_not_waited_for_but_a_remote_one_is():
    queue.start("a", [step("local"), step("remote")])
    queue.claim(f"dead@{socket.gethostname()}")
    remote = queue.claim("maybe-alive@elsewhere")
    work(until_idle=True)
    assert calls == ["local"]

    Job.objects.update(lease_ends=timezone.now() - timedelta(seconds=1))
    assert queue.claim("successor").pk == remote.pk
    queue.finish(remote, [step("from a lapsed lease")])
    assert Job.objects.count() == 2


def test_a_job_that_keeps_killing_workers_is_given_up():
    run = queue.start("a", [step("fatal")])
    Job.objects.update(attempts=MAX_ATTEMPTS)
    work(until_idle=True)
    run.refresh_from_db()
    assert "died 5 times" in run.error
    assert not calls


def test_time_left_follows_the_rate_so_far():
    run = queue.start("a", [step(number) for number in range(4)])
    queue.finish(queue.claim("w"), [])
    Job.objects.filter(state=State.DONE).update(started=timezone.now() - timedelta(seconds=100))
    assert progress_of(run).detail == "10 of 40 things, about 5 min left"
    assert progress_of(run).rate == "6.0 things/min"


def side_by_side(function, items):
    ready = threading.Barrier(len(items))

    def call(item):
        connection.ensure_connection()
        ready.wait()
        try:
            return function(item)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(call, items))


def test_workers_that_finish_the_last_jobs_at_once_close_the_run():
    for _ in range(10):
        run = queue.start("a", [step(number) for number in range(3)])
        jobs = side_by_side(queue.claim, ["x@1@here", "y@1@here", "z@2@there"])
        side_by_side(lambda job: queue.finish(job, []), jobs)
        run.refresh_from_db()
        assert (run.state, run.workers) == (State.DONE, {"1@here": 2, "2@there": 1})


def test_a_run_can_be_deleted_while_its_job_finishes():
    def delete_or_finish(job):
        return queue.finish(job, [step("more")]) if job else Run.objects.filter(subject="a").delete()

    for _ in range(20):
        queue.start("a", [step(1)])
        side_by_side(delete_or_finish, [None, queue.claim("w")])
        assert not Job.objects.exists()


def test_a_repeated_message_claims_nothing():
    queue.start("a", [step(1), step(2)])
    first = queue.claim("w")
    assert queue.claim("other", pk=first.pk) is None


@handler("stumble")
def stumble(job, times):
    calls.append(job.attempts)
    if job.attempts <= times:
        raise OperationalError("Connection lost.")


@pytest.mark.parametrize(
    ("times", "tries", "error"),
    [(1, 2, ""), (99, MAX_ATTEMPTS, "The database could not be used: Connection lost.")],
)
def test_database_trouble_is_tried_again_but_not_for_ever(monkeypatch, times, tries, error):
    monkeypatch.setattr("apps.jobs.outages.PAUSE_SECONDS", 0)
    run = queue.start("a", [Step(stumble, 1, "Stumbling", {"times": times})])
    work(until_idle=True)
    run.refresh_from_db()
    assert (len(calls), run.error) == (tries, error)


@handler("cancel_itself")
def cancel_itself(job):
    queue.cancel(job.run)
    try:
        wait_until(lambda: job.report(1, 2))
    except Exception:
        calls.append("blamed on a file")


def test_a_cancelled_job_stops_at_its_next_report():
    run = queue.start("a", [Step(cancel_itself, 1, "Lasting"), step("never", 2)])
    work(until_idle=True)
    assert "cancelled" in follow(run).error
    assert (calls, Job.objects.count()) == ([], 0)


def test_the_next_run_waits_until_a_cancelled_job_has_stopped():
    cancelled = queue.start("a", [step("slow")])
    queue.start("a", [step("next run")])
    slow = queue.claim("w")
    queue.cancel(cancelled)
    assert queue.claim("other") is None
    queue.finish(slow, [step("too late")])
    work(until_idle=True)
    assert calls == ["next run"]


def test_old_runs_are_pruned_but_not_a_subjects_last():
    runs = [queue.start(subject, [step(1)]) for subject in "aab"]
    work(until_idle=True)
    Run.objects.update(ended=timezone.now() - queue.HISTORY)
    runs.append(queue.start("c", [step(1)]))
    work(until_idle=True)
    assert list(Run.objects.order_by("pk")) == runs[1:]


def test_the_page_shows_cancels_and_retries(admin):
    queue.start("a", [step("refuse")], "Import a")
    work(until_idle=True)
    run = queue.start("b", [step("one"), step("two")], "Import b")
    queue.finish(queue.claim("x@7@here"), [])
    page = admin.get("/jobs/").text
    for words in ("Import a", "No good.", "10 of 20 things", " left", "things/", "7@here (1 job)"):
        assert words in page

    admin.post(f"/jobs/{run.pk}/cancel")
    assert f"/jobs/{run.pk}/retry" in admin.get("/jobs/").text
    for _ in range(2):
        admin.post(f"/jobs/{run.pk}/retry")
    work(until_idle=True)
    assert calls == ["refuse", "one", "two"]
    assert f"/jobs/{run.pk}/retry" not in admin.get("/jobs/").text
