"""Stand-ins for the text reader, for tests that are about what surrounds it. A child process imports this."""

import os

CRASHES, FAILS = 40, 41  # widths of pictures


def blind(pixels):
    return []


def troubled(pixels):
    if pixels.shape[1] == CRASHES:
        os._exit(9)
    if pixels.shape[1] == FAILS:
        raise ValueError
    return []
