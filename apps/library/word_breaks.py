"""Cutting text into the terms that are indexed and asked for, in every script.

Chinese, Japanese, Thai, Lao, Khmer and Burmese leave no space between words, and Korean none before a
particle. Their runs are indexed as every stretch of up to GRAM characters, which needs no dictionary.
"""

import re
import unicodedata
from collections.abc import Iterator

import regex

from lookalike.accents import folded

GRAM = 3
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Line_Break=SA}ー]&&[\p{L}\p{M}\p{Nl}]]"
_PLAIN_WORD = re.compile(r"[a-z0-9]+")
_WORD = regex.compile(
    rf"(?V1)({_UNSPACED}+)|([[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]*)"
)
# With the vowels that are written before, around and after it, and the consonants below it.
_CHARACTER = regex.compile(r"[เ-ไເ-ໄ]?.(?:[\u1039\u17d2].|[\p{M}ะาະາ])*")
_ONE_SCRIPT = regex.compile(r"\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+|.+")
_PARTICLE = re.compile(r"(?<=[가-힣]{2})(?:에서|에게|으로|까지|부터|[의에을를은는])$")
_ARTICLE = re.compile(r"^(?:[وبفك]?ال|لل)(?=...)")  # Arabic's, which takes "and", "in" or "to" with it
_HEBREW_PREFIX = re.compile(r"(?<!\w)ו?[והבלמ](?=[א-ת]{3})")
_INNER_MARK = re.compile(r"(?<=\w)['\u200c](?=\w)")
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "đ": "dj"})


def indexed_terms(text: str) -> list[str]:
    """All that finds `text`. "Koeln" finds "Köln", as "Koln" does, and "OBrien" finds "O'Brien"."""
    spellings = [plain := folded(text), _INNER_MARK.sub("", plain)]
    if not text.isascii():
        spellings.append(folded(unicodedata.normalize("NFC", text).lower().translate(_SPELLED_OUT)))
        spellings.append(_HEBREW_PREFIX.sub("", plain))
    words = dict.fromkeys(word for spelling in dict.fromkeys(spellings) for word in _words(spelling))
    terms = [_stem(word) for _, word in words if word]
    if runs := [run for run, _ in words if run]:
        characters = list(map(_CHARACTER.findall, runs))
        for size in range(1, GRAM + 1):
            terms += [gram for each in characters for gram in _grams(each, size)]
            terms += [_opening(part, size) for run in runs for part in _ONE_SCRIPT.findall(run)]
    return terms


def asked_terms(text: str) -> Iterator[str]:
    """What a text that says `text` has among its `indexed_terms`."""
    for run, word in _words(folded(text)):
        if word:
            yield _stem(word)
        else:
            characters = _CHARACTER.findall(_PARTICLE.sub("", run))
            yield from _grams(characters, min(GRAM, len(characters)))


def opening_terms(text: str) -> list[str]:
    """What it also has if a word surely starts where each run of `text` does: 京都府, but not 東京都."""
    runs = [_PARTICLE.sub("", run) for run, _ in _words(folded(text)) if run]
    return [_opening(_ONE_SCRIPT.findall(run)[0], GRAM) for run in runs]


def in_order(text: str) -> list[str]:
    """The words, and the characters of unspaced ones."""
    words = _words(folded(text))
    return [each for run, word in words for each in ([_stem(word)] if word else _CHARACTER.findall(run))]


def _words(plain: str) -> list[tuple[str, str]]:
    """Each is an unspaced run or a word, and the other of the two is empty."""
    return [("", word) for word in _PLAIN_WORD.findall(plain)] if plain.isascii() else _WORD.findall(plain)


def _stem(word: str) -> str:
    if len(word) > 3 and word.endswith("s"):  # "horses" finds "horse"
        return word[:-1]
    return word if word.isascii() else _ARTICLE.sub("", word)


def _grams(characters: list[str], size: int) -> list[str]:
    return ["".join(characters[at : at + size]) for at in range(len(characters) - size + 1)]


def _opening(run: str, size: int) -> str:
    return "^" + "".join(_CHARACTER.findall(run)[:size])
