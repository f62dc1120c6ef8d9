"""The order of a run's jobs."""

from enum import IntEnum, auto

# Images in one job. Cores idle between jobs, so a large import has large ones; but workers share out jobs.
BATCH, LARGEST_BATCH, FEWEST_JOBS = 64, 256, 5
TRIES_BEFORE_BLAME = 2  # of a job under which the worker dies


def batch_size(images: int) -> int:
    return max(BATCH, min(images // FEWEST_JOBS + 1, LARGEST_BATCH))


class Stage(IntEnum):
    FETCH = auto()
    SCAN = auto()
    MODEL = auto()
    PLAN = auto()
    DESCRIBE = auto()
    PUBLISH = 11  # as queued jobs have it
    # The background's
    FIT = auto()
    COMPARE = auto()
    VOCABULARIES = auto()
    WORDS = auto()
    TRIALS = auto()
    TRAIN = auto()
    # The closer look's
    LIST = auto()
    LOOK = auto()
    CONCLUDE = auto()
