import os
import signal

import pytest

from apps.isolation import CrashError, Isolated


def test_results_and_errors_come_back():
    parse = Isolated(int)
    with pytest.raises(ValueError, match="invalid literal"):
        parse("ff")
    assert parse("ff", base=16) == 255


def test_a_call_that_ends_its_process_is_a_crash():
    with pytest.raises(CrashError):
        Isolated(os._exit)(1)


def test_a_child_serves_many_calls_and_its_end_between_them_is_nobodys_fault():
    child = Isolated(os.getpid)
    first = child()
    assert child() == first != os.getpid()
    os.kill(first, signal.SIGKILL)
    assert child() != first
