"""Handlers' keys, and the background lane."""

import threading
import time
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import F
from django.utils import timezone

from apps.indexing.deleting import delete_collection
from apps.jobs import bell, handlers, queue
from apps.jobs.handlers import handler
from apps.jobs.models import Job, Run, State
from apps.jobs.progress import present_run
from apps.jobs.queue import Step
from apps.jobs.runner import work, work_in_lane
from apps.jobs.terminal import follow
from apps.library.models import Collection
from lookalike.errors import UserError
from tests.servers import wait_until
from tests.site.test_jobs import side_by_side

HOUR = timedelta(hours=1)

calls = []


@pytest.fixture(autouse=True)
def _forget_calls():
    calls.clear()


@handler("say")
def say_or_refuse(job, name, then=None):
    calls.append(name)
    if then:
        queue.debounce(job.run.subject, steps(then), then, HOUR)
    if name.startswith("No"):
        raise UserError(name)


def steps(name, then=None):
    return [Step(say_or_refuse, 1, "Saying", {"name": name, "then": then})]


def next_names(**lane):
    return [job.arguments["name"] for job in queue.next_jobs(**lane)]


def test_a_job_stores_its_handlers_key_and_an_unknown_one_fails_the_run(settle):
    queue.start("a", steps("one"))
    assert Job.objects.get().handler == Run.objects.get().first_jobs[0]["handler"] == "say"
    Job.objects.update(handler="os.getcwd")
    settle()
    assert "knows no job called “os.getcwd”" in Run.objects.get().error
    with pytest.raises(ValueError, match="Two handlers"):
        handler("say")(steps)
    with pytest.raises(ValueError, match="steps lacks @handler"):
        queue.start("a", [Step(steps, 1, "Stepping")])


def test_every_module_with_a_handler_is_listed(pytestconfig):
    root = pytestconfig.rootpath
    files = [file for file in root.glob("apps/**/*.py") if "\n@handler(" in file.read_text()]
    assert {".".join(file.relative_to(root).with_suffix("").parts) for file in files} == set(handlers.MODULES)


def test_jobs_queued_by_module_path_run_and_can_be_retried(settle):
    failed = queue.start("a", steps("No good."))
    settle()
    queue.start("b", steps("queued"))
    Job.objects.update(handler="apps.indexing.training_jobs.say")
    Run.objects.update(first_jobs=[steps("retried")[0].as_fields() | {"handler": "apps.indexing.gone.say"}])
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes()
    MigrationExecutor(connection).migrate([("jobs", "0001_initial")])
    MigrationExecutor(connection).migrate(latest)
    queue.retry(Run.objects.get(pk=failed.pk))
    settle()
    assert calls == ["No good.", "queued", "retried"]


def test_lanes_are_independent_and_each_takes_one_run_at_a_time():
    for name in ("train", "merge"):
        queue.start("a", steps(name), background=True)
    training = queue.claim("w")
    for name in ("import", "update"):
        queue.start("a", steps(name))
    assert next_names() == ["import"]
    queue.finish(training, [])
    assert (next_names(), next_names(background=True)) == (["import", "merge"], ["merge"])


def test_a_delay_holds_back_its_own_run_alone(settle):
    queue.start("a", steps("last"), background=True, delay=2 * HOUR)
    queue.start("a", steps("later"), background=True, delay=HOUR)
    queue.start("b", steps("other"), background=True, delay=HOUR)
    queue.start("a", steps("now"), background=True)
    work_in_lane(background=True, idle_seconds=0.2)
    assert calls == ["now"]
    queue.hurry("a")
    assert next_names() == ["later"]
    settle()
    assert calls == ["now", "later", "last", "other"]


def test_a_burst_shares_one_run_which_is_not_put_off_for_ever():
    def hours_left():
        run = queue.debounce("a", steps("train"), "Train", HOUR)
        return round((Run.objects.get(pk=run.pk).due - timezone.now()) / HOUR, 1)

    assert hours_left() == 1
    Run.objects.update(created=F("created") - HOUR / 2, due=F("due") - HOUR / 2)
    assert hours_left() == 1
    Run.objects.update(created=F("created") - 9.2 * HOUR)
    assert (hours_left(), Run.objects.count()) == (0.3, 1)

    queue.hurry("a")
    queue.release(queue.claim("w"), crashed=False)  # it may have read what is now out of date
    assert (hours_left(), Run.objects.count()) == (1, 2)


