"""Finding the files that a metadata table's paths mean."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from lookalike.errors import UserError
from lookalike.imaging.formats import RAW_SUFFIXES
from lookalike.metadata import ANY_ENDING

# The prefix to drop from written paths and the prefix to add. None if they are file names alone.
Shift = tuple[str, str] | None
NOWHERE = ("/", "")  # under which no path names a file


def shift_of(written: Iterable[str], files: Iterable[str], root_name: str) -> Shift:
    """A table may count its paths from a folder above or below the root, but from one folder throughout."""
    keys = {_spelling(path).casefold() for path in written}
    if not any("/" in key for key in keys):
        return None
    return _shift(keys, set(_by_key(files, keys)), root_name.casefold())


def match_paths(written: Iterable[str], files: Iterable[str], shift: Shift) -> dict[str, list[str]]:
    """For each path as written, the `files` that it could mean. Either slash and any letter case will do."""
    spelled = {path: _spelling(path) for path in written}
    keys = {spelling.casefold() for spelling in spelled.values()}
    by_key = _by_key(files, keys)
    if shift is None:
        by_name: dict[str, list[str]] = defaultdict(list)
        for key, found in by_key.items():
            by_name[key.rpartition("/")[2]] += found
        candidates = {key: by_key.get(key) or by_name.get(key, []) for key in keys}
    else:
        surplus, lacking = shift
        candidates = {
            key: by_key.get(lacking + key.removeprefix(surplus), []) if key.startswith(surplus) else []
            for key in keys
        }
    return {path: _same_case(spelling, candidates[spelling.casefold()]) for path, spelling in spelled.items()}


def _by_key(files: Iterable[str], written: set[str]) -> dict[str, list[str]]:
    """The files by each way to write them. Without an ending, a name means the JPEG before its RAW."""
    by_key: dict[str, list[str]] = defaultdict(list)
    for file in files:
        by_key[_spelling(file).casefold()].append(file)
    if any(key.endswith(ANY_ENDING) for key in written):
        for key in sorted(by_key, key=_is_raw):
            if (bare := key.rpartition(".")[0] + ANY_ENDING) not in by_key or not _is_raw(key):
                by_key[bare] += by_key[key]
    return by_key


def _is_raw(key: str) -> bool:
    return key.endswith(tuple(RAW_SUFFIXES))


def _spelling(path: str) -> str:
    steps = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return "/".join(step for step in steps if step not in ("", "."))


def _cuts(path: str) -> Iterator[tuple[str, str]]:
    yield "", path
    yield from ((path[: at + 1], path[at + 1 :]) for at, letter in enumerate(path) if letter == "/")


def _shift(written: set[str], files: set[str], root_name: str) -> tuple[str, str]:
    """The prefix to drop from written paths and the prefix to add, such that most of them name a file."""
    votes = Counter((head, "") for path in written for head, tail in _cuts(path) if tail in files)
    votes.update(("", head) for file in files for head, tail in _cuts(file) if head and tail in written)
    if not votes:
        return "", ""
    named = [shift for shift in votes if f"/{shift[0]}".endswith(f"/{root_name}/")]
    most = max(votes[shift] for shift in named or votes)
    best = sorted(shift for shift in named or votes if votes[shift] == most)
    if len(best) > 1 and best[0] != ("", ""):
        first, second = ("".join(shift) for shift in best[:2])
        raise UserError(
            f"The metadata's paths fit “{first}” and “{second}” equally well. "
            "Write them as seen from the collection's folder."
        )
    return best[0]


def _same_case(spelling: str, files: list[str]) -> list[str]:
    """Of files that differ only in letter case, the one spelled as written."""
    exact = [file for file in files if spelling.rpartition("/")[2] == _spelling(file).rpartition("/")[2]]
    return exact if len(exact) == 1 else files
