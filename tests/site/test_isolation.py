import os
import signal
import time

import pytest

from apps import isolation
from apps.isolation import CrashError, HangError, Isolated


def test_results_and_errors_come_back():
    parse = Isolated(int)
    with pytest.raises(ValueError, match="invalid literal"):
        parse("ff")
    assert parse("ff", base=16) == 255


def test_a_call_that_ends_its_process_is_a_crash():
    with pytest.raises(CrashError):
        Isolated(os._exit)(1)


def test_a_call_that_hangs_is_ended_and_the_next_is_served(monkeypatch):
    sleep = Isolated(time.sleep)
    sleep(0)
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "CALL_SECONDS", 0.1)
        with pytest.raises(HangError):
            sleep(3600)
    assert sleep(0) is None


def test_a_child_serves_many_calls_and_its_end_between_them_is_nobodys_fault():
    child = Isolated(os.getpid)
    first = child()
    assert child() == first != os.getpid()
    os.kill(first, signal.SIGKILL)
    assert child() != first
