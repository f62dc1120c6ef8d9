"""How long work reports how far it has come."""

from collections.abc import Callable

OnProgress = Callable[[int, int], None]  # takes how much is done, and of how much
OnStage = Callable[[str, int, int], None]  # the same, after the name of the stage


def no_progress(done: int, total: int) -> None:
    """For a caller that shows none."""
