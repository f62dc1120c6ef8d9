"""Models as arrays and JSON, never as pickles. A model is a dataclass, and may hold others."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

Model = TypeVar("Model")


def flattened(model: Any) -> dict[str, Any]:
    """Its arrays of numbers by their dotted paths, and all else as the bytes of JSON in "facts"."""
    arrays, facts = {}, {}
    for path, value in _leaves("", model):
        if isinstance(value, np.ndarray) and value.dtype.kind != "U":
            arrays[path] = value
        else:
            facts[path] = to_jsonable_python(value, fallback=lambda each: each.tolist())
    return arrays | {"facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)}


def restored(kind: type[Model], arrays: Mapping[str, NDArray]) -> Model:
    facts = json.loads(arrays["facts"].tobytes())

    def value_at(path: str, hint: Any) -> Any:
        if path in arrays:
            return arrays[path]
        if path in facts:
            return None if facts[path] is None else _reader(hint)(facts[path])
        nested: Any
        [nested] = filter(is_dataclass, (hint, *get_args(hint)))
        hints, prefix = get_type_hints(nested), f"{path}." if path else ""
        return nested(
            **{each.name: value_at(prefix + each.name, hints[each.name]) for each in fields(nested)}
        )

    return value_at("", kind)


def _leaves(prefix: str, model: Any) -> Iterator[tuple[str, Any]]:
    for each in fields(model):
        if is_dataclass(value := getattr(model, each.name)):
            yield from _leaves(f"{prefix}{each.name}.", value)
        else:
            yield prefix + each.name, value


@cache
def _reader(hint: Any) -> Any:
    return (
        (lambda texts: np.array(texts, str))
        if get_origin(hint) is np.ndarray
        else TypeAdapter(hint).validate_python
    )
