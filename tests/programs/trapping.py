"""Holding a real process at an exact point of its work, for a test to do something to it there."""

import json
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tests.servers import wait_until

POISON = b"poison"  # a JPEG that ends in this crashes the decoder of a trapped process


class Traps:
    """`points` gives each trap a pattern for "EVENT PATH", and which match springs it. 0 only counts."""

    def __init__(self, installation, points):
        self._folder = installation.data.with_name("traps")
        self._folder.mkdir()
        environment = {
            "PYTHONPATH": str(Path(__file__).with_name("traps")),
            "TRAP_FOLDER": str(self._folder),
            "TRAP_POISON": POISON.decode(),
            "TRAPS": json.dumps(points),
        }
        self.lookalike = replace(installation, environment=installation.environment | environment)

    def count(self, name):
        return (self._folder / f"{name}.count").stat().st_size

    @contextmanager
    def sprung(self, *processes):
        """Yields the id of the next process to be held, which goes on when the block ends."""
        held = wait_until(lambda: next(self._folder.glob("*.held"), None), *processes)
        try:
            yield int(held.readlink().name)
        finally:
            held.unlink()
