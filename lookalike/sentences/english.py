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
NUMBERS = {
    word: number
    for number, word in enumerate("zero one two three four five six seven eight nine ten eleven twelve".split())
}
# A quoted phrase is one word, and so is an identifier, with its dots and dashes.
_WORD = re.compile(r"""["“„][^"“”]+["”“]|[,;]|[^\s,;()"“”„]*[^\s,;()"“”„.!?:]""")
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


def words_in(text: str) -> list[Word]:
    words = []
    for found in islice(_WORD.finditer(text), MOST_WORDS):
        whole = folded(found[0]).translate(_SIGNS)
        key = re.sub(r"(?<=[^\W\d])'s$|(?<=s)'$", "", whole)
        words.append(Word("and" if key == "&" else key, *found.span(), found[0][0].isupper(), key != whole))
    return words


def is_ordinary(key: str) -> bool:
    """Whether a dictionary has each word of `key` in lower case: "turkey" and "rose", but not "lisbon"."""
    return _dictionary().issuperset(re.split("[ -]", key))


def singulars(key: str) -> list[str]:
    """What `key` may be the plural of."""
    endings = () if key in _PLURAL_ONLY else (*ENGLISH.plurals, *_IRREGULAR.items())
    return [key.removesuffix(plural) + single for plural, single in endings if key.endswith(plural)]


@cache
def _dictionary() -> frozenset[str]:
    listed = gzip.decompress(files(__package__).joinpath("english.txt.gz").read_bytes()).decode()
    return frozenset([*listed.split(), *" ".join(everyday_concepts()).split()])
