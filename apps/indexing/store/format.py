"""The index's format: immutable files in one folder, and a manifest in the database that lists them.

A *segment* holds up to SEGMENT_ROWS pictures by ascending id. A picture that changes gets a tombstone there
and a row in a new segment. A segment has one safetensors file of columns for each *layer*:

    pictures     ids, keys, stamps, digests, said, labels, layouts, colour, and each named vector
    facets       see `facet_columns`
    regions      regions, as `lookalike.regions.codes` has them, where there is an image-text model
    zero-shot    baselines, subjects
    linear       linear
    portmanteau  portmanteau, histograms
    geometry     content-radii, colour-radii, content-codes, colour-codes
    cells        cells, by which a large collection's regions are scanned
    semantics    posteriors, regularised, evidence
    concepts     content

Each layer after the first three is computed, row by row, from those before it and from one *model*.
So a row's numbers depend on the picture and the models alone, and on its segment only by rounding.

A column is an array (k, ...) or a `Ragged`. Columns whose names start with SCAN are others, laid out for
scanning a segment.

*Links* are about pairs of pictures, and so span segments: neighbours, duplicates and distance tables. Each
names the pictures that it knows, and stays in use while others come and go.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Integers
from lookalike.rows import Rows

SEGMENT_ROWS = 32_768  # a segment is put together in memory, so this bounds a worker's
GIVEN = PICTURES, FACETS, REGIONS = "pictures", "facets", "regions"  # the layers that come from the library
SCAN, ENDS = "scan.", ".ends"

# What is learned from a whole collection is learned again once it has drifted: after any change to a small
# one, and otherwise after changes to this share of it.
SMALL, DRIFT = 4096, 1 / 16


@dataclass(frozen=True, eq=False)
class Ragged:
    """Any number of `values` for each picture. Those of row i stop at `ends[i]`."""

    values: NDArray
    ends: Integers

    @classmethod
    def of(cls, rows: Sequence[NDArray]) -> "Ragged":
        return cls(np.concatenate(rows), np.cumsum([len(row) for row in rows]))

    def __getitem__(self, row: int) -> NDArray:
        return self.values[self.ends[row - 1] if row else 0 : self.ends[row]]

    @property
    def lengths(self) -> Integers:
        return np.diff(self.ends, prepend=0)


Column = NDArray | Ragged
Columns = dict[str, Column]


def taken(column: Column, rows: Rows) -> Column:
    if not isinstance(column, Ragged):
        return column[rows]
    stops = column.ends[rows]
    wanted, ends = spans(stops - column.lengths[rows], stops)
    return Ragged(column.values[wanted], ends)


def spans(starts: Integers, stops: Integers) -> tuple[Integers, Integers]:
    """The numbers from each start to its stop, end to end, and where each run ends among them."""
    ends = np.cumsum(lengths := stops - starts)
    return np.arange(lengths.sum()) + np.repeat(stops - ends, lengths), ends


def joined(parts: Sequence[Column]) -> Column:
    if ragged := [part for part in parts if isinstance(part, Ragged)]:
        lengths = np.concatenate([part.lengths for part in ragged])
        return Ragged(np.concatenate([part.values for part in ragged]), np.cumsum(lengths))
    return np.concatenate(parts)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Part:
    """A model or a link."""

    file: str
    version: str  # `version_of` all that went into it
    changes: int  # the manifest's, when it was made
    source: str = ""  # the file of the model without which a link is void, if there is one


@dataclass(frozen=True)
class SegmentEntry:
    name: str
    rows: int
    layers: dict[str, str]  # each one's file
    models: dict[str, str] = field(default_factory=dict)  # the file of the model that computed each
    deleted: int = 0
    tombstones: str = ""  # a file with the positions of the deleted rows

    @property
    def live(self) -> int:
        return self.rows - self.deleted


@dataclass(frozen=True)
class Manifest:
    """A file's name ends in its CRC-32 and its suffix."""

    lineage: str  # random, and kept until the index is built anew
    model: str  # blank where the collection uses the papers' features alone
    encoder: str  # the identity of its embeddings
    segments: list[SegmentEntry] = field(default_factory=list)
    models: dict[str, Part] = field(default_factory=dict)  # by layer
    links: dict[str, Part] = field(default_factory=dict)
    changes: int = 0  # how many pictures have been added, edited or deleted

    @property
    def images(self) -> int:
        return sum(segment.live for segment in self.segments)

    @property
    def files(self) -> set[str]:
        own = (file for each in self.segments for file in (*each.layers.values(), each.tombstones) if file)
        return {*own, *(part.file for part in (*self.models.values(), *self.links.values()))}

    def is_in(self, folder: Path) -> bool:
        """A process that has the files open would not notice that one has gone."""
        return self.files <= {file.name for file in folder.glob("*")}

    def has_drifted(self, part: Part) -> bool:
        return self.images <= SMALL or self.changes - part.changes >= DRIFT * self.images


def number_of(text: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


def version_of(*inputs: object) -> str:
    """A checksum of arrays, and of whatever JSON can hold."""

    def of_array(values: NDArray) -> str:
        return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()

    return hashlib.sha256(json.dumps(inputs, default=of_array).encode()).hexdigest()[:32]
