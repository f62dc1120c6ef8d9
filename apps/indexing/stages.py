"""The order of a run's jobs."""

from enum import IntEnum, auto

# Images in one job. Cores idle between jobs, so a large import has large ones; but workers share out jobs.
BATCH, LARGEST_BATCH, FEWEST_JOBS = 64, 256, 5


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
