"""Comparing words whatever their case and accents."""

import re
import unicodedata


def folded(text: str) -> str:
    """In lower case and without accents. Full-text indexes store the results, which must not change."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
