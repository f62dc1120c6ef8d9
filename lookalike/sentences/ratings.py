"""Stars and colour labels as people type them."""

import re

from lookalike.metadata.details import REJECTED
from lookalike.sentences.english import NUMBERS, PICTURES
from lookalike.sentences.parts import Kind, Term

BEST = 5
MOST_WORDS = 9
# Whether each comparison leaves the upper end open, and how far from the number it starts.
COMPARISONS = {
    r"at least|min(?:imum)?(?: of)?|>=|≥|\+|plus|(?:or|and) (?:more|better|higher|above|up|over)": (True, 0),
    "more than|better than|higher than|over|above|>": (True, 1),
    "at most|max(?:imum)?(?: of)?|up to|<=|≤|(?:or|and) (?:less|fewer|worse|lower|below|under)": (False, 0),
    "less than|fewer than|lower than|worse than|under|below|<": (False, 1),
}
PRAISE = f"favou?rites?|best(?: of| {PICTURES})"  # which may mean stars
NAMED = {
    "unrated|unstarred|no stars|not (?:yet )?(?:rated|starred)|(?:no|without(?: a)?) (?:star )?rating": (
        0,
        0,
    ),
    "rejected|rejects": (REJECTED, REJECTED),
    "(?:top|best|highest)[ -]rated": (BEST, BEST),
    "(?:highly|well)[ -]rated": (BEST - 1, BEST),
    PRAISE: (BEST - 1, BEST),
    "rated|starred": (1, BEST),
}
_NUMBER = f"[0-5]|{'|'.join(list(NUMBERS)[: BEST + 1])}"
_COMPARISON = "|".join(COMPARISONS)
_STARS = re.compile(
    rf"""(?P<rated>(?:rated|rating(?: of)?):? ?)?(?:between )?(?:(?P<before>{_COMPARISON}) ?)?
    (?:(?P<drawn>★{{1,5}}|\*{{2,5}})☆*|(?P<low>{_NUMBER})(?:(?: ?- ?| to | or | and )(?P<high>{_NUMBER}))?)
    (?: ?(?P<inside>{_COMPARISON}))?(?P<stars>[ -]?(?:star(?:s|red)?(?: rat(?:ed|ing))?|[★*]))?
    (?: ?(?P<after>{_COMPARISON})(?! (?:the|a|\d)))?(?= |$)""".replace("\n    ", "")
)
_NAMED = {re.compile(f"(?:{pattern})(?= |$)"): ends for pattern, ends in NAMED.items()}
_LABEL = re.compile(
    r"(?:colou?r )?(?:label(?:l?ed)?:? ?|marked |flagged )(?P<after>\w+)(?= |$)"
    r"|(?P<before>\w+(?: or \w+)*)[ -](?:colou?r )?label(?:s|l?ed)?(?= |$)"
)
LABEL_COLOURS = {"red", "yellow", "green", "blue", "purple", "orange", "grey", "black", "white", "magenta"}


def rating_at(keys: list[str]) -> tuple[Term, int] | None:
    """The rating or colour label that `keys` begin with, and how many of them it takes."""
    text = " ".join(keys[:MOST_WORDS])
    if (found := _STARS.match(text)) and (found["rated"] or found["stars"] or found["drawn"]):
        return _rating(*_ends(found)), len(found[0].split())
    for pattern, ends in _NAMED.items():
        if found := pattern.match(text):
            return _rating(*ends), len(found[0].split())
    if found := _LABEL.match(text):
        names = (found["after"] or found["before"]).split(" or ")
        if LABEL_COLOURS.issuperset(names):
            return Term(Kind.COLOUR_LABEL, f"{' or '.join(names)} label", tuple(names)), len(found[0].split())
    return None


def _ends(found: re.Match[str]) -> tuple[int, int]:
    numbers = [int(NUMBERS.get(text, text)) for text in found.group("low", "high") if text]
    low, high = (min(numbers), max(numbers)) if numbers else (len(found["drawn"]),) * 2
    said = found["before"] or found["inside"] or found["after"] or ""
    for pattern, (is_upward, gap) in COMPARISONS.items():
        if re.fullmatch(pattern, said):
            return (low + gap, BEST) if is_upward else (0, high - gap)
    return low, high


def _rating(low: int, high: int) -> Term:
    special = {(0, 0): "unrated", (REJECTED, REJECTED): "rejected", (1, 1): "1 star"}
    title = f"{low} stars" if low == high else f"{low}–{high} stars" if low < high else "beyond the scale"
    return Term(Kind.RATING, special.get((low, high), title), stars=range(low, high + 1))
