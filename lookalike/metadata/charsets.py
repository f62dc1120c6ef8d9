"""From bytes to text that any database stores."""

import re
import unicodedata

# Each further one-byte encoding makes the commonest case go wrong: "Vue à Paris" passes for Cyrillic and
# "España" for Mac Roman. Files in those read as Windows-1252, and `read_sheet` asks for a look at a word.
_ENCODINGS = {
    "utf-8": None,
    "utf-8-sig": None,
    "utf-16": None,
    "utf-16-le": None,
    "utf-16-be": None,
    "cp1252": "Western European (Windows-1252)",
    "cp932": "Japanese (Shift-JIS)",
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff\ufeff]")


def decode(data: bytes) -> tuple[str, str | None]:
    """The text, empty for binary data, and the name of its encoding where that is not Unicode."""
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    encoding = found["encoding"]
    return (data.decode(encoding, "replace"), _ENCODINGS.get(encoding)) if encoding else ("", None)


def clean(text: str) -> str:
    """Trimmed and composed, without the NULs and lone surrogates that PostgreSQL refuses."""
    if text.isascii() and "\0" not in text:
        return text.strip()
    return unicodedata.normalize("NFC", _UNSTORABLE.sub("", text)).strip()
