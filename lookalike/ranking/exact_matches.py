"""Merging what pictures seem to show with what their names and metadata say."""

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.ranking.ann.estimates import PerImage, derived

NAMED = 0.5  # the chance that a picture whose metadata has every word is wanted, whatever it looks like
BELOW_IDENTIFIED = 0.5


def with_exact_words(seen: PerImage, trust: float, named: Flags, identified: Flags) -> PerImage:
    """A match (n,) in [0, 1], from the visual match `seen` (n,).

    Pictures `identified` by the text come first. Those `named` by it gain, in their visual order. The rest
    keep their place only as far as one can `trust` that the text describes anything to be seen: a surname has
    a best visual match too, and it must not bury the pictures that bear that name.
    """

    def by_name(seen: Floats, named: Flags) -> Floats:
        merged = seen * (NAMED + (1 - NAMED) * trust)
        merged[named] = NAMED + (1 - NAMED) * seen[named]
        return merged

    if named.any():
        seen = derived(by_name, seen, named)
    return derived(_by_identity, seen, identified) if identified.any() else seen


def with_whole_words(seen: PerImage, named: Flags, whole: Flags) -> PerImage:
    """`seen` (n,), with those `named` by the `whole` word above those that have it inside another."""

    def in_halves(seen: Floats, named: Flags, whole: Flags) -> Floats:
        return np.where(named, (seen + whole * 1.01) / 2.01, seen).astype(seen.dtype)

    return derived(in_halves, seen, named, whole) if whole.any() and (named & ~whole).any() else seen


def _by_identity(seen: Floats, identified: Flags) -> Floats:
    return np.where(identified, 1 - (1 - seen) / 100, seen * BELOW_IDENTIFIED)
