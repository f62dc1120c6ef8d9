from dataclasses import replace

import numpy as np
import pytest

from apps.indexing import publishing
from apps.indexing.store.format import Manifest, SegmentEntry
from apps.indexing.store.merging import next_merge, next_tidying


def manifest_of(sizes):
    """A size is a segment's rows, or those and how many are deleted."""
    pairs = (size if isinstance(size, tuple) else (size, 0) for size in sizes)
    return Manifest(
        "", "", "", [SegmentEntry(str(n), rows, {}, deleted=gone) for n, (rows, gone) in enumerate(pairs)]
    )


@pytest.mark.parametrize(
    ("sizes", "merged", "tidied"),
    [
        ([8000, 4000, 1000], [], []),  # each outweighs all that are smaller
        ([8000, 1000, 1000], [1000, 1000], [1000, 1000]),
        ([6000, 3000, 2000, 1000], [1000, 2000, 3000, 6000], [1000, 2000, 3000, 6000]),
        ([9000, 500, 1], [1, 500], [1, 500]),  # tiny ones cost nothing to rewrite
        ([9000, 600, 1], [], []),
        ([20_000, 20_000], [], []),  # too large together
        ([(8000, 1000)], [], []),
        ([(8000, 1001), 600], [], [6999]),
        ([3000, 1], [], [3000, 1]),  # a small collection
        ([(3000, 1)], [], [2999]),
    ],
)
def test_the_merge_policy(sizes, merged, tidied):
    assert [each.live for each in next_merge(manifest_of(sizes))] == merged
    assert [each.live for each in next_tidying(manifest_of(sizes))] == tidied


def test_segments_and_rewriting_stay_logarithmic():
    manifest, written, most = manifest_of([]), 0, 0
    for number in range(3000):
        segments = [*manifest.segments, SegmentEntry(str(number), 10, {})]
        while chosen := next_merge(manifest := replace(manifest, segments=segments), fewest=publishing.CROWD):
            written += (rows := sum(each.rows for each in chosen))
            segments = [*(each for each in segments if each not in chosen), replace(chosen[0], rows=rows)]
        most = max(most, len(segments))
    assert most <= publishing.CROWD + np.log2(3000)
    assert written <= 30_000 * np.log2(3000)
