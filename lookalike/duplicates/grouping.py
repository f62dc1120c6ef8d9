"""From pairs of copies to groups in which every two members are copies of each other.

Connected components would chain a burst's frames together, though the first and the last differ.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from lookalike.arrays import Integers

# Every two members are compared, so a thousand frames of a still scene must not become one group.
LARGEST = 32


def groups(pairs: Integers, n: int, are_copies: Callable[[int, int], bool]) -> Integers:
    """For each of `n` rows, the least row of its group: shape (n,). This is complete linkage.

    Each of `pairs` (p, 2) in turn joins its rows' groups, if `are_copies` holds for every row of the one
    with every row of the other. So a row that could join two groups goes with its earlier pair.
    """
    least = np.arange(n)
    members: dict[int, list[int]] = {}
    for pair in np.reshape(pairs, (-1, 2)).tolist():
        low, high = sorted(least[pair].tolist())
        ours, theirs = members.get(low, [low]), members.get(high, [high])
        has_room = low != high and len(ours) + len(theirs) <= LARGEST
        if has_room and all(are_copies(*both) for both in product(ours, theirs)):
            least[theirs] = low
            members[low] = ours + members.pop(high, theirs)
    return least
