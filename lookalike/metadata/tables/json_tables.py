"""JSON Lines, an array of objects, and COCO annotations."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from lookalike.errors import UserError
from lookalike.metadata.charsets import clean
from lookalike.metadata.lists import as_cell, distinct
from lookalike.metadata.tables import exiftool
from lookalike.metadata.tables.json_outline import count_keys, count_objects
from lookalike.metadata.tables.origins import sheet_of
from lookalike.metadata.tables.sheet import Sheet, check_shape

_SPACE = re.compile(r"[\s\ufeff]*")
# Numbers stay as they are typed.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
_COCO_IMAGES, _COCO_COLUMNS = re.compile(r'"images"\s*:\s*\['), 3
_MOST_KEYS = 1_000_000  # at any depth of an object that describes one picture
_NO_TABLE = (
    "The metadata file needs COCO’s “images” and “annotations”, or one JSON object per picture "
    "with “path” and at least one more key."
)


def read_json(text: str) -> Sheet:
    try:
        return _sheet([(line, dict(_wanted_cells(record))) for line, record in _records(text)])
    except json.JSONDecodeError as error:
        raise UserError(
            f"Line {error.lineno} of the metadata file is not valid JSON ({error.msg}). "
            "Correct it or export the file again."
        ) from error
    except RecursionError as error:
        raise UserError("The metadata file is nested too deeply. Write one flat object per line.") from error


def _records(text: str) -> Iterable[tuple[int, dict[str, Any]]]:
    """Too large a table is refused before it fills the memory."""
    start = _after_space(text, 0)
    if text.startswith("[", start):
        _check_records(_items(text, start), count_objects(text, start + 1))
        return _items(text, start)
    _check_unparsed(text, start)
    match list(islice(_values(text), 2)):
        case [(_, {"images": list(images), "annotations": list(annotations)} as coco)]:
            return enumerate(_coco(images, annotations, coco.get("categories", [])), 1)
    _check_records(_values(text), count_objects(text, start))
    return _values(text)


def _check_unparsed(text: str, start: int) -> None:
    """The first object may be the whole file."""
    own, every = count_keys(text, start)
    check_shape(1, own)
    if images := _COCO_IMAGES.search(text):
        check_shape(count_objects(text, images.end()), _COCO_COLUMNS)
    elif every > _MOST_KEYS:
        raise UserError(_NO_TABLE)


def _after_space(text: str, at: int) -> int:
    return space.end() if (space := _SPACE.match(text, at)) else at


def _values(text: str) -> Iterator[tuple[int, Any]]:
    line, start, end = 1, 0, 0
    while (following := _after_space(text, end)) < len(text):
        line += text.count("\n", start, following)
        start = following
        value, end = _DECODER.raw_decode(text, start)
        yield line, value


def _items(text: str, start: int) -> Iterator[tuple[int, Any]]:
    """The numbered items of the array that opens at `start`, one at a time."""
    number, at = 0, _after_space(text, start + 1)
    while not text.startswith("]", at):
        if number:
            if not text.startswith(",", at):
                raise json.JSONDecodeError("Expecting ',' delimiter", text, at)
            at = _after_space(text, at + 1)
        value, end = _DECODER.raw_decode(text, at)
        number, at = number + 1, _after_space(text, end)
        yield number, value
    if (rest := _after_space(text, at + 1)) < len(text):
        raise json.JSONDecodeError("Extra data", text, rest)


def _check_records(values: Iterable[tuple[int, object]], rows: int) -> None:
    """A pass that keeps only the columns' names."""
    columns: set[str] = set()
    for line, value in values:
        if not isinstance(value, dict):
            raise UserError(
                f"Record {line} of the metadata file is not a JSON object. "
                'Write each as {"path": "a.jpg", "label": "dog"}.'
            )
        if not columns.issuperset(value):
            columns.update(name for name, _ in _wanted_cells(value))
            check_shape(rows, len(columns))


def _wanted_cells(record: dict[str, Any]) -> Iterable[tuple[str, str]]:
    cells = dict(_cells(record))
    if exiftool.is_listing(cells):
        return [cell for cell in cells.items() if exiftool.is_wanted(cell[0])]
    return cells.items()


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, as_cell(map(_text, value))
        else:
            yield prefix + key, _text(value)


def _text(value: object) -> str:
    if value is None:
        return ""
    return clean(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _sheet(records: list[tuple[int, dict[str, str]]]) -> Sheet:
    keys = list(dict.fromkeys(key for _, cells in records for key in cells))
    check_shape(len(records), len(keys))
    if len(keys) < 2:
        raise UserError(_NO_TABLE)
    rows = [(line, [cells.get(key, "") for key in keys]) for line, cells in records]
    return sheet_of(keys, rows, is_json=True)


def _coco(images: list[Any], annotations: list[Any], categories: Any) -> list[dict[str, Any]]:
    labels, captions = defaultdict(list), defaultdict(list)
    try:
        names = {category["id"]: _text(category["name"]) for category in categories}
        for annotation in annotations:
            for segment in annotation.get("segments_info", [annotation]):
                if "category_id" in segment:
                    labels[annotation["image_id"]].append(names[segment["category_id"]])
            if "caption" in annotation:
                captions[annotation["image_id"]].append(_text(annotation["caption"]))
        return [
            {
                "path": image["file_name"],
                "label": labels[image["id"]],
                "caption": " ".join(distinct(captions[image["id"]])),
            }
            for image in images
        ]
    except KeyError as error:
        raise UserError(
            f"The COCO file lacks the key or category {ascii(error.args[0])[:40]}. Export it again."
        ) from error
    except (TypeError, AttributeError) as error:
        raise UserError("The COCO file has an entry of the wrong kind. Export it again.") from error
