"""How a picture's best region changes its lift for a text.

A name asks for a thing anywhere in the picture. A sentence describes the scene, and a region that fits a few
of its words would only mislead.
"""

from collections.abc import Callable

import numpy as np
import regex

from lookalike.arrays import Floats
from lookalike.semantics.languages import LANGUAGES

# Of the products of whole pictures, and of their best regions: NaN for one without, and None if all are.
Blend = Callable[[Floats, Floats | None], Floats]

# The offset leaves a lift about as likely to be true as the whole picture's, as scripts/fit_zero_shot.py
# shows. So one threshold serves pictures with and without regions.
WHOLE, REGION, OFFSET = 0.45, 0.55, 3.2
SHOWN_FROM = 8.5  # the lift of a region that is worth pointing at
WORDS, SHARES = (2, 3, 5), (1.0, 0.55, 0.15)

# In scripts without spaces, a word has about two signs, or five letters.
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{1,5}|\w+"
)


def share_for(text: str) -> float:
    """How far regions count for `text`, from 0 to 1."""
    words = _WORD.findall(text.casefold().replace("_", " "))
    count = min(sum(word not in language.stop_words for word in words) for language in LANGUAGES)
    return float(np.interp(count, WORDS, SHARES))


def names_thing(text: str) -> bool:
    return share_for(text) >= 0.5


def with_regions(whole: Floats, best: Floats | None, clear: Floats | float, share: float = 1.0) -> Floats:
    """From the lifts of the `whole` picture and of its `best` region. See `Blend`.

    A picture loses nothing once its whole lift is `clear`, and no more than it falls short of that. No one
    region shows a person or a lake as plainly as the whole picture does.
    """
    if best is None:
        return whole
    gain = (WHOLE - 1) * whole
    gain += REGION * best
    gain -= OFFSET
    np.maximum(gain, np.minimum(whole - clear, 0), out=gain)
    gain *= share
    gain[np.isnan(gain)] = 0
    return np.add(gain, whole, out=gain)
