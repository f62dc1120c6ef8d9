"""Telling a file name or an inventory number from words that describe a picture, and taking names apart."""

import re
import unicodedata

import regex

from lookalike.imaging import SUFFIXES

_ORDINARY = re.compile(r"(?i)\d+'?(s|er|st|nd|rd|th|mm|p)|[^\W\d_]{4,}-?[1-9]\d\d")  # 1920s, boeing747
_CODE = re.compile(
    r"""(\D*\d){4}                  # four digits
    | .*(?<!\d)0\d                  # a leading zero
    | .*(\d_|_\d)
    | (?=.*\d)(\w+[./-]){2}\w       # three parts: M.45.7
    | \D{2,}\d{3}                   # INV-123""",
    re.VERBOSE,
)
_PADDED_NUMBER = re.compile(r"(?<![\d.,:])0\d{3}")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_DIGITS = re.compile(r"\d+")
_PIECE = regex.compile(r"\d+|\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})")
# Four characters, which may end in digits, and then the frame's number: P1050871, 5D3A1273, R0011273.
_CAMERA_NAME = re.compile(r"(?i)(?<![a-z\d])(?!\d{4})[a-z\d]{4}(\d{4})(?![a-z\d])")


def is_identifier(text: str) -> bool:
    """Whether `text` can only be a name or a number: IMG_0042 and 1923.45.a, but not "2 dogs" or "1920s"."""
    if is_file_name(text) or _PADDED_NUMBER.search(text):
        return True
    return " " not in text and not _ORDINARY.fullmatch(text) and bool(_CODE.match(text))


def is_file_name(text: str) -> bool:
    return f".{text.rpartition('.')[2].lower()}" in SUFFIXES and "." in text


def might_identify(text: str) -> bool:
    return bool(re.search(r"\d|_|\w\.\w", text))


def pieces_of(name: str) -> list[str]:
    """The words that `name` runs together, as SummerInKelderby2014 does. A random string has none."""
    words = [word for word in _words(name) if len(_DIGITS.findall(word)) < 2]
    pieces = [piece for word in words for piece in (*_PIECE.findall(word), *_DIGITS.split(word))]
    return [piece for piece in pieces if len(piece) > 2]


def numbers_in(name: str) -> list[str]:
    """The ways to type the numbers of a file's `name`: 01273 and 1273 for DSC01273."""
    words = [word for word in _words(name) if len(_DIGITS.findall(word)) < 3]
    runs = [*_DIGITS.findall(" ".join(words)), *_CAMERA_NAME.findall(name)]
    return [
        run[zeros:] for run in runs for zeros in range(len(run) - len(run.lstrip("0")) + 1) if run[zeros:]
    ]


def _words(name: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", name))
