"""Patterns by which an admin leaves out more, written as in a .gitignore."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings

from apps.library.ingest.notices import printable
from lookalike.errors import UserError


class Exclusions:
    """The site's patterns and then a collection's, in any letter case and Unicode form."""

    def __init__(self, own: Iterable[str] = ()) -> None:
        self._patterns = [*settings.EXCLUDE, *own]
        if self._patterns:
            from pathspec import GitIgnoreSpec

            # No line is a comment, since folders' names do begin with #.
            lines = (re.sub("^#", r"\\#", _folded(pattern)) for pattern in self._patterns)
            self._spec = GitIgnoreSpec.from_lines(lines, backend="simple")

    def reason(self, path: str) -> str:
        """Why `path` is left out, if it is. A folder's ends in a slash."""
        if not (self._patterns and (found := self._spec.check_file(_folded(path))).include):
            return ""
        return f"The pattern “{self._patterns[found.index or 0]}” excludes it."


def checked_patterns(typed: Iterable[str], root: Path | None = None) -> list[str]:
    """Without blanks and repeats. A path that a shell has completed becomes one from `root`."""
    patterns = []
    for pattern in filter(None, (printable(each).strip() for each in typed)):
        if root and pattern.startswith(f"{root}/"):
            pattern = pattern.removeprefix(str(root))
        pattern = pattern[1:] if pattern.startswith("./") else pattern
        patterns.append(pattern)
        try:
            Exclusions([pattern])
        except (ValueError, re.error) as error:
            raise UserError(f"“{pattern}” is not a pattern that a .gitignore could hold.") from error
    return list(dict.fromkeys(patterns))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
