import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.jobs import queue
from apps.jobs.models import Job, State
from apps.jobs.progress import progress_of
from apps.jobs.queue import Step
from apps.jobs.runner import MAX_ATTEMPTS, work
from lookalike.errors import UserError

calls = []


@pytest.fixture(autouse=True)
def _forget_calls():
    calls.clear()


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
