"""Calling native code on a stranger's bytes from a process that must not die.

Jobs do without this: their worker is restarted, and a Celery worker may not start processes.
"""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, ParamSpec, TypeVar

IDLE_SECONDS = 60
CALL_SECONDS = 120  # many times what the largest picture or workbook takes

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class CrashError(Exception):
    """The call ended its process."""


class HangError(CrashError):
    """The call did not end, so its process was ended."""


class Isolated(Generic[Arguments, Result]):
    """Runs `function` in a child process, which starts on demand and ends when it is idle or orphaned.

    Calls take turns, so a crash has one culprit and memory is needed for one call at a time.
    The child does not set up Django, so `function` belongs in `lookalike`.
    """

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self._function = function
        self._turn = threading.Lock()
        self._child: _Child | None = None

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with self._turn:
            if self._child:
                try:
                    return self._child.ask(args, kwargs)
                except HangError:
                    raise
                except CrashError:
                    pass  # only a new child's end is surely the call's fault
            self._child = _Child(self._function)
            return self._child.ask(args, kwargs)


class _Child:
    def __init__(self, function: Callable) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        with theirs:
            self._process = context.Process(target=_answer, args=[function, theirs], daemon=True)
            self._process.start()

    def ask(self, args: tuple, kwargs: dict[str, Any]) -> Any:
        try:
            self._pipe.send((args, kwargs))
            if not self._pipe.poll(CALL_SECONDS):
                self._process.kill()
                self._pipe.close()
                raise HangError
            outcome = self._pipe.recv()
        except (EOFError, OSError) as error:
            raise CrashError from error
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def _answer(function: Callable, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    with suppress(EOFError, OSError):
        while pipe.poll(IDLE_SECONDS):
            pipe.send(_outcome(function, *pipe.recv()))


def _outcome(function: Callable, args: tuple, kwargs: dict[str, Any]) -> object:
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return error
