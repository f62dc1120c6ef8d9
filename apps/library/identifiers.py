"""Telling a file name or an inventory number from words that describe a picture, and taking names apart."""

import re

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
_PIECE = re.compile(r"\d+|[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![^\W\dA-Z_])")
_CAMERA_NAME = re.compile(r"(?i)\bp[\da-c]\d\d(\d{4})(?!\d)")  # the folder's number, then the frame's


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
    words = [word for word in re.findall(r"[^\W_]+", name) if len(re.findall(r"\d+", word)) < 2]
    return [piece for word in words for piece in _PIECE.findall(word) if len(piece) > 2]


def numbers_in(name: str) -> list[str]:
    """The ways to type the numbers of a file's `name`: 01273 and 1273 for DSC01273."""
    words = [word for word in re.findall(r"[^\W_]+", name) if len(re.findall(r"\d+", word)) < 3]
    runs = [*re.findall(r"\d+", " ".join(words)), *_CAMERA_NAME.findall(name)]
    return [
        run[zeros:] for run in runs for zeros in range(len(run) - len(run.lstrip("0")) + 1) if run[zeros:]
    ]
