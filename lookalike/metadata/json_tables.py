"""JSON Lines, an array of objects, and COCO annotations."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from lookalike.errors import UserError
from lookalike.metadata.lists import as_cell, distinct
from lookalike.metadata.sheet import Sheet, check_shape, make_sheet
from lookalike.metadata.text import clean

_SPACE = re.compile(r"[\s\ufeff]*")
# Numbers stay as they are typed.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)


def read_json(text: str) -> Sheet:
    try:
        return _sheet([(line, dict(_cells(record))) for line, record in _records(text)])
    except json.JSONDecodeError as error:
        raise UserError(
            f"Line {error.lineno} of the metadata file is not valid JSON ({error.msg}). "
            "Correct it or export the file again."
        ) from error
    except RecursionError as error:
        raise UserError("The metadata file is nested too deeply. Write one flat object per line.") from error


def _records(text: str) -> Iterable[tuple[int, dict[str, Any]]]:
    match list(islice(_values(text), 2)):
        case [(_, {"images": list(images), "annotations": list(annotations)} as coco)]:
            return enumerate(_coco(images, annotations, coco.get("categories", [])), 1)
        case [(_, list(items))]:
            _check_records(enumerate(items, 1))
            return enumerate(items, 1)
    _check_records(_values(text))
    return _values(text)


def _values(text: str) -> Iterator[tuple[int, Any]]:
    line, start, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        value, end = _DECODER.raw_decode(text, start)
        yield line, value


def _check_records(values: Iterable[tuple[int, object]]) -> None:
    """A pass that keeps nothing, so that too large a table is refused before it fills the memory."""
    for count, (line, value) in enumerate(values, 1):
        if not isinstance(value, dict):
            raise UserError(
                f"Record {line} of the metadata file is not a JSON object. "
                'Write each as {"path": "a.jpg", "label": "dog"}.'
            )
        check_shape(count, len(value))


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
        raise UserError(
            "The metadata file needs COCO’s “images” and “annotations”, or one JSON object per picture "
            "with “path” and at least one more key."
        )
    return make_sheet(keys, [(line, [cells.get(key, "") for key in keys]) for line, cells in records])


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
