"""Several labels or keywords in one cell."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from lookalike.metadata.charsets import clean

_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,'"\[\]][^,\[\]]*+"""
_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})\s*+,?\s*+)*+\]")
_STRONG_SEPARATOR = re.compile(r"[;|\n]")


def distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(clean, items))))


def as_cell(items: Iterable[str]) -> str:
    """A cell that `split_column` takes apart into the same items."""
    items = distinct(items)
    if any(re.search(r"[,;|\n\[]", item) for item in items):
        return json.dumps(items, ensure_ascii=False)
    return "; ".join(items)


def listed(cell: str) -> tuple[str, ...] | None:
    """The items of a list as Python, NumPy or JSON prints one, or None for any other cell."""
    if not _LIST.fullmatch(cell):
        return None
    return distinct(map(_unquoted, re.findall(_ITEM, cell)))


def split_column(cells: list[str]) -> list[tuple[str, ...]]:
    """Each cell's items. Commas part them unless the cell has a stronger separator.

    "Portrait, male" also stays whole where another cell of the column has it as one item.
    """
    parted = {cell: _split_without_commas(cell) for cell in set(cells)}
    whole = {item for items in parted.values() for item in items or ()}
    split = {
        cell: distinct([cell] if cell in whole else cell.split(",")) if items is None else items
        for cell, items in parted.items()
    }
    return [split[cell] for cell in cells]


def _split_without_commas(cell: str) -> tuple[str, ...] | None:
    if (items := listed(cell)) is not None:
        return items
    return distinct(_STRONG_SEPARATOR.split(cell)) if _STRONG_SEPARATOR.search(cell) else None


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        return item
    with suppress(ValueError):
        return json.loads(item)
    return re.sub(r"\\(.)", r"\1", item[1:-1])
