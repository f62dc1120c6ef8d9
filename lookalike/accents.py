"""Comparing words whatever their case and accents, in every script."""

import re
import unicodedata

_STROKED = re.compile(r"LATIN SMALL LETTER ([A-Z]) (?:WITH|BAR)")
_ALIKE = {
    "'": "‘’‛ʼʻʾʿ′׳",
    "-": "‐",
    **{"ae": "æ", "d": "ð", "e": "ə", "i": "ı", "n": "ŋ", "oe": "œ", "th": "þ"},
    **{"ا": "ٱ", "ك": "ک", "ه": "ة", "ي": "ىی"},  # as Arabic and Persian keyboards give them
}
_LETTERS = str.maketrans(
    {chr(at): of[1].lower() for at in range(0xF8, 0x2B0) if (of := _STROKED.match(unicodedata.name(chr(at))))}
    | {letter: plain for plain, letters in _ALIKE.items() for letter in letters}
)
_OPTIONAL = re.compile(
    r"""[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff] (?<! [иу]\u0306 | і\u0308 )  # й, ў and ї are letters
    | [\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]        # Hebrew's vowels
    | [\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed]      # and Arabic's
    | [\xad\u200d-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]  # invisible
    | \u200c (?<! [\u0600-\u06ff]\u200c )                        # Persian parts words with it
    | \u200b (?<= [\u0e00-\u17ff]\u200b )                        # Thai or Khmer may or may not""",
    re.VERBOSE,
)
_DIGIT = re.compile(r"[^\D0-9]")


def folded(text: str) -> str:
    """In lower case, and without the accents and marks that a writer may leave out.

    Marks that make another word stay: those of kana, Thai and the scripts of India. The full-text index and
    the facets store the results, so after a change both must be made again.
    """
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text.replace("´", "'")).casefold()
    plain = _OPTIONAL.sub("", apart).translate(_LETTERS)
    return unicodedata.normalize("NFC", _DIGIT.sub(lambda digit: str(int(digit[0])), plain))
