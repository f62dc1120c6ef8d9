"""Merging what pictures seem to show with what their names and metadata say, and what is written in them."""

import numpy as np

from lookalike.arrays import Flags, Floats
from lookalike.ranking.ann.estimates import PerImage, derived, roughly

NAMED = 0.5  # the chance that a picture whose metadata has every word is wanted, whatever it looks like
BELOW_IDENTIFIED = 0.5
# Of the weakest match that stays ahead of written words: where the clear ones start, and where they stop.
CLEAR_FROM, CLEAR_TO = 0.8, 0.99
SURELY_WRITTEN = 0.9  # which leaves room to order exact matches by how they look
MARGINAL = 0.6  # the weight of a strong visual match that is not ahead
UNCLEAR = (0.9, 0.05)  # the weight of a near miss, where the words describe nothing and something
LEAST_SEEN = 0.1  # the weight of the best visual match for words that describe nothing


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


def with_written_words(
    seen: PerImage, ahead: Flags, strong: Flags, written: Floats, visible: float
) -> PerImage:
    """`seen` (n,), given the chance that each picture has the words `written` (n,) in it.

    Those `ahead` keep their values. The other `strong` ones come next, and then the rest. Among either, the
    writing counts against the visual match as far as the words do not describe anything `visible`.
    """
    rough = roughly(seen)
    bar = float(rough[ahead].min()) if ahead.any() else 1.0
    top = max(float((rough * ~ahead).max()), float(np.finfo(np.float32).tiny))
    scale = (LEAST_SEEN + (1 - LEAST_SEEN) * visible) / (max(top, bar) if ahead.any() else top)

    def merged(seen: Floats, ahead: Flags, strong: Flags, written: Floats) -> Floats:
        values, rows = seen * (scale * CLEAR_FROM * bar), np.flatnonzero(strong | (written > 0))
        chances = written[rows] * np.where(strong[rows], SURELY_WRITTEN, np.interp(visible, (0, 1), UNCLEAR))
        looks = (seen[rows] * scale).clip(max=1) * np.where(strong[rows], MARGINAL, 1)
        either = 1 - (1 - looks) * (1 - chances)
        shares = np.where(strong[rows], CLEAR_FROM + (CLEAR_TO - CLEAR_FROM) * either, CLEAR_FROM * either)
        values[rows] = np.where(ahead[rows], seen[rows], bar * shares)
        return values

    return derived(merged, seen, ahead, strong, written)


def with_gains(seen: PerImage, strong: Flags, gains: Floats) -> PerImage:
    """`seen` (n,), with `gains` (n,) added to its log-odds. No other picture overtakes a `strong` one."""
    bar = float(roughly(seen)[strong].min()) if strong.any() else 1.0

    def raised(seen: Floats, strong: Flags, gains: Floats) -> Floats:
        values, rows = seen.copy(), np.flatnonzero(gains > 0)
        ceilings = np.maximum(np.where(strong[rows], 1, CLEAR_TO * bar), seen[rows])
        weighted = seen[rows] * np.exp(gains[rows])
        values[rows] = (
            ceilings * weighted / np.maximum(ceilings - seen[rows] + weighted, np.finfo(float).tiny)
        )
        return values

    return derived(raised, seen, strong, gains)


def _by_identity(seen: Floats, identified: Flags) -> Floats:
    return np.where(identified, 1 - (1 - seen) / 100, seen * BELOW_IDENTIFIED)
