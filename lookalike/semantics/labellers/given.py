"""Joining the labels that people gave to a classifier's probabilities."""

import numpy as np

from lookalike.arrays import Flags, Floats

MACHINE_CEILING = 0.98


def with_given_labels(probabilities: Floats, given: Flags | bool) -> Floats:
    """A given label outranks any guess. Among images that have it, the classifier still sets the order."""
    raised = MACHINE_CEILING + (1 - MACHINE_CEILING) * (1 + probabilities) / 2
    return np.where(given, raised, MACHINE_CEILING * probabilities)
