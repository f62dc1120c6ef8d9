"""Patterns by which an admin leaves out more, written as in a .gitignore."""

import os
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
        lines = [(pattern, line) for pattern in (*settings.EXCLUDE, *own) for line in _lines(pattern)]
        self._patterns = [pattern for pattern, _ in lines]
        if lines:
            from pathspec import GitIgnoreSpec

            self._spec = GitIgnoreSpec.from_lines((line for _, line in lines), backend="simple")

    def reason(self, path: str) -> str:
        """Why `path` is left out, if it is. A folder's ends in a slash."""
        if not (self._patterns and (found := self._spec.check_file(_folded(path))).include):
            return ""
        return f"The pattern “{self._patterns[found.index or 0]}” excludes it."


def checked_patterns(typed: Iterable[str], root: Path | None = None) -> list[str]:
    """Without blanks and repeats. A path that a shell has completed becomes one from `root`."""
    patterns = []
    for pattern in filter(None, (printable(each).strip() for each in typed)):
        pattern = _from_root(pattern, root) if root else pattern
        pattern = pattern[1:] if pattern.startswith("./") else pattern
        patterns.append(pattern)
        try:
            Exclusions([pattern])
        except (ValueError, re.error) as error:
            raise UserError(f"“{pattern}” is not a pattern that a .gitignore could hold.") from error
    return list(dict.fromkeys(patterns))


def _from_root(pattern: str, root: Path) -> str:
    """The shell completes a path by the way that leads to `root` from its own folder, or from the top."""
    for way in (root.resolve(), root.absolute(), root, os.path.relpath(root)):
        is_own_folder = not (Path(way).is_absolute() or ".." in Path(way).parts) and (root / way).is_dir()
        if not is_own_folder and (path := pattern.removeprefix("./")).startswith(f"{way}/"):
            return path.removeprefix(str(way))
    return pattern


def _lines(pattern: str) -> list[str]:
    """Folders are called "#old" and "[2019] Wedding", so # is no comment, and brackets may be literal."""
    line = re.sub("^#", r"\\#", _folded(pattern))
    return list(dict.fromkeys((line, re.sub(r"(?<!\\)[][]", r"\\\g<0>", line))))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
