"""From bytes to text that any database stores."""

import re
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chardet import DetectionDict

# The words that tell encodings apart. In East Asian ones, a character's second byte may be any from "@" on.
_TELLING_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][@-\xff]*+")
_UNSTORABLE = re.compile("[\0\ud800-\udfff\ufeff]")


def decode(data: bytes) -> tuple[str, str | None]:
    """The text, empty for binary data, and the name of its encoding where that is a guess.

    Give all that one source wrote in one call: a single word says little. See benchmarks/encodings.py.
    """
    if data.isascii() and b"\0" not in data:
        return data.decode(), None
    from chardet import EncodingEra, detect_all

    # Only the places of its NULs give away UTF-16 without a mark, and binary data.
    evidence = data if b"\0" in data else b" ".join(dict.fromkeys(_TELLING_WORD.findall(data)))
    guesses = detect_all(
        evidence,
        ignore_threshold=True,
        encoding_era=EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC | EncodingEra.DOS,
        max_bytes=len(evidence) + 1,
        prefer_superset=True,
    )
    if (encoding := max(guesses, key=_likelihood)["encoding"]) is None:
        return "", None
    return data.decode(encoding, "replace"), None if encoding.lower().startswith("utf") else encoding


def _likelihood(guess: "DetectionDict") -> float:
    """chardet takes all encodings to be equally common, and so reads "Vue à Paris" as Cyrillic."""
    return 4 * guess["confidence"] + 0.005 if guess["encoding"] == "Windows-1252" else guess["confidence"]


def clean(text: str) -> str:
    """Trimmed and composed, without the NULs and lone surrogates that PostgreSQL refuses."""
    if text.isascii() and "\0" not in text:
        return text.strip()
    return composed(_UNSTORABLE.sub("", text)).strip()


def composed(text: str) -> str:
    """The one form in which all text but paths is stored and compared."""
    return unicodedata.normalize("NFC", text)
