"""Some pictures' columns, which is all that a layer sees of them."""

import json
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from apps.indexing.store.format import Column, Columns, Ragged, number_of, taken
from lookalike.arrays import Flags, Integers
from lookalike.regions.codes import Regions, width_for
from lookalike.rows import Rows

NO_REGIONS = np.empty(0, np.uint8)


class Said(NamedTuple):
    """What people have said of a picture. A test row has no labels here: they are for evaluation alone."""

    labels: list[str]
    caption: str


class Batch(dict[str, Any]):
    """Columns by name. One that is not there yet comes from `read`."""

    def __init__(self, read: Callable[[str], Column]) -> None:
        self._read = read

    def __missing__(self, name: str) -> Column:
        return self.setdefault(name, self._read(name))

    def part(self, rows: Rows) -> "Batch":
        return Batch(lambda name: taken(self[name], rows))

    @property
    def count(self) -> int:
        return len(self["ids"])

    @cached_property
    def digests(self) -> list[str]:
        return [row.tobytes().hex() for row in self["digests"]]

    @cached_property
    def said(self) -> list[Said]:
        texts = (self["said"][row].tobytes() for row in range(self.count))
        return [Said(*json.loads(text)) if text else Said([], "") for text in texts]

    @property
    def regions(self) -> Regions:
        return Regions(self["regions"].values, self["regions"].ends)

    @property
    def captions(self) -> list[str]:
        return [each.caption for each in self.said]

    def labelled(self, names: Sequence[str]) -> Flags:
        """Which of the labels `names` each picture has (k, c)."""
        return labels_among([each.labels for each in self.said], names)


class Layer(Protocol):
    """A fitted model."""

    def compute(self, batch: Batch) -> Columns:
        """Its columns (k, ...). A row's values depend on that row alone."""


def identity_columns(
    ids: Sequence[int], digests: Sequence[str], said: Sequence[Said], regions: Sequence[NDArray] = ()
) -> Columns:
    """A picture's key changes with its content. Its stamp also does with each look and what is said."""
    hashes = np.frombuffer(bytes.fromhex("".join(digests)), np.uint8).reshape(-1, 32)
    texts = [json.dumps(each).encode() if any(each) else b"" for each in said]
    keys = contents_of(hashes) ^ np.array(ids, np.int64)
    looks = np.array([zlib.crc32(own.data) for own in regions] or 0)
    return {
        "ids": np.array(ids, np.int64),
        "digests": hashes,
        "keys": keys,
        "stamps": keys ^ np.array([number_of(text) for text in texts], np.int64) ^ looks,
        "said": Ragged.of([np.frombuffer(text, np.uint8) for text in texts]),
        "labels": Ragged.of([np.array([*{*map(label_number, each.labels)}], np.int64) for each in said]),
        "captioned": np.array([bool(each.caption) for each in said]),
    }


def region_columns(regions: Sequence[NDArray], dimensions: int) -> Columns:
    """From each picture's descriptor."""
    return {"regions": Ragged.of([own.reshape(-1, width_for(dimensions)) for own in regions])}


def contents_of(digests: NDArray[np.uint8]) -> Integers:
    return np.ascontiguousarray(digests[:, :8]).view(np.int64)[:, 0]


def concept_key(name: str) -> str:
    """What two spellings of one concept share."""
    return " ".join(name.casefold().replace("_", " ").split())


def label_number(name: str) -> int:
    return number_of(concept_key(name).encode(errors="replace"))


def label_names(labels: Sequence[list[str]]) -> list[str]:
    """One spelling of each of some pictures' `labels`."""
    spellings = {concept_key(label): label for own in labels for label in own}
    return [spellings[key] for key in sorted(spellings)]


def labels_among(labels: Sequence[list[str]], names: Sequence[str]) -> Flags:
    numbers = {concept_key(name): number for number, name in enumerate(names)}
    given = np.zeros((len(labels), len(names)), bool)
    for row, own in enumerate(labels):
        if own:
            given[row, [numbers[key] for key in map(concept_key, own) if key in numbers]] = True
    return given
