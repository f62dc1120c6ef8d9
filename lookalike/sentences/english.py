"""Cutting a sentence into words, and telling ordinary words from names."""

import gzip
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import islice

from lookalike.accents import folded
from lookalike.semantics.everyday import everyday_concepts
from lookalike.semantics.languages import ENGLISH

MOST_WORDS = 64  # which is about as many as the model reads. Later ones stay plain words
_NUMBER_NAMES = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: number for number, word in enumerate(_NUMBER_NAMES.split())}
STOP_WORDS = ENGLISH.stop_words | {",", "-", "except", "nor", "excluding"}
PICTURES = "(?:photo(?:graph)?|picture|image|pic|shot|snap)s?"
TAKEN = "(?:taken|shot|photographed|captured|made|took)"
OCCASIONS = {"wedding", "family", "birthday", "party", "reunion", "christening", "funeral", "graduation"}
# Filler that leaves with the part that follows it, and filler that leaves either end of what remains.
LEADING = re.compile(
    f"{PICTURES}|{TAKEN}|in|at|on|of|from|by|with|during|near|around|using|featuring|the|an?|my|our|i|we|any"
    "|and|but|that|which|was|were|is|are|has|have|tagged|keyworded|keywords?|photographer|dated|every|only|,|-"
    "|called|named|(?:en)?titled|captioned"
)
_ASKING = re.compile(
    "please|show|find|search|give|get|look(?:ing)?|for|me|us|all|everything|anything|to|trips?|or|together"
    "|ones|who|both|either|want|can|you|showing|sometime|somewhere"
)
# A quoted phrase is one word, and so is an identifier, with its dots and dashes.
_LETTERS = r"""[^\s,;()"“”„.!?:]+"""
_WORD = re.compile(rf"""["“„][^"“”„]+["”“]|[,;]|{_LETTERS}(?:[.!?:]+{_LETTERS})*""")
_SIGNS = str.maketrans({"’": "'", "‘": "'", "–": "-", "—": "-", ";": ",", "⭐": "★", "\ufe0f": None})
_PLURAL_ONLY = {"glasses", "shorts", "woods", "sales", "arms", "customs"}
_IRREGULAR = {"people": "person", "mice": "mouse", "geese": "goose", "knives": "knife"}


@dataclass(frozen=True)
class Word:
    key: str  # in lower case, without accents or a possessive ending
    start: int
    end: int
    is_capital: bool
    is_possessive: bool


class Words:
    """A sentence's words. Beyond either end, a word is blank."""

    def __init__(self, text: str) -> None:
        self.text, self.each = text, list(map(_word, islice(_WORD.finditer(text), MOST_WORDS)))
        self.keys = [word.key for word in self.each]
        self._has_case = not all(word.is_capital for word in self.each if word.key not in STOP_WORDS)

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, at: int) -> str:
        return self.keys[at] if 0 <= at < len(self.keys) else ""

    def run(self, start: int, stop: int) -> str:
        return " ".join(self.keys[max(start, 0) : stop])

    def typed(self, start: int, stop: int) -> str:
        return self.text[self.each[start].start : self.each[stop - 1].end]

    def name(self, start: int, stop: int) -> str:
        """As typed, without a possessive ending."""
        return re.sub("['’]s?$", "", self.typed(start, stop))

    def is_content(self, at: int) -> bool:
        return bool(key := self[at]) and key not in STOP_WORDS and not is_filler(key)

    def is_capital(self, at: int) -> bool:
        """Where a capital says something."""
        return self._has_case and at > 0 and self.each[at].is_capital

    def has_article(self, at: int) -> bool:
        """As "London" has in "a big red London bus"."""
        while self.is_content(at - 1) and not self[at - 1].endswith(("ing", "s")):
            at -= 1
        return self[at - 1] in ("a", "an")


def _word(found: re.Match[str]) -> Word:
    whole = folded(found[0]).translate(_SIGNS)
    key = re.sub(r"(?<=[^\W\d])'s$|(?<=s)'$", "", whole)
    return Word("and" if key == "&" else key, *found.span(), found[0][0].isupper(), key != whole)


def is_filler(key: str) -> bool:
    return bool(LEADING.fullmatch(key) or _ASKING.fullmatch(key))


def is_ordinary(key: str) -> bool:
    """Whether a dictionary has each word of `key` in lower case: "turkey" and "rose", but not "lisbon"."""
    return _dictionary().issuperset(re.split("[ -]", key))


def says(text: str, words: str) -> bool:
    """Whether `text` has these whole `words` in a row."""
    whole, wanted = ("".join(f" {key} " for key in Words(each).keys) for each in (text, words))
    return bool(wanted) and wanted in whole


def singulars(key: str) -> list[str]:
    """What `key` may be the plural of."""
    endings = () if key in _PLURAL_ONLY else (*ENGLISH.plurals, *_IRREGULAR.items())
    return [key.removesuffix(plural) + single for plural, single in endings if key.endswith(plural)]


@cache
def _dictionary() -> frozenset[str]:
    listed = gzip.decompress(files(__package__).joinpath("english.txt.gz").read_bytes()).decode()
    return frozenset([*listed.split(), *" ".join(everyday_concepts()).split()])
