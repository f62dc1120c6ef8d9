"""When a probability counts as evidence: for one picture, and for a collection as a whole."""

import numpy as np

from lookalike.arrays import Floats

LIKELY = 0.5  # above this, a picture counts as showing a thing
PLAINLY = 0.8  # and above this, beyond much doubt
WITNESSES = 3  # the likeliest pictures, whose evidence that the collection holds a thing adds up

# Among many pictures, one or two pass for anything by chance. In log-odds, that is worth this much for each
# factor of e by which the collection exceeds _FEW pictures, up to _MOST_CHANCE.
_CHANCE, _FEW, _MOST_CHANCE = 0.4, 10, 2.5
_DOUBT = 1e-6


def presence(likeliest: Floats, images: int) -> float:
    """The chance that a collection of `images` images holds a thing, from their `likeliest` probabilities."""
    if not len(likeliest):
        return 0.0
    chances = np.sort(likeliest)[-WITNESSES:].astype(np.float64).clip(_DOUBT, 1 - _DOUBT)
    odds = chances / (1 - chances)
    by_chance = np.exp(np.clip(_CHANCE * np.log(images / _FEW), 0, _MOST_CHANCE))
    total = odds[-1] * odds[:-1].clip(min=1).prod()
    return float(total / (total + by_chance))
