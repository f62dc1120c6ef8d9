"""Calling native code on a stranger's bytes, in a child process that may crash or hang.

Children are plain subprocesses, because multiprocessing starts none from a Celery worker. Each runs this
module, and does not set up Django.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import LifoQueue
from typing import IO, Any, TypeVar, cast

from lookalike.errors import UserError

IDLE_SECONDS = 60
CALL_SECONDS = 120  # many times what the largest picture or workbook takes
TICK_SECONDS = 0.5
WORKING_SHARE = 0.02  # of a core: a call that uses less is waiting
HUNG = 1  # the exit status that faulthandler gives

Result = TypeVar("Result")


class CrashError(Exception):
    """The call ended its process."""


class HangError(CrashError):
    """The call did not end, so its process was ended."""


class BusyError(UserError):
    """Too much is waiting for a child already."""


class Isolated:
    """Up to `count` child processes, which start on demand and end when they are idle or orphaned.

    Each takes one call at a time, so a crash has one culprit and memory is needed for `count` calls.
    """

    def __init__(self, count: int = 1) -> None:
        self._free = LifoQueue[_Child | None]()
        for _ in range(count):
            self._free.put(None)

    def call(self, function: Callable[..., Result], *arguments: object, more_seconds: float = 0) -> Result:
        """`function` must need no Django. It hangs once it has worked, or waited, for CALL_SECONDS."""
        question = (CALL_SECONDS + more_seconds, function, arguments)
        child = self._free.get()
        try:
            if child and child.is_alive:
                try:
                    return child.ask(question)
                except HangError:
                    raise
                except CrashError:
                    pass  # only a new child's end is surely the call's fault
            child = _Child()
            return child.ask(question)
        finally:
            self._free.put(child)


class _Child:
    def __init__(self) -> None:
        inherited = {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "OMP_NUM_THREADS": "1",
            "OPENCV_FOR_THREADS_NUM": "1",
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | inherited,
        )
        self._questions = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        if not self._answers.read(1):
            self._end()
            raise OSError("A process to read files in could not be started.")

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, question: tuple) -> Any:
        try:
            _send(question, self._questions)
            outcome = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise HangError if self._end() == HUNG else CrashError from error
        except BaseException:  # its late answer would go to the next caller
            self._process.kill()
            self._end()
            raise
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _end(self) -> int:
        self._answers.close()
        with suppress(OSError):
            self._questions.close()
        return self._process.wait()


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, protocol=5)  # which does not copy arrays
    pipe.flush()


class _Watchdog:
    """Ends this process when its time is up. Time spent waiting for a busy machine's cores does not count."""

    def __init__(self) -> None:
        self._silence = os.open(os.devnull, os.O_WRONLY)
        self._lock = threading.Lock()

    def allow(self, seconds: float, *, status: int) -> None:
        with self._lock:
            self._allowed, self._spent, self._status = seconds, 0.0, status
            self._prove_alive()

    def watch(self) -> None:
        parent = os.getppid()
        while os.getppid() == parent:
            before = time.process_time()
            time.sleep(TICK_SECONDS)
            worked = min(time.process_time() - before, TICK_SECONDS)
            with self._lock:
                self._spent += worked if worked > WORKING_SHARE * TICK_SECONDS else TICK_SECONDS
                if self._spent > self._allowed + TICK_SECONDS:
                    os._exit(self._status)
                self._prove_alive()
        os._exit(0)

    def _prove_alive(self) -> None:
        """Code that hangs with the interpreter's lock stops `watch`, but not faulthandler's timer."""
        faulthandler.dump_traceback_later(self._allowed + 2 * TICK_SECONDS, exit=True, file=self._silence)


def _answer() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a decoder prints is no answer
    watchdog = _Watchdog()
    watchdog.allow(IDLE_SECONDS, status=0)
    threading.Thread(target=watchdog.watch, daemon=True).start()
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        answers.write(b".")
        answers.flush()
        while True:
            _send(_outcome(watchdog, *pickle.load(sys.stdin.buffer)), answers)
            watchdog.allow(IDLE_SECONDS, status=0)
    os._exit(0)


def _outcome(watchdog: _Watchdog, seconds: float, function: Callable, arguments: tuple) -> object:
    watchdog.allow(seconds, status=HUNG)
    try:
        return function(*arguments)
    except Exception as error:
        return error


if __name__ == "__main__":
    _answer()