def test_callers_side_by_side_start_one_run():
    for title in "abcde":
        side_by_side(lambda each: queue.debounce("a", steps("train"), each, HOUR), [title] * 4)
    assert sorted(Run.objects.values_list("title", flat=True)) == list("abcde")


def test_a_run_that_is_postponed_as_a_worker_reaches_for_it_waits():
    queue.start("a", steps("train"), "Train", background=True)
    postponed = threading.Event()

    def edit_or_claim(is_edit):
        if not is_edit:
            postponed.wait()
            return queue.claim("w")
        with transaction.atomic():
            queue.debounce("a", steps("train"), "Train", HOUR)
            postponed.set()
            return time.sleep(0.1)

    assert side_by_side(edit_or_claim, [True, False]) == [None, None]


def test_a_subjects_own_worker_does_the_foreground_first_and_waits_for_no_delay():
    queue.start("a", steps("merge"), background=True)
    queue.start("b", steps("other"), background=True, delay=HOUR)
    queue.start("a", steps("import", then="train"))
    held = queue.claim("w@1@elsewhere")
    work("a", until_idle=True)
    assert calls == []
    queue.release(held, crashed=False)
    work("a", until_idle=True)
    assert (calls, next_names()) == (["import", "merge", "train"], [])


@pytest.mark.parametrize(("then", "error"), [("train", ""), ("No labels.", "No labels.")])
def test_a_command_waits_for_what_its_run_leads_to(then, error):
    def follow_or_work(run):
        if run:
            return follow(run).error, calls.copy()
        work_in_lane(background=False, idle_seconds=0.1)
        wait_until(queue.next_jobs)
        return work(until_idle=True)

    outcome, _ = side_by_side(follow_or_work, [queue.start("a", steps("import", then)), None])
    assert outcome == (error, ["import", then])


def test_no_failure_is_hidden_by_an_unrelated_success(settle):
    def error_after(name, title, **lane):
        queue.start("a", steps(name), title, **lane)
        settle()
        return present_run("a").error

    assert error_after("No folder.", "Import") == "No folder."
    assert error_after("fine", "Train", background=True) == "No folder."
    assert error_after("fine", "Import") == ""
    assert error_after("No memory.", "Train", background=True) == "No memory."
    assert error_after("fine", "Merge", background=True) == "No memory."
    Run.objects.update(ended=F("ended") - queue.HISTORY)
    assert error_after("fine", "Import") == "No memory."
    assert error_after("fine", "Train", background=True) == ""

    training = queue.debounce("a", steps("train"), "Train", HOUR)
    assert present_run("a") == training
    importing = queue.start("a", steps("import"))
    assert present_run("a") == importing


def test_the_page_shows_cancels_and_retries_a_delayed_run(admin):
    run = queue.debounce("a", steps("train"), "Train a", 1.01 * HOUR)
    page = admin.get("/jobs/").text
    assert "in the background" in page
    assert "It starts an hour from now" in page
    admin.post(f"/jobs/{run.pk}/cancel")
    admin.post(f"/jobs/{run.pk}/retry")
    assert next_names(background=True) == ["train"]


def test_routine_successes_flood_neither_the_page_nor_the_table(admin):
    queue.start("a", steps("No good."), "Update a")
    for _ in range(12):
        queue.start("a", steps("fine"), "Update a")
    work(until_idle=True)
    page = admin.get("/jobs/").text
    assert (page.count("Update a"), page.count("No good."), Run.objects.count()) == (2, 1, 13)
    Run.objects.update(ended=F("ended") - queue.READ_WITHIN)
    queue.start("a", [], "Update a")
    assert list(Run.objects.order_by("pk").values_list("state", flat=True)) == ["failed", *["done"] * 5]


def test_a_collection_is_cleared_away_only_once_its_background_job_has_stopped(settle):
    collection = Collection.objects.create(name="busy")
    queue.start(collection.subject, steps("train"), background=True)
    queue.debounce(collection.subject, steps("merge"), "Merge", HOUR)
    training = queue.claim("w")
    delete_collection(collection)
    assert (queue.next_jobs(), Collection.with_trashed.count()) == ([], 1)
    queue.release(training, crashed=False)
    settle()
    assert (calls, Collection.with_trashed.count()) == ([], 0)
    assert not Run.objects.filter(state=State.RUNNING).exists()


def test_a_new_job_wakes_an_idle_worker():
    sleeper = threading.Thread(target=bell.listen(), args=[3600], daemon=True)
    sleeper.start()
    sleeper.join(0.1)
    assert sleeper.is_alive()
    queue.start("a", steps("one"))
    wait_until(lambda: not sleeper.is_alive())
