import os
import re
import signal
import time

import pytest

from apps import isolation
from apps.isolation import CrashError, HangError, Isolated


def test_results_and_errors_come_back():
    children = Isolated()
    with pytest.raises(ValueError, match="invalid literal"):
        children.call(int, "ff")
    assert children.call(os.write, 1, b"noise\n") == 6
    assert children.call(int, "ff", 16) == 255


def test_a_call_that_ends_its_process_is_a_crash():
    with pytest.raises(CrashError) as raised:
        Isolated().call(os._exit, 3)
    assert raised.type is CrashError


@pytest.mark.parametrize(
    "call",
    [(time.sleep, 3600), (re.match, "(a+)+$", "a" * 99 + "b")],
    ids=["waiting", "holding the interpreter's lock"],
)
def test_a_call_that_hangs_is_ended_and_the_next_is_served(monkeypatch, call):
    children = Isolated()
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "CALL_SECONDS", 0.1)
        with pytest.raises(HangError):
            children.call(*call)
    assert children.call(abs, -1) == 1


def test_a_child_serves_many_calls_and_its_end_between_them_is_nobodys_fault():
    children = Isolated()
    first = children.call(os.getpid)
    assert children.call(os.getpid) == first != os.getpid()
    os.kill(first, signal.SIGKILL)
    assert children.call(os.getpid) != first


def test_a_call_that_gets_a_tenth_of_a_core_is_not_taken_to_hang(monkeypatch):
    monkeypatch.setattr(isolation, "CALL_SECONDS", 0.5)
    work = "end = time.process_time() + 0.01\n while time.process_time() < end: pass"
    assert Isolated().call(exec, f"import time\nfor _ in range(20):\n time.sleep(0.09)\n {work}", {}) is None
