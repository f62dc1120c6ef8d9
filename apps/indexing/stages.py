"""The order of a run's jobs."""

from enum import IntEnum, auto

BATCH = 64  # images in one job


class Stage(IntEnum):
    FETCH = auto()
    SCAN = auto()
    MODEL = auto()
    PLAN = auto()
    DESCRIBE = auto()
    REVIEW = auto()
    VOCABULARIES = auto()
    WORDS = auto()
    TRIALS = auto()
    TRAIN = auto()
    PUBLISH = auto()
